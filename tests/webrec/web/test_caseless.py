import unicodedata

import pytest

from webrec.teams.models import Team
from webrec.web.caseless import containing, equal_to

NAMES = ["Träger (links)", unicodedata.normalize("NFD", "TRÄGER"), "Кронштейн", "Trager"]


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        (containing("name", "träG"), NAMES[:2]),
        (containing("name", "ÄGER (L"), NAMES[:1]),
        (containing("name", "ä.er"), []),
        (equal_to("name", "КРОНШТЕЙН"), NAMES[2:3]),
        (equal_to("name", "träger"), NAMES[1:2]),
    ],
)
def test_case_is_ignored_in_every_alphabet(db, condition, found):
    Team.objects.bulk_create(Team(name=name) for name in NAMES)
    assert [team.name for team in Team.objects.filter(condition).order_by("id")] == found


def test_scenes_are_found_in_any_case(api, scene):
    type(scene).objects.update(name="Übersicht.png")
    part = scene.recognition.detections.exclude(part=None).first().part
    api.patch(f"/api/v1/parts/{part.pk}/", {"name": "Öse"})
    assert api.get("/api/v1/scenes/", {"q": "übers", "part_name": "öSE"}).json()["count"] == 1


def test_orders_are_found_in_any_case(browser, catalogue):
    order = catalogue.orders.create(name="Müller")
    assert list(browser.get(f"/catalogues/{catalogue.pk}/orders/", {"q": "MÜLL"}).context["page"]) == [order]
