"""An HTTP POST to a URL that a user gave. It must not become their way into the server's own network."""

import contextlib
import http.client
import socket
import ssl
import threading
import time
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import SplitResult, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.encoding import iri_to_uri

SECONDS = 10  # to connect, and again for the answer
PRIVATE = "Its address is not public. Whoever runs the server can allow it with WEBREC_WEBHOOK_NETWORKS."

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # which older Pythons take for global


def may_reach(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and address not in _PROTOCOL_ASSIGNMENTS


def validate_url(url: str) -> None:
    """What can be said at once. A name is looked up only when it is used, since it can change."""
    try:
        parts = urlsplit(url)
        well_formed = parts.scheme in ("http", "https") and parts.port != 0 and _host(parts)
    except ValueError:
        well_formed = False
    if not well_formed or not url.isprintable() or " " in url:
        raise ValidationError("Give a whole URL, such as https://erp.example.com/webrec.")
    if parts.username is not None:
        raise ValidationError("Leave out the user name and password; the signature shows who is sending.")
    with contextlib.suppress(ValueError):
        if not may_reach(ip_address(_host(parts))):
            raise ValidationError(PRIVATE)


def _host(parts: SplitResult) -> str:
    return (parts.hostname or "").encode("idna").decode()


def post(url: str, headers: dict[str, str], body: bytes) -> int:
    """Returns the answer's status, and reads no more of it. It follows no redirect and uses no proxy."""
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    connection = http.client.HTTPConnection(_host(parts), parts.port or (443 if secure else 80))
    connection.default_port = 443 if secure else 80
    with _connect(connection.host, connection.port) as plain, plain.dup() as handle, contextlib.closing(connection):
        # A socket's timeout starts anew with each byte, so by itself it would let a receiver drip for ever.
        deadline = time.monotonic() + SECONDS
        cut_off = threading.Timer(SECONDS, _shut, [handle])
        cut_off.start()
        try:
            wrap = ssl.create_default_context().wrap_socket if secure else None
            connection.sock = wrap(plain, server_hostname=connection.host) if wrap else plain
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.request("POST", iri_to_uri(target), body, headers)
            with connection.getresponse() as answer:
                return answer.status
        except (OSError, http.client.HTTPException) as error:
            if time.monotonic() >= deadline:
                raise TimeoutError from error
            raise
        finally:
            cut_off.cancel()


def _shut(handle: socket.socket) -> None:
    with contextlib.suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


def _connect(host: str, port: int) -> socket.socket:
    """To the very addresses that were checked: a second lookup could give others."""
    addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not all(may_reach(ip_address(address)) for address in addresses):
        raise PermissionError(PRIVATE)
    *earlier, last = addresses[:3]
    for address in earlier:
        with contextlib.suppress(OSError):
            return socket.create_connection((address, port), SECONDS)
    return socket.create_connection((last, port), SECONDS)
