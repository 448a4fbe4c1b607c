"""How a frame gets from the web process to a worker, and the answer back, without being stored.

With Redis it is published, which Redis never writes down. Without, it goes through a Unix socket, or on
Windows through a loopback port. Any user of the machine can reach that, so a message begins with the address's key.
"""

import contextlib
import secrets
import select
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    import redis  # only where it is used, since it takes 10 MB in every process

ANSWER_SECONDS = 3
_KEY_BYTES = 16
_REDIS = "webrec:frames:"
_LOOPBACK = "127.0.0.1"
_LONGEST_PATH = 70  # of a socket's folder: the whole path may have about 100 bytes

Answer = Callable[[bytes], bytes]
Serve = Callable[[Answer, float], None]  # answers the next message, if one comes within those seconds


class Unanswered(Exception):
    """Nothing listens at the address, or it took too long."""


def ask(address: str, message: bytes) -> bytes:
    try:
        if answer := (_ask_redis if address.startswith(_REDIS) else _ask_socket)(address, message):
            return answer
    except OSError as error:
        raise Unanswered from error
    raise Unanswered


def listening() -> contextlib.AbstractContextManager[tuple[str, Serve]]:
    """Gives a new address."""
    return _listening_to_redis() if settings.REDIS_URL else _listening_to_socket()


def _ask_socket(address: str, message: bytes) -> bytes:
    place, _, key = address.rpartition("#")
    if sys.platform == "win32":
        family, target = socket.AF_INET, (_LOOPBACK, int(place))
    else:
        family, target = socket.AF_UNIX, place
    with socket.socket(family) as line:
        line.settimeout(ANSWER_SECONDS)
        line.connect(target)
        line.sendall(key.encode() + message)
        line.shutdown(socket.SHUT_WR)
        return _read_all(line)


def _read_all(line: socket.socket) -> bytes:
    return b"".join(iter(lambda: line.recv(2**20), b""))


@contextlib.contextmanager
def _listening_to_socket() -> Iterator[tuple[str, Serve]]:
    def serve(answer: Answer, seconds: float) -> None:
        if select.select([listener], [], [], seconds)[0]:
            with listener.accept()[0] as line, contextlib.suppress(ConnectionError, TimeoutError):
                line.settimeout(ANSWER_SECONDS)
                if secrets.compare_digest(line.recv(len(key)), key.encode()):
                    line.sendall(answer(_read_all(line)))

    key = secrets.token_hex(_KEY_BYTES)
    with _listener() as (listener, place):
        yield f"{place}#{key}", serve


@contextlib.contextmanager
def _listener() -> Iterator[tuple[socket.socket, str]]:
    if sys.platform == "win32":
        with socket.create_server((_LOOPBACK, 0)) as listener:
            yield listener, str(listener.getsockname()[1])
    else:
        parent = None if len(tempfile.gettempdir().encode()) < _LONGEST_PATH else "/tmp"
        with tempfile.TemporaryDirectory(dir=parent) as folder, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path := str(Path(folder, "frames")))
            listener.listen()
            yield listener, path


@cache
def _redis() -> "redis.Redis":
    import redis

    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=ANSWER_SECONDS + 1)


def _ask_redis(address: str, message: bytes) -> bytes:
    import redis

    key = secrets.token_hex(_KEY_BYTES // 2)
    with contextlib.suppress(redis.RedisError):
        if settings.REDIS_URL and _redis().publish(address, key.encode() + message):
            popped: tuple[bytes, bytes] | None = _redis().blpop([f"{address}:{key}"], ANSWER_SECONDS)  # type: ignore[assignment]
            return popped[1] if popped else b""
    return b""


@contextlib.contextmanager
def _listening_to_redis() -> Iterator[tuple[str, Serve]]:
    import redis

    def serve(answer: Answer, seconds: float) -> None:
        try:
            if not subscription.subscribed:
                subscription.subscribe(address)
            if heard := subscription.get_message(ignore_subscribe_messages=True, timeout=seconds):
                key = f"{address}:{heard['data'][:_KEY_BYTES].decode()}"
                answered = answer(heard["data"][_KEY_BYTES:])
                together = _redis().pipeline()
                together.rpush(key, answered)
                together.expire(key, ANSWER_SECONDS)
                together.execute()
        except redis.RedisError:  # the tracker outlasts a restart of Redis
            subscription.reset()
            time.sleep(seconds)

    address = _REDIS + secrets.token_hex(16)
    with _redis().pubsub() as subscription:
        serve(bytes, 0)  # subscribes
        yield address, serve
