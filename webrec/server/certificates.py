"""The self-signed certificate that an installation makes for the local network."""

import contextlib
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from webrec.storage.durable import whole_or_nothing

LIFETIME = timedelta(days=820)  # within the 825 days that Apple's devices accept
NOTICE = timedelta(days=30)  # it is renewed this long before it expires
SLOW_CLOCKS = timedelta(days=1)


class Certificate:
    """Kept in `folder` while it names all `hosts` and is in date, since browsers warn anew of each new one.

    A new one also names the `others`, and all that the last one named: a laptop may return to an earlier network.
    """

    def __init__(self, folder: Path, hosts: Sequence[str], others: Sequence[str] = ()) -> None:
        self.path, self._key_path = folder / "lan-certificate.pem", folder / "lan-key.pem"
        self._hosts, self._others = list(map(_name, hosts)), list(map(_name, others))
        self._open()

    @property
    def fingerprint(self) -> str:
        return self._signed.fingerprint(hashes.SHA256()).hex(" ").upper()

    def context(self) -> ssl.SSLContext:
        """For one connection, as a server may outlast its certificate."""
        if not _is_in_date(self._signed):
            self._open()
        return self._context

    def _open(self) -> None:
        key, kept = _stored_key(self._key_path), None
        with contextlib.suppress(FileNotFoundError, ValueError):
            kept = x509.load_pem_x509_certificate(self.path.read_bytes())
        named = _names_in(kept) if kept else []
        if not (kept and _is_in_date(kept) and kept.public_key() == key.public_key() and {*self._hosts} <= {*named}):
            kept = _signed(key, list(dict.fromkeys([*self._hosts, *self._others, *named])))
            with whole_or_nothing(self.path) as file:
                file.write(kept.public_bytes(serialization.Encoding.PEM))
        self._signed, self._context = kept, ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._context.load_cert_chain(self.path, self._key_path)


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _names_in(certificate: x509.Certificate) -> list[x509.GeneralName]:
    extensions = [each.value for each in certificate.extensions]
    return [name for each in extensions if isinstance(each, x509.SubjectAlternativeName) for name in each]


def _is_in_date(certificate: x509.Certificate) -> bool:
    return certificate.not_valid_before_utc <= datetime.now(UTC) < certificate.not_valid_after_utc - NOTICE


def _stored_key(path: Path) -> ec.EllipticCurvePrivateKey:
    with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
        if isinstance(kept := serialization.load_pem_private_key(path.read_bytes(), None), ec.EllipticCurvePrivateKey):
            return kept
    key, form = ec.generate_private_key(ec.SECP256R1()), serialization.PrivateFormat.PKCS8
    with whole_or_nothing(path) as file:
        file.write(key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()))
    return key


def _signed(key: ec.EllipticCurvePrivateKey, names: list[x509.GeneralName]) -> x509.Certificate:
    """It is no authority, so whoever trusts it trusts it for these names alone."""
    subject, start = x509.Name.from_rfc4514_string("CN=webrec"), datetime.now(UTC) - SLOW_CLOCKS
    return (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
