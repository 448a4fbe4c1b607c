"""The HTTP server."""

import gc
import socket
import sys
import threading
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from webrec.server.certificates import Certificate

SWITCHING_SECONDS = 0.001  # a thread waits this long for the interpreter after each query, its transaction open
HEAD_BYTES = 2**18  # of a request's line and headers


def listen(host: str, port: int, certificate: "Certificate | None" = None) -> int:
    """Serve from threads of this process, by HTTPS if there is a certificate.

    Returns the port, which is the system's choice where 0 is given.
    """
    import uvicorn
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver

    from webrec.server import tls
    from webrec.server.serving import IDLE_SECONDS, Application

    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]*"), port), family=family)
    except OSError as error:
        raise click.ClickException(f"port {port} of {host}: {error.strerror}; choose another with --port") from error
    # Connections inherit these. asyncio sets the first only on sockets that it has made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    port, application = int(listener.getsockname()[1]), Application(get_wsgi_application())
    config = uvicorn.Config(
        tls.https_only(application, f"https://{host}:{port}") if certificate else application,
        http=tls.protocol_with(certificate) if certificate else "h11",
        loop="asyncio:SelectorEventLoop",  # the default of Windows cannot watch a socket, as `tls` does
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        h11_max_incomplete_event_size=HEAD_BYTES,
    )
    get_resolver().reverse_dict  # noqa: B018  (imports every view now, and not during the first request)
    gc.freeze()
    sys.setswitchinterval(SWITCHING_SECONDS)
    threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], daemon=True).start()
    return port
