"""Against a real mail server on loopback."""

import runpy
from contextlib import ExitStack

import pytest
from aiosmtpd.controller import Controller

from tests.end_to_end.backends import Authority, free_port

pytestmark = pytest.mark.django_db


class Postbox(list):
    refuses = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return "550 Relaying denied" if self.refuses == "recipient" else "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refuses == "message":
            return "554 Spam"
        self.append(envelope.rcpt_tos)
        return "250 OK"


@pytest.fixture
def mail_server(settings, monkeypatch, tmp_path, owner):
    def start(scheme, certified="127.0.0.1"):
        authority, postbox, port = Authority(tmp_path), Postbox(), free_port()
        context = authority.server_context(certified)
        tls = {"smtps": {"ssl_context": context}, "smtp+tls": {"tls_context": context, "require_starttls": True}}
        (server := Controller(postbox, "127.0.0.1", port, ready_timeout=60, **tls.get(scheme, {}))).start()
        stack.callback(server.stop)
        for name, value in (authority.settings | {"EMAIL_URL": f"{scheme}://127.0.0.1:{port}"}).items():
            monkeypatch.setenv(name, value)
        for name, value in runpy.run_path(settings.PACKAGE_DIR / "settings.py").items():
            if "MAIL" in name:
                setattr(settings, name, value)
        return postbox

    owner.email = "owner@example.com"
    owner.save()
    with ExitStack() as stack:
        yield start


def is_said_to_be_sent(client, address="owner@example.com"):
    page = client.post("/forgotten-password/", {"email": address}, follow=True).text
    assert ("on its way" in page) != ("No mail was sent" in page)
    return "on its way" in page


@pytest.mark.parametrize("scheme", ["smtp", "smtp+tls", "smtps"])
def test_a_link_arrives_and_the_page_does_not_tell_who_has_an_account(mail_server, client, scheme):
    postbox = mail_server(scheme)
    assert is_said_to_be_sent(client) and is_said_to_be_sent(client, "nobody@example.com")
    assert postbox == [["owner@example.com"]]


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_nothing_goes_to_a_server_with_anothers_certificate(mail_server, client, scheme):
    postbox = mail_server(scheme, certified="mail.example")
    assert not is_said_to_be_sent(client) and postbox == []


def test_a_refusal_is_told_and_its_cause_is_logged(mail_server, client, caplog):
    postbox = mail_server("smtp")
    postbox.refuses = "recipient"
    assert not is_said_to_be_sent(client) and not is_said_to_be_sent(client, "nobody@example.com")
    postbox.refuses = "message"
    assert not is_said_to_be_sent(client)
    assert "Relaying denied" in caplog.text and "Spam" in caplog.text
