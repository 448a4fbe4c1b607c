"""What lies between uvicorn and Django, so that no slow client or patient program keeps a page from a thread."""

import asyncio
import contextlib
import tempfile
from collections.abc import Callable
from typing import IO, Any
from wsgiref.util import FileWrapper

from a2wsgi import WSGIMiddleware
from django.conf import settings
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from webrec.storage.faults import has_room_for_upload

THREADS = 32  # in each pool
IDLE_SECONDS = 120  # after which a client that neither sends nor reads is given up
BYTES_IN_MEMORY = 2**20  # of a request's body
BLOCK_BYTES = 2**18  # of a file that is sent
FORWARDED = b"x-forwarded-for"


class Application:
    """Takes in a whole request before it gives it a thread.

    A program's POST can hold a thread for a minute while it waits for a result, so those have a pool apart.
    """

    def __init__(self, django: Callable[..., Any]) -> None:
        def answer(environ: Any, start_response: Any) -> Any:
            environ["wsgi.file_wrapper"] = lambda file, _=0: FileWrapper(file, BLOCK_BYTES)
            return django(environ | environ["asgi.scope"]["spooled"], start_response)

        pools: list[Any] = [WSGIMiddleware(answer, THREADS) for _ in range(2)]
        self._prompt, self._patient = (ProxyHeadersMiddleware(pool, settings.TRUSTED_PROXY) for pool in pools)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        # WSGI would take an underscore in a name for a hyphen. Only the last address is the proxy's own word.
        scope["headers"] = [each for each in scope["headers"] if b"_" not in each[0] and each[0] != FORWARDED]
        scope["headers"].append((FORWARDED, headers.get(FORWARDED, b"").rpartition(b",")[2]))
        is_program = headers.get(b"authorization", b"").lower().startswith(b"bearer ") or b"origin" not in headers
        is_patient = is_program and scope["method"] != "GET"  # with any other method, a browser names its origin
        with tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY) as body, contextlib.suppress(ConnectionError, TimeoutError):
            size = await _take_in(receive, headers, body)
            scope["spooled"] = {"wsgi.input": body, "CONTENT_LENGTH": str(size)}
            await (self._patient if is_patient else self._prompt)(scope, receive, _impatient(send))


async def _take_in(receive: Any, headers: dict[bytes, bytes], body: IO[bytes]) -> int:
    """Returns the body's size. By that, Django refuses one that is too large for the limit or for the disk."""
    size, announced, more = 0, int(headers.get(b"content-length", 0)), True
    is_kept = not headers.get(b"content-type", b"").startswith(b"multipart/") or has_room_for_upload(announced)
    while more and max(size, announced) <= settings.MAX_UPLOAD_BYTES:
        async with asyncio.timeout(IDLE_SECONDS):
            message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        size, more = size + len(message["body"]), message["more_body"]
        if is_kept:
            body.write(message["body"])
    body.seek(0)
    return max(size, announced)


def _impatient(send: Any) -> Any:
    """Drops the rest of an answer that the client has stopped reading, which frees its thread."""
    stalled = False

    async def send_in_time(message: Any) -> None:
        nonlocal stalled
        if not stalled:
            try:
                async with asyncio.timeout(IDLE_SECONDS):
                    await send(message)
            except TimeoutError:
                stalled = True

    return send_in_time
