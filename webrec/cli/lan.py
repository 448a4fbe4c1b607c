"""`webrec serve --lan`: opening the server to the local network, for phones and colleagues."""

import io
from ipaddress import IPv4Address, IPv4Network

import click

# The likeliest for a shop's own network come first: virtual networks, such as Docker's, mostly take the last.
LOCAL_NETWORKS = [IPv4Network(each) for each in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]

lan_option = click.option(
    "--lan",
    is_flag=False,
    flag_value="auto",
    metavar="[ADDRESS]",
    help="Also listen in the local network, and show a QR link for phones. ADDRESS chooses among several.",
)


def lan_address(chosen: str) -> str:
    """Never a public one unless it is named, since the connection is not encrypted."""
    if chosen != "auto":
        try:
            address = IPv4Address(chosen)
        except ValueError as error:
            raise click.ClickException(f"--lan: {chosen} is not an IPv4 address, such as 192.168.1.20") from error
        if address.is_unspecified:
            raise click.ClickException("--lan: name the one address that phones can reach, or none")
        return chosen
    import ifaddr

    own = [IPv4Address(each.ip) for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4]
    for network in LOCAL_NETWORKS:
        for address in own:
            if address in network:
                return str(address)
    raise click.ClickException("--lan: this machine is in no private network; connect it, or name its address")


def admit(host: str, port: int) -> None:
    """Have Django answer under this address, and use it in links that are passed on."""
    from django.conf import settings

    settings.ALLOWED_HOSTS.append(host)
    settings.PUBLIC_URL = settings.PUBLIC_URL or f"http://{host}:{port}"


def show_qr_link(address: str) -> None:
    import segno
    from django.urls import reverse

    link, picture = address + reverse("camera"), io.StringIO()
    segno.make_qr(link).terminal(picture, compact=True, border=2)
    click.echo(f"\nIn the local network it is at {address}/, without encryption. For a phone, scan {link}\n")
    for line in picture.getvalue().splitlines():
        click.secho(line, fg="bright_white", bg="black")  # scanners want dark on light, whatever the terminal's theme
