from datetime import timedelta

import pytest

from webrec.server import certificates
from webrec.server.certificates import Certificate


def test_it_is_kept_until_the_address_is_new(tmp_path):
    first = Certificate(tmp_path, ["192.168.1.20"], ["10.0.0.5"]).fingerprint
    assert Certificate(tmp_path, ["10.0.0.5"], ["172.17.0.1"]).fingerprint == first
    second = Certificate(tmp_path, ["192.168.7.7"]).fingerprint
    assert first != second == Certificate(tmp_path, ["192.168.1.20"]).fingerprint
    assert (tmp_path / "lan-key.pem").stat().st_mode & 0o077 == 0


def test_a_running_server_renews_it_before_it_expires(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(certificates, "LIFETIME", timedelta(days=10))
        old = (certificate := Certificate(tmp_path, ["192.168.1.20"])).fingerprint
    assert certificate.context() is certificate.context()
    assert old != certificate.fingerprint == Certificate(tmp_path, ["192.168.1.20"]).fingerprint


@pytest.mark.parametrize("name", ["lan-key.pem", "lan-certificate.pem"])
def test_a_damaged_file_is_replaced(tmp_path, name):
    old = Certificate(tmp_path, ["shop.local"]).fingerprint
    (tmp_path / name).write_text("-----BEGIN")
    assert Certificate(tmp_path, ["shop.local"]).fingerprint != old
