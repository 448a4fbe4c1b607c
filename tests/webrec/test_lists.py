import pytest
from django.db import transaction

from tests.webrec.crowd import list_paths, populate
from tests.webrec.world import queries_made
from webrec.teams.models import Team
from webrec.web.paging import Paginator

pytestmark = pytest.mark.django_db


def queries_of_lists(client, size):
    counts = []
    with transaction.atomic():
        client.force_login(owner := populate(size, size))
        for path in (path for path in list_paths(owner) if "?" not in path):
            with queries_made() as queries:
                client.get(path)
            counts.append((path, len(queries)))
        transaction.set_rollback(True)
    return counts


def test_no_list_makes_a_query_for_each_row(client):
    few, more = queries_of_lists(client, 6), queries_of_lists(client, 15)
    assert len(few) > 50
    assert [(path, then, now) for (_, then), (path, now) in zip(few, more, strict=True) if now > then] == []


@pytest.mark.parametrize("order", ["id", "-id", "name"])
def test_the_pages_together_hold_each_row_once_and_in_order(order):
    Team.objects.bulk_create(Team(name=f"team {number}") for number in range(23))
    rows = Team.objects.exclude(name="team 7").order_by(order)
    assert [row for page in Paginator(rows, 4) for row in page] == list(rows)
