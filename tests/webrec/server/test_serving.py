import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core import wsgi

from tests.end_to_end.installation import User
from webrec.cli import listening
from webrec.server import serving
from webrec.storage import faults


@pytest.fixture
def serve(monkeypatch):
    def start(application=None):
        if application:
            monkeypatch.setattr(wsgi, "get_wsgi_application", lambda: application)
        client = User(f"http://127.0.0.1:{(port := listening.listen('127.0.0.1', 0))}", "")
        del client.headers["Authorization"], client.cookies["webrec_session"]
        return client, lambda: socket.create_connection(("127.0.0.1", port))

    monkeypatch.setattr(serving, "THREADS", 1)
    monkeypatch.setattr(listening.gc, "freeze", lambda: None)
    monkeypatch.setattr(listening.sys, "setswitchinterval", lambda _: None)
    return start


def echo(environ, start_response):
    start_response("200 OK", [])
    if environ["PATH_INFO"] == "/large":
        return [bytes(2**20)] * 200
    body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
    return [body or f"{environ['wsgi.url_scheme']} {environ['REMOTE_ADDR']}".encode()]


@pytest.mark.parametrize("token", [{"Authorization": "Bearer a"}, {"Cookie": "webrec_session=a"}])
def test_pages_and_looks_are_answered_while_programs_wait_in_all_their_threads(serve, token):
    arrived, released = threading.Event(), threading.Event()

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/wait":
            arrived.set()
            released.wait(300)
        return echo(environ, start_response)

    client, _ = serve(application)
    with ThreadPoolExecutor(2) as programs:
        waiting = [programs.submit(client.ask, "POST", "/wait", data="wait=60", headers=token) for _ in range(2)]
        try:
            assert arrived.wait(30)
            assert client.ask("POST", "/form", data="a=1", headers={"Origin": client.address}).text == "a=1"
            assert client.ask("GET", "/page").ok and client.ask("GET", "/job", headers=token).ok
        finally:
            released.set()
        assert [each.result().text for each in waiting] == ["wait=60"] * 2


def test_a_phone_that_stalls_in_an_upload_or_a_download_does_not_keep_the_thread(serve, monkeypatch):
    client, connect = serve(echo)
    with connect() as sending, connect() as reading:
        sending.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf")
        assert client.ask("GET", "/")
        monkeypatch.setattr(serving, "IDLE_SECONDS", 0.5)
        reading.sendall(b"GET /large HTTP/1.1\r\nHost: a\r\n\r\n")
        assert reading.recv(12) == b"HTTP/1.1 200" and client.ask("GET", "/")
        sending.sendall(b" more")
        assert sending.recv(12) == b"HTTP/1.1 200"


def test_a_body_of_unannounced_length_arrives_whole(serve):
    pieces = [bytes([number]) * 2**19 for number in range(5)]
    assert serve(echo)[0].ask("POST", "/", data=iter(pieces)).content == b"".join(pieces)


@pytest.mark.parametrize(
    ("proxy", "seen"),
    [
        ("", "http 127.0.0.1"),
        ("192.0.2.1", "http 127.0.0.1"),
        ("127.0.0.1", "https 192.0.2.7"),
        ("*", "https 192.0.2.7"),
    ],
)
def test_only_the_trusted_proxy_says_who_is_asking(serve, settings, proxy, seen):
    settings.TRUSTED_PROXY, headers = proxy, {"X-Forwarded-For": "192.0.2.9, 192.0.2.7", "X-Forwarded-Proto": "https"}
    assert serve(echo)[0].ask("GET", "/", headers=headers).text == seen


@pytest.mark.django_db
@pytest.mark.parametrize("status", [507, 413])
def test_an_upload_that_cannot_be_kept_is_answered_and_never_written(serve, settings, monkeypatch, tmp_path, status):
    if status == 507:
        monkeypatch.setattr(faults, "DISK_RESERVE", 2 * shutil.disk_usage(tmp_path).total)
    else:
        settings.MAX_UPLOAD_BYTES = 2**21
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "nowhere"))
    client, _ = serve()
    assert client.post(f"{client.address}/api/v1/scenes/", files={"a": bytes(10**7)}).status_code == status
