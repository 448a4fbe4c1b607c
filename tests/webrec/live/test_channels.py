from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.end_to_end import backends
from webrec.tallies import channels


@pytest.fixture(params=["socket", "redis"])
def channel(request, settings):
    if request.param == "socket":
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
