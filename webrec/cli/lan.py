"""`webrec serve --lan`: opening the server to the local network, for phones and colleagues."""

import io
from ipaddress import IPv4Address, IPv4Network
from urllib.parse import urlsplit

import click

from webrec.cli.listening import listen

# The likeliest for a shop's own network come first: virtual networks, such as Docker's, mostly take the last.
LOCAL_NETWORKS = [IPv4Network(each) for each in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]

lan_option = click.option(
    "--lan",
    is_flag=False,
    flag_value="auto",
    metavar="[ADDRESS]",
    help="Also serve HTTPS in the local network, and show a QR link for phones. ADDRESS chooses among several.",
)


def lan_address(chosen: str) -> str:
    """Never a public one unless it is named."""
    if chosen != "auto":
        try:
            address = IPv4Address(chosen)
        except ValueError as error:
            raise click.ClickException(f"--lan: {chosen} is not an IPv4 address, such as 192.168.1.20") from error
        if address.is_unspecified:
            raise click.ClickException("--lan: name the one address that phones can reach, or none")
        return chosen
    own = list(map(IPv4Address, _own_addresses()))
    for network in LOCAL_NETWORKS:
        for address in own:
            if address in network:
                return str(address)
    raise click.ClickException("--lan: this machine is in no private network; connect it, or name its address")


def _own_addresses() -> list[str]:
    import ifaddr

    return [str(each.ip) for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4]


def open_to_lan(host: str, port: int) -> int:
    """Serve HTTPS at this address too, and use it in links that are passed on. Returns the port."""
    from django.conf import settings

    from webrec.server.certificates import Certificate

    public = urlsplit(settings.PUBLIC_URL)
    is_here = public.scheme == "http" and (public.port or 80) == port  # a name for this very port
    try:
        hosts = [host, str(public.hostname)] if is_here else [host]
        certificate = Certificate(settings.DATA_DIR, hosts, _own_addresses())
    except OSError as error:
        raise click.ClickException(f"--lan: the certificate cannot be kept in {settings.DATA_DIR}: {error}") from error
    settings.ALLOWED_HOSTS.append(host)
    port = listen(host, port, certificate)
    if is_here or not settings.PUBLIC_URL:
        settings.PUBLIC_URL, settings.LAN_CERTIFICATE = f"https://{hosts[-1]}:{port}", certificate
    _show_qr_link(f"https://{host}:{port}")
    click.echo(
        "\nEach browser warns once that the connection is not private, since webrec signed its certificate itself."
        "\nIt is encrypted all the same. Choose Advanced or Show Details, and go on to the site."
        f"\nThe certificate is {certificate.path}. Its SHA-256 fingerprint is\n{certificate.fingerprint}\n"
    )
    return port


def _show_qr_link(address: str) -> None:
    import segno
    from django.urls import reverse

    link, picture = address + reverse("camera"), io.StringIO()
    segno.make_qr(link).terminal(picture, compact=True, border=2)
    click.echo(f"\nIn the local network it is at {address}/. For a phone, scan {link}\n")
    for line in picture.getvalue().splitlines():
        click.secho(line, fg="bright_white", bg="black")  # scanners want dark on light, whatever the terminal's theme
