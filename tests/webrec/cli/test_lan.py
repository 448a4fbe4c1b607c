import socket
import ssl
from types import SimpleNamespace

import click
import cv2
import ifaddr
import numpy as np
import pytest
import requests
from django.core import wsgi
from django.template.loader import render_to_string

from tests.end_to_end.backends import free_port
from webrec.cli import lan, listening
from webrec.server import serving

PROXIED = {"X-Forwarded-Proto": "https"}


@pytest.fixture
def open_lan(settings, tmp_path, monkeypatch):
    settings.DATA_DIR, settings.ALLOWED_HOSTS, settings.PUBLIC_URL, settings.LAN_CERTIFICATE = tmp_path, [], "", None
    monkeypatch.setattr(listening.gc, "freeze", lambda: None)
    monkeypatch.setattr(listening.sys, "setswitchinterval", lambda _: None)

    def start(port=0):
        client = requests.Session()
        client.trust_env, client.verify = False, str(tmp_path / "lan-certificate.pem")
        client.port = lan.open_to_lan("127.0.0.1", port)
        client.address, client.plain = (f"{scheme}://127.0.0.1:{client.port}" for scheme in ("https", "http"))
        return client

    return start


@pytest.fixture
def echoing(open_lan, monkeypatch):
    def echo(environ, start_response):
        start_response("200 OK", [])
        return [f"{environ['REMOTE_PORT']} {len(environ['wsgi.input'].read())}".encode()]

    monkeypatch.setattr(wsgi, "get_wsgi_application", lambda: echo)
    return open_lan()


def own_addresses(monkeypatch, *addresses):
    adapter = SimpleNamespace(ips=[SimpleNamespace(ip=address, is_IPv4=True) for address in addresses])
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [adapter])


def test_the_shops_network_is_preferred_to_dockers(monkeypatch):
    own_addresses(monkeypatch, "127.0.0.1", "172.17.0.1", "192.168.1.20")
    assert (lan.lan_address("auto"), lan.lan_address("172.17.0.1")) == ("192.168.1.20", "172.17.0.1")


@pytest.mark.parametrize("chosen", ["auto", "0.0.0.0", "shop"])
def test_a_public_address_is_never_opened_unasked(monkeypatch, chosen):
    own_addresses(monkeypatch, "127.0.0.1", "203.0.113.5")
    with pytest.raises(click.ClickException):
        lan.lan_address(chosen)


def test_the_terminals_code_reads_as_the_camera_pages_link(capsys, open_lan):
    address = open_lan().address
    lines = [line for line in capsys.readouterr().out.splitlines() if line and set(line) <= set("█▀▄ ")]
    light = [[mark in halves for mark in line] for line in lines for halves in ("█▀", "█▄")]
    picture = np.pad(np.kron(np.array(light[:-1], np.uint8) * 255, np.ones((8, 8), np.uint8)), 16, constant_values=255)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == f"{address}/camera/"


@pytest.mark.django_db(transaction=True)
def test_signing_in_works_over_https_with_secure_cookies(open_lan, client, owner):
    phone = open_lan()
    page = phone.get(f"{phone.address}/sign-in/")
    form = {"csrfmiddlewaretoken": page.cookies["webrec_csrf"], "username": "owner", "password": "correct horse"}
    for origin, status in ((phone.plain, 403), (phone.address, 302)):
        assert phone.post(page.url, form, headers={"Origin": origin}, allow_redirects=False).status_code == status
    assert {cookie.name: cookie.secure for cookie in phone.cookies} == {"webrec_csrf": True, "webrec_session": True}
    assert "Strict-Transport-Security" not in page.headers  # with it, a browser offers no way past its warning
    assert not client.get("/sign-in/", HTTP_HOST="127.0.0.1").cookies["webrec_csrf"]["secure"]


def test_links_lead_to_https_and_the_warning_is_explained_beside_them(open_lan, settings, capsys):
    assert "warns once" not in render_to_string("pieces/link.html", {"link": "https://a.example/"})
    assert open_lan().address == settings.PUBLIC_URL
    for text in (capsys.readouterr().out, render_to_string("pieces/link.html", {"link": "https://a.example/"})):
        assert "warns once" in text and settings.LAN_CERTIFICATE.fingerprint in text


def test_a_public_name_for_this_port_becomes_https_and_is_in_the_certificate(open_lan, settings):
    settings.PUBLIC_URL = f"http://localhost:{(port := free_port())}"
    phone = open_lan(port)
    assert f"https://localhost:{port}" == settings.PUBLIC_URL
    assert phone.get(f"{settings.PUBLIC_URL}/static/css/sharing.css").ok


def test_a_connection_is_kept_and_takes_a_large_body(echoing):
    first, second = (echoing.post(echoing.address, bytes(size)).text.split() for size in (5, 10**7))
    assert first[0] == second[0] and second[1] == str(10**7)


def test_a_plain_visit_is_sent_on_to_https(echoing):
    answer = echoing.get(f"{echoing.plain}/camera/?catalogue=3")
    assert answer.ok and answer.url == f"{echoing.address}/camera/?catalogue=3"


@pytest.mark.parametrize(
    ("method", "headers"), [("POST", {}), ("GET", {"Authorization": "Bearer a"}), ("POST", PROXIED)]
)
def test_what_is_sent_in_clear_is_refused_with_the_remedy(echoing, method, headers):
    answer = echoing.request(method, echoing.plain, headers=headers)
    assert answer.status_code == 400 and echoing.address in answer.text


def test_a_proxy_that_ends_tls_itself_is_still_served(settings, request):
    settings.TRUSTED_PROXY = "127.0.0.1"
    proxy = request.getfixturevalue("echoing")
    assert proxy.post(proxy.plain, headers=PROXIED).ok


def test_silent_and_distrustful_clients_hold_nobody_up(echoing, monkeypatch, caplog):
    monkeypatch.setattr(serving, "IDLE_SECONDS", 0.5)
    with socket.create_connection(("127.0.0.1", echoing.port), timeout=30) as silent:
        with pytest.raises(ssl.SSLCertVerificationError), socket.create_connection(silent.getpeername()) as wary:
            ssl.create_default_context().wrap_socket(wary, server_hostname="127.0.0.1")
        assert echoing.get(echoing.address).ok and silent.recv(1) == b""
    assert not caplog.records
