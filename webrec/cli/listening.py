"""The HTTP server."""

import gc
import sys
import threading
from typing import Any

import click

CONNECTIONS = 500  # a browser keeps up to six open
SWITCHING_SECONDS = 0.001  # a thread waits this long for the interpreter after each query, its transaction open
READ_BYTES = 2**18  # waitress's own 8 kB make an upload many times slower


def listen(host: str, port: int) -> int:
    """Serve from threads of this process. Returns the port, which is the system's choice where 0 is given."""
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.urls import get_resolver

    from webrec.pools import TwoPools
    from webrec.spooling import drop_uploads_without_room

    proxy: dict[str, Any] = {}
    if settings.TRUSTED_PROXY:
        proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    drop_uploads_without_room()
    application = get_wsgi_application()
    get_resolver().reverse_dict  # noqa: B018  (imports every view now, and not during the first request)
    gc.freeze()
    sys.setswitchinterval(SWITCHING_SECONDS)
    try:
        server = waitress.create_server(
            application,
            host=host,
            port=port,
            _dispatcher=TwoPools(),
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            recv_bytes=READ_BYTES,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            **proxy,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise click.ClickException(f"port {port} of {host}: {cause}; choose another with --port") from error
    threading.Thread(target=server.run, daemon=True).start()
    return int(server.effective_port if hasattr(server, "effective_port") else server.effective_listen[0][1])
