import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from django.core import wsgi

from webrec import pools
from webrec.cli import listening


def test_pages_and_looks_are_answered_while_programs_wait_in_all_their_threads(monkeypatch):
    arrived, released = threading.Semaphore(0), threading.Event()

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/wait":
            arrived.release()
            released.wait(30)
        start_response("200 OK", [])
        return [b"answered"]

    def ask(path, body=None, **headers):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, headers)
        with urllib.request.urlopen(request, timeout=10) as response:
            return response.read()

    monkeypatch.setattr(pools, "THREADS", 2)
    monkeypatch.setattr(wsgi, "get_wsgi_application", lambda: application)
    monkeypatch.setattr(listening.gc, "freeze", lambda: None)
    monkeypatch.setattr(listening.sys, "setswitchinterval", lambda _: None)
    port = listening.listen("127.0.0.1", 0)
    with ThreadPoolExecutor(3) as programs:
        waiting = [programs.submit(ask, "/wait", b"wait=60", Authorization="Bearer a") for _ in range(3)]
        try:
            assert arrived.acquire(timeout=10) and arrived.acquire(timeout=10)
            assert ask("/page") == ask("/form", b"a=1") == ask("/job", Authorization="Bearer a") == b"answered"
        finally:
            released.set()
        assert [each.result() for each in waiting] == [b"answered"] * 3
