from types import SimpleNamespace

import click
import cv2
import ifaddr
import numpy as np
import pytest

from webrec.cli import lan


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


def test_the_terminals_code_reads_as_the_camera_pages_link(capsys):
    lan.show_qr_link("http://192.168.1.20:8000")
    lines = [line for line in capsys.readouterr().out.splitlines() if line and set(line) <= set("█▀▄ ")]
    light = [[mark in halves for mark in line] for line in lines for halves in ("█▀", "█▄")]
    picture = np.pad(np.kron(np.array(light[:-1], np.uint8) * 255, np.ones((8, 8), np.uint8)), 16, constant_values=255)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == "http://192.168.1.20:8000/camera/"


def test_django_answers_under_the_address_and_puts_it_in_links(client, settings, db):
    settings.ALLOWED_HOSTS, settings.PUBLIC_URL = ["localhost"], ""
    assert client.get("/sign-in/", HTTP_HOST="192.168.1.20:8000").status_code == 400
    lan.admit("192.168.1.20", 8000)
    assert client.get("/sign-in/", HTTP_HOST="192.168.1.20:8000").status_code == 200
    assert settings.PUBLIC_URL == "http://192.168.1.20:8000"
