"""Against a real receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network

import pytest

from tests.end_to_end.backends import Authority
from webrec.webhooks import announcing, delivering
from webrec.webhooks.models import Webhook


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response_only(204)
        self.end_headers()


@pytest.mark.parametrize(
    ("certified", "trusted", "error"),
    [("127.0.0.1", True, ""), ("erp.example", True, "mismatch"), ("127.0.0.1", False, "local issuer")],
)
def test_a_message_goes_only_to_a_receiver_that_proves_its_name(
    api, team, settings, monkeypatch, tmp_path, certified, trusted, error
):
    settings.WEBHOOK_NETWORKS, authority = [ip_network("127.0.0.1")], Authority(tmp_path)
    if trusted:
        monkeypatch.setenv(*authority.settings.popitem())
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.socket = [], authority.server_context(certified).wrap_socket(server.socket, True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        api.post("/api/v1/webhooks/", {"team": team.pk, "url": f"https://127.0.0.1:{server.server_port}/"})
        delivery = announcing.ping(Webhook.objects.get())
        delivering.send_due(delivery.webhook_id)
    delivery.refresh_from_db()
    assert error in delivery.log[0]["error"]
    assert (delivery.log[0]["status"], server.received) == ((None, []) if error else (204, [json.loads(delivery.body)]))
