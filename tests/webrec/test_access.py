"""Every URL is tried, with every method, by someone who is not signed in, by an outsider and by each role too low."""

import re
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from tests.webrec.conftest import member
from tests.webrec.world import SECRET, queries_made, routes
from webrec.teams.models import Role, Team, Token

pytestmark = pytest.mark.django_db

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PUBLIC = r"/(healthz|sign-in/|sign-out/|forgotten-password/|(first-account|join|reset-password)/<.*)"
# The lowest role for "METHOD /path/", without /api/v1. The first pattern that matches its start counts.
LOWEST_ROLES = {
    r"GET /(invitations|webhooks|deliveries|teams/<pk>/webhooks)/": Role.OWNER,
    r"GET /(catalogues/<pk>/(settings|export)/|exports/<pk>.zip)": Role.EDITOR,
    r"GET /catalogues/<pk>/live/": Role.REVIEWER,
    r"GET |POST /(exports|catalogues/<pk>/scene-exports)/$": Role.VIEWER,
    r"\w+ /(teams|members|invitations|webhooks|deliveries)/": Role.OWNER,
    r"DELETE /catalogues/<pk>/$|POST /catalogues/<pk>/delete/": Role.OWNER,
    r"DELETE /(scenes|batches|copies|tallies)/<pk>/$|POST /(scenes|batches|copies|tallies)/<pk>/delete/": Role.EDITOR,
    r"POST /scenes/<pk>/pattern/": Role.EDITOR,
    r"POST /catalogues/<pk>/(batches|copies)/": Role.REVIEWER,
    r"\w+ /(scenes|batches|archives|recognitions|copies|tallies|pieces)/": Role.REVIEWER,
    r"DELETE /orders/<pk>/$|POST /orders/<pk>/delete/": Role.EDITOR,
    r"\w+ /(orders|order-photos|catalogues/<pk>/orders|files/<pk>/order)/": Role.REVIEWER,
    r"POST /verdicts/new-part/|DELETE /evaluations/|POST /evaluations/<pk>/delete/": Role.EDITOR,
    r"\w+ /(verdicts|comments|reviews|events|evaluations|catalogues/<pk>/(review|evaluations))/": Role.REVIEWER,
    r"": Role.EDITOR,
}
# These act in whichever teams the user has the role for, and so do nothing instead of refusing.
FOR_ALL_TEAMS = ("/", "/jobs/cancel/", "/jobs/retry/")


def lowest_role(method, route):
    request = f"{method} {route.pattern.removeprefix('/api/v1')}"
    return next(role for pattern, role in LOWEST_ROLES.items() if re.match(pattern, request))


class Visitor:
    """Sends the id of each of the team's rows with every request, and undoes what the request did."""

    def __init__(self, user, rows):
        self.client, self.rows = Client(raise_request_exception=False), rows
        self.client.force_login(user)
        self.ids = {model._meta.model_name: row.pk for model, row in rows.items()}

    def ask(self, method, route, query=None):
        """A refusal of unknown fields would hide whether the known ones get through, so it asks again without."""
        answer = self._ask(method, route, query or {}, ())
        faults = answer.json().get("fields", {}) if answer.status_code == 400 and b'"fields"' in answer.content else {}
        unknown = [name for name, fault in faults.items() if re.search("no such fi|cannot be changed", str(fault))]
        return self._ask(method, route, query or {}, unknown) if unknown else answer

    def _ask(self, method, route, query, left_out):
        path = route.path(self.rows[route.model].pk if route.model else 1)
        plurals = {f"{name}s": pk for name, pk in self.ids.items()}
        texts = {"name": "mine", "role": "owner", "decision": "accept", "url": "https://hooks.example/"}
        form, query = (
            [(name, value) for name, value in each.items() if name not in left_out]
            for each in (self.ids | plurals | texts, query)
        )
        with transaction.atomic(), queries_made() as queries:
            answer = self.client.generic(
                method, f"{path}?{urlencode(query)}", urlencode(form), "application/x-www-form-urlencoded"
            )
            transaction.set_rollback(True)
        writes = (re.match(r'(?:INSERT.*? INTO|UPDATE|DELETE FROM) "(\w+)"', sql) for sql in queries)
        answer.changed = {write[1] for write in writes if write} - {"django_session"}
        answer.reveals = answer.streaming or SECRET.encode() in answer.content
        return answer


def with_ids():
    return [route for route in routes() if route.model]


def test_without_signing_in_only_the_doors_answer(client):
    for route in routes():
        for method in () if re.fullmatch(PUBLIC, route.pattern) else METHODS:
            answer = client.generic(method, route.path())
            assert answer.status_code == 401 or answer.url.startswith("/sign-in/"), (method, route.pattern)


def test_an_outsider_gets_nothing(rows, outsider, owner):
    stranger, insider, faults = Visitor(outsider, rows), Visitor(owner, rows), []
    for route in routes():
        for method in () if re.fullmatch(PUBLIC, route.pattern) else METHODS:
            answer = stranger.ask(method, route)
            founds_a_team = route.pattern.endswith("/teams/") and answer.changed == {"teams_team", "teams_membership"}
            changed = answer.changed and not founds_a_team and route.pattern != "/account/"
            if answer.reveals or changed or (route.model and answer.status_code not in (404, 405)):
                faults.append((method, route.pattern, answer.status_code, answer.changed))
    assert faults == []
    # Or the 404s above would show nothing.
    reached = [
        route for route in with_ids() if any(insider.ask(m, route).status_code not in (404, 405) for m in METHODS)
    ]
    assert [route.pattern for route in with_ids() if route not in reached] == []


def test_an_outsider_learns_nothing_by_naming_ids_in_a_query(rows, outsider):
    stranger = Visitor(outsider, rows)
    for route in routes():
        if "<" not in route.pattern:
            real, imagined = (
                stranger.ask("GET", route, ids) for ids in (stranger.ids, dict.fromkeys(stranger.ids, 9999))
            )
            assert (real.reveals, real.status_code) == (False, imagined.status_code), route.pattern
            if real.get("Content-Type") == "application/json":
                assert real.json() == imagined.json(), route.pattern


@pytest.mark.parametrize("role", [Role.VIEWER, Role.REVIEWER, Role.EDITOR], ids=lambda role: role.label)
def test_a_role_too_low_gets_nothing(rows, role):
    junior, faults = Visitor(member("junior", rows[Team], role), rows), []
    for route in routes():
        if re.fullmatch(PUBLIC, route.pattern) or route.model is Token or route.pattern == "/account/":
            continue
        read = junior.ask("GET", route)
        for method in METHODS:
            if role >= lowest_role(method, route):
                continue
            answer = read if method == "GET" else junior.ask(method, route)
            # A page that only shows things treats every method as GET. A list leaves out what is not for this role.
            only_read = method != "GET" and answer.status_code == read.status_code
            narrowed = (method == "GET" or route.pattern in FOR_ALL_TEAMS) and not (route.model or answer.reveals)
            refused = answer.status_code in (403, 405) or only_read or narrowed
            if answer.changed or not refused:
                faults.append((method, route.pattern, answer.status_code, answer.changed))
    assert faults == []


def test_a_filter_cannot_reach_into_another_team(scene, outsider, client):
    theirs = outsider.memberships.get().team.catalogues.create(name="Theirs")
    client.force_login(outsider)
    assert client.get(f"/catalogues/{theirs.pk}/scenes/", {"batch": scene.batch_id}).status_code == 404


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
