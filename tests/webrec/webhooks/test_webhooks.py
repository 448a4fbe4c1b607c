"""Nothing here leaves the process: names resolve from a table, and each connection is one end of a socket pair."""

import base64
import contextlib
import hmac
import json
import socket
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_network
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.utils import timezone

from webrec.webhooks import announcing, delivering, posting
from webrec.webhooks.models import Delivery, Event, Webhook

pytestmark = pytest.mark.django_db

PUBLIC = "93.184.215.14"


@pytest.fixture(autouse=True)
def network(monkeypatch):
    state = SimpleNamespace(addresses=[PUBLIC], connections=[], requests=[], answer=[b"HTTP/1.1 204 Fine\r\n\r\n"])

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            for piece in state.answer:
                self.wfile.write(piece)
                time.sleep(0.02 * (len(state.answer) > 1))

        def log_message(self, *_):
            pass

    def receive(end):
        with end, contextlib.suppress(OSError):
            Receiver(end, ("", 0), None)

    def connect(address, timeout):
        state.connections.append(address)
        near, far = socket.socketpair()
        near.settimeout(timeout)
        threading.Thread(target=receive, args=[far], daemon=True).start()
        return near

    def resolve(host, port, **_):
        return [(0, 0, 0, "", (address, port)) for address in state.addresses]

    mock = SimpleNamespace(**vars(socket) | {"getaddrinfo": resolve, "create_connection": connect})
    monkeypatch.setattr(posting, "socket", mock)
    return state


@pytest.fixture
def hook(api, team):
    made = api.post("/api/v1/webhooks/", {"team": team.pk, "url": "http://erp.example/ünits?key=1"})
    return Webhook.objects.get(pk=made.json()["id"])


def ping(hook):
    delivery = announcing.ping(hook)
    delivering.send_due(hook.pk)
    delivery.refresh_from_db()
    return delivery


def messages(hook, network):
    delivering.send_due(hook.pk)
    return [json.loads(request.body) for request in network.requests]


def test_a_message_is_signed_and_goes_to_the_address_that_was_checked(hook, network):
    assert ping(hook).state == Delivery.State.DELIVERED
    [request] = network.requests
    signed = "{webhook-id}.{webhook-timestamp}.".format(**request.headers).encode() + request.body
    signature = hmac.digest(base64.b64decode(hook.secret[6:]), signed, "sha256")
    assert request.headers["webhook-signature"] == "v1," + base64.b64encode(signature).decode()
    assert (request.path, request.headers["Host"]) == ("/%C3%BCnits?key=1", "erp.example")
    assert network.connections == [(PUBLIC, 80)]


def test_trainings_recognitions_sign_offs_and_failures_are_each_told_once(api, hook, scene, add_scene, work, network):
    api.post(f"/api/v1/reviews/{scene.pk}/sign-off/", {"recognition": scene.recognition_id})
    broken = add_scene(b"no image")
    work()
    announcing.announce_failures()
    announcing.announce_failures()
    trained, recognised, signed, failed = messages(hook, network)
    assert (signed["type"], signed["data"]["scene"], signed["data"]["by"]) == ("scene.signed_off", scene.pk, "owner")
    assert (trained["type"], trained["data"]["index"]) == ("training.finished", scene.recognition.index_id)
    assert (recognised["type"], recognised["data"]["found"]) == ("recognition.finished", 3)
    assert (failed["type"], failed["data"]["job"]) == ("recognition.failed", broken.recognition.job_id)


def test_a_webhook_hears_only_its_own_teams_chosen_events_that_were_committed(api, hook, team, outsider):
    api.patch(f"/api/v1/webhooks/{hook.pk}/", {"events": ["scene.signed_off"]}, format="json")
    announcing.announce(team.pk, Event.TRAINING_FINISHED)
    announcing.announce(outsider.memberships.get().team_id, Event.SIGNED_OFF)
    with transaction.atomic():
        announcing.announce(team.pk, Event.SIGNED_OFF)
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    api.patch(f"/api/v1/webhooks/{hook.pk}/", {"active": False}, format="json")
    announcing.announce(team.pk, Event.SIGNED_OFF)
    assert not Delivery.objects.exists()


def test_a_refused_message_is_tried_for_a_day_under_one_id_and_logged(browser, hook, network):
    network.answer = [b"HTTP/1.1 503 Busy\r\n\r\n"]
    delivery, waited = ping(hook), timedelta()
    while delivery.due_at:
        delivering.send_due(hook.pk)  # too early
        waited += delivery.due_at - timezone.now()
        Delivery.objects.update(due_at=timezone.now())
        delivering.send_due(hook.pk)
        delivery.refresh_from_db()
    assert (delivery.state, waited.days, [each["status"] for each in delivery.log]) == ("failed", 1, [503] * 8)
    assert "The answer had status 503" in browser.get(hook.get_absolute_url()).text
    network.answer = [b"HTTP/1.1 200 Fine\r\n\r\n"]
    browser.post(f"/deliveries/{delivery.pk}/retry/")
    assert len(messages(hook, network)) == 9
    assert Delivery.objects.get().state == "delivered"
    assert len({request.headers["webhook-id"] for request in network.requests}) == 1


def test_a_try_that_died_with_its_process_is_repeated_later(hook, network, monkeypatch):
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(posting, "post", lambda *_: exit())
        ping(hook)
    assert messages(hook, network) == []
    later = timezone.now() + delivering.LEASE
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert len(messages(hook, network)) == 1


NOT_PUBLIC = [
    *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.7", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
    *("192.0.0.99", "::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
    *("::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::", "2001::1"),
]


def test_no_name_leads_to_a_private_address(hook, network):
    for address in NOT_PUBLIC:
        network.addresses = [PUBLIC, address]
        assert ping(hook).log[0]["error"] == posting.PRIVATE, address
    assert network.connections == []


def test_the_operator_can_allow_a_network(hook, network, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    for address in ("10.1.2.3", "10.2.0.1", "2606:2800::1"):
        network.addresses = [address]
        ping(hook)
    assert network.connections == [("10.1.2.3", 80), ("2606:2800::1", 80)]


def test_a_redirect_is_not_followed(hook, network):
    network.answer = [b"HTTP/1.1 307 Moved\r\nLocation: http://inner.example/\r\n\r\n"]
    assert "Redirects are not followed" in ping(hook).log[0]["error"]
    assert len(network.connections) == 1


def test_a_receiver_that_drips_is_cut_off_and_one_that_is_not_http_is_not_quoted(hook, network, monkeypatch):
    monkeypatch.setattr(posting, "SECONDS", 0.3)
    network.answer = [b"H"] * 500
    assert "no answer within" in ping(hook).log[0]["error"]
    monkeypatch.setattr(posting, "SECONDS", 10)
    network.answer = [b"SSH-2.0 inner\r\n"]
    assert ping(hook).log[0]["error"] == "The answer was not HTTP."


def test_https_sends_nothing_in_the_clear(hook, network, monkeypatch):
    monkeypatch.setattr(posting, "SECONDS", 0.3)
    delivering.change(hook, url="https://erp.example/")
    assert (ping(hook).state, network.connections, network.requests) == ("pending", [(PUBLIC, 443)], [])


def test_a_url_that_cannot_work_is_refused_at_once(api, team):
    for url in (
        "ftp://a.example",
        "a.example",
        "http://10.0.0.1/",
        "http://[::1]/",
        "http://u:p@a.example",
        "http://a:x",
    ):
        assert api.post("/api/v1/webhooks/", {"team": team.pk, "url": url}).status_code == 400, url
