"""schemathesis makes requests, valid and not, for each operation in the schema. TEST_EXAMPLES asks for more."""

import os
import random
from itertools import count
from types import SimpleNamespace

import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.errors import FailureGroup

from tests.webrec.world import routes
from webrec.jobs import api as jobs_api
from webrec.scenes.listing import SceneFilter
from webrec.teams.tokens import issue_token

pytestmark = pytest.mark.django_db

EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 2))


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/scenes/{id}/" in (tmp_path / "schema.yaml").read_text()


@pytest.fixture
def application(monkeypatch):
    """In this process and this test's transaction. Nothing waits, since no worker runs."""
    monkeypatch.setattr(jobs_api, "time", SimpleNamespace(monotonic=count(step=1000).__next__))
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def with_real_ids(values, ids, chance):
    """Random ids would nearly all be refused at the door."""
    for name in values if isinstance(values, dict) else ():
        if (pk := ids.get(name.removesuffix("s")) or ids.get(name)) and chance.random() < 0.85:
            values[name] = [pk] if isinstance(values[name], list) else pk


def test_no_request_causes_a_server_error_or_an_answer_outside_the_schema(rows, owner, application):
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    headers = {"Authorization": f"Bearer {issue_token(owner, 'test')}"}
    ids = {model._meta.model_name: row.pk for model, row in rows.items()}
    models = {route.pattern.split("<pk>")[0]: route.model for route in routes() if route.model}
    faults, statuses, chance = {}, [], random.Random(1)

    def send(case):
        if model := models.get(case.path.split("{id}")[0]):
            with_real_ids(case.path_parameters, {"id": rows[model].pk}, chance)
        with_real_ids(case.body, ids, chance)
        with transaction.atomic():
            answer = case.call(app=application, headers=headers)
            transaction.set_rollback(True)
        statuses.append(status := answer.status_code)
        if status >= 500 or (status >= 400 and not answer.content.startswith(b'{"detail":')):
            faults[case.operation.label] = (status, case.path_parameters, case.query, case.body)
        elif answer.headers.get("content-type") == ["application/json"] and status < 300 and "result." not in case.path:
            try:
                case.operation.validate_response(answer)
            except (AssertionError, FailureGroup) as error:
                faults[case.operation.label] = [str(each)[:300] for each in getattr(error, "exceptions", [error])]

    briefly = settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    for operation in schema.get_all_operations():
        for mode in GenerationMode:
            try:
                briefly(seed(EXAMPLES)(given(operation.ok().as_strategy(mode))(lambda case: send(case))))()
            except Unsatisfiable:  # it takes nothing that could be wrong
                assert mode == GenerationMode.NEGATIVE
    assert not faults, "\n".join(f"{label}: {fault!r:.600}" for label, fault in faults.items())
    assert sum(status < 300 for status in statuses) > len(statuses) / 5


AWKWARD = ["9" * 30, "a\0b"]


def test_awkward_values_in_any_filter_or_id_cause_no_server_error(rows, owner):
    """Random requests seldom hit on these, and the pages are not in the schema."""
    client, faults = Client(raise_request_exception=False), set()
    client.force_login(owner)
    for route in routes():
        if route.pattern in ("/api/schema/", "/healthz"):
            continue
        path, view = route.path(rows[route.model].pk if route.model else 1), getattr(route.view, "cls", None)
        if view:
            filters = getattr(
                getattr(view, "filterset_class", None), "base_filters", getattr(view, "filterset_fields", ())
            )
            queries = [[name] for name in filters if not route.model]
        else:
            queries = [[name] for name in SceneFilter.base_filters if path.endswith("/scenes/")]
            queries += [["batch", "catalogue", "recognition", "part_name", "q", "tag", "show", "page"]]
        asked = [(path, dict.fromkeys(names, value)) for names in queries for value in AWKWARD]
        for where, query in [*asked, *((route.path(value), {}) for value in AWKWARD if route.model)]:
            with transaction.atomic():
                if client.get(where, query).status_code >= 500:
                    faults.add(f"{where} {query}")
                transaction.set_rollback(True)
    assert not faults, "\n".join(sorted(faults))
