"""HTTPS on a port that people also reach by http://, since that is what a browser makes of a bare address."""

import asyncio
import contextlib
import socket
from typing import Any

from django.conf import settings
from uvicorn.protocols.http.h11_impl import H11Protocol

from webrec.server import serving
from webrec.server.certificates import Certificate

HANDSHAKE = b"\x16"  # the first byte of every TLS connection


def protocol_with(certificate: Certificate) -> type[asyncio.Protocol]:
    """For uvicorn, whose own TLS hangs up on plain HTTP without a word."""
    waiting: set[asyncio.Task[None]] = set()  # the loop holds its tasks only weakly

    class Sorter(asyncio.Protocol):
        def __init__(self, **options: Any) -> None:
            self._http = H11Protocol(**options)

        def connection_made(self, transport: Any) -> None:
            with contextlib.closing(transport):  # which would read the first byte away
                connection = transport.get_extra_info("socket").dup()
            waiting.add(task := asyncio.create_task(_hand_over(connection, self._http, certificate)))
            task.add_done_callback(waiting.discard)

    return Sorter


async def _hand_over(connection: socket.socket, http: asyncio.Protocol, certificate: Certificate) -> None:
    loop, spoken = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, spoken.set)
    try:
        try:
            await asyncio.wait_for(spoken.wait(), serving.IDLE_SECONDS)
        finally:
            loop.remove_reader(connection)
        context = certificate.context() if connection.recv(1, socket.MSG_PEEK) == HANDSHAKE else None
        await loop.connect_accepted_socket(lambda: http, connection, ssl=context)
    except OSError:  # silence, or a browser that has yet to accept the certificate
        connection.close()


def https_only(application: Any, address: str) -> Any:
    """Sends a visitor on to `address`. What has been sent in clear is refused, so that its sender stops doing so."""

    async def answer(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        if scope["scheme"] == "https" or (settings.TRUSTED_PROXY and headers.get(b"x-forwarded-proto") == b"https"):
            return await application(scope, receive, send)
        status, reply = 400, [(b"content-type", b"text/plain"), (b"connection", b"close")]
        if scope["method"] in ("GET", "HEAD") and b"authorization" not in headers:
            target = b"/" + scope["raw_path"].lstrip(b"/") + (scope["query_string"] and b"?" + scope["query_string"])
            status, reply = 307, [*reply, (b"location", address.encode() + target)]
        text = f"webrec speaks only HTTPS in the local network. Use {address}/; a program trusts lan-certificate.pem.\n"
        await send({"type": "http.response.start", "status": status, "headers": reply})
        await send({"type": "http.response.body", "body": text.encode()})

    return answer
