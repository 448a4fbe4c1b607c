from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.end_to_end import backends
from webrec.tallies import channels


@pytest.fixture(params=["socket", "loopback", "redis"])
def channel(request, settings, monkeypatch):
    if request.param == "loopback":
        monkeypatch.setattr(channels, "sys", SimpleNamespace(platform="win32"))
    if request.param != "redis":
        yield
        return
    if not backends.ARE_INSTALLED:
        pytest.skip("needs redis-server")
    with backends.Redis() as redis:
        settings.REDIS_URL = redis.settings["REDIS_URL"]
        yield
    channels._redis.cache_clear()


def test_a_frame_reaches_whoever_listens_and_nobody_afterwards(channel):
    frame = bytes(range(256)) * 4000
    with ThreadPoolExecutor(1) as web, channels.listening() as (address, serve):
        answer = web.submit(channels.ask, address, frame)
        while not answer.done():
            serve(lambda message: message[::-1], 0.05)
    assert answer.result() == frame[::-1]
    with pytest.raises(channels.Unanswered):
        channels.ask(address, frame)


@pytest.mark.parametrize("channel", ["loopback"], indirect=True)
def test_the_port_alone_gets_no_answer(channel):
    heard = []
    with ThreadPoolExecutor(1) as web, channels.listening() as (address, serve):
        answer = web.submit(channels.ask, address.partition("#")[0] + "#" + "0" * 32, b"frame")
        serve(heard.append, 3)
    assert isinstance(answer.exception(), channels.Unanswered) and not heard
