import json
from collections import Counter

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import samples
from webrec.catalogue import editing
from webrec.orders.models import Order
from webrec.review import judging
from webrec.review.models import Verdict
from webrec.teams.models import Membership, Role

pytestmark = pytest.mark.django_db

ON_TABLE = Counter(placement.part for placement in samples.scene().placements)
TEXT = "\n".join(f"{count} x {part}" for part, count in ON_TABLE.items())


def image(turns=0, name="table.png"):
    return SimpleUploadedFile(name, samples.png(np.rot90(samples.scene().pixels, turns)))


@pytest.fixture
def order(scene, api):
    """For just what lies in the scene."""
    made = api.post("/api/v1/orders/", {"catalogue": scene.catalogue_id, "text": TEXT}).json()
    api.post(f"/api/v1/orders/{made['id']}/photos/", {"scenes": [scene.pk, scene.pk]})
    return Order.objects.get()


@pytest.fixture
def count(api, work):
    def now():
        work()
        return api.get(f"/api/v1/orders/{Order.objects.get().pk}/count/").json()

    return now


def test_an_order_is_typed_photographed_and_reported(trained, catalogue, browser, work):
    page = browser.post(
        f"/catalogues/{catalogue.pk}/orders/new/", {"name": "<b>Job</b>", "text": f"{TEXT}\n{TEXT}"}
    ).url
    browser.post(f"{page}photos/", {"images": [image()]})
    assert "Counting" in browser.get(page).text
    work()
    for path in (page, f"{page}report/", f"{page}badge/"):
        assert "3 missing" in browser.get(path).text and "<b>" not in browser.get(path).text
    assert "&lt;b&gt;Job" in browser.get(f"/catalogues/{catalogue.pk}/orders/").text
    assert f"{2 * max(ON_TABLE.values())} x " in browser.get(f"{page}edit/").text
    assert "Complete" in browser.post(f"{page}edit/", {"text": TEXT}, follow=True).text


def test_renaming_from_an_old_page_keeps_the_lines_and_warnings(order, browser):
    Order.objects.update(warnings=["a worksheet was left out"])
    opened = json.dumps({"name": order.name, "text": "1 x former"})
    browser.post(f"/orders/{order.pk}/edit/", {"name": "New", "text": "1 x former", "opened_with": opened})
    order.refresh_from_db()
    assert (order.name, order.lines.count(), len(order.warnings)) == ("New", len(ON_TABLE), 1)


def test_a_fault_keeps_what_was_typed(trained, catalogue, browser):
    page = browser.post(f"/catalogues/{catalogue.pk}/orders/new/", {"text": f"{TEXT}\n2 x Lever"}).text
    assert "no part is called “Lever”" in page and "2 x Lever" in page and not Order.objects.exists()


def test_orders_come_from_tables_sheets_and_ids(catalogue, upload, api):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    lines = [{"part": catalogue.parts.get().pk, "quantity": 2}]
    files = {
        "job.csv": b"Qty;Part\n2;Bracket",
        "job.dxf": samples.dxf(samples.BRACKET, samples.moved(samples.BRACKET, 99)),
    }
    for name, content in files.items():
        made = api.post(
            "/api/v1/orders/", {"catalogue": catalogue.pk, "file": SimpleUploadedFile(name, content)}
        ).json()
        assert (made["name"], made["lines"], made["may_overlap"]) == ("job", lines, True)
    change = {"lines": lines * 2, "name": "Twice"}
    changed = api.patch(f"/api/v1/orders/{made['id']}/", change, format="json").json()
    assert (changed["name"], changed["lines"][0]["quantity"]) == ("Twice", 4)
    elsewhere = {"catalogue": catalogue.team.catalogues.create(name="Other").pk, "lines": lines}
    assert "has no part with the id" in api.post("/api/v1/orders/", elsewhere, format="json").json()["detail"]


def nest(*rings):
    return SimpleUploadedFile(
        "nest.dxf", samples.dxf(*(samples.moved(ring, 150 * at) for at, ring in enumerate(rings)))
    )


OTHER_HAND, SHIM = [(-x, y) for x, y in samples.BRACKET], [(0, 0), (30, 0), (30, 20), (0, 25)]


def lines_of(made):
    return {
        line.part.name: (line.quantity, line.part.reversible) for line in Order.objects.get(pk=made["id"]).lines.all()
    }


def test_a_nest_brings_the_parts_that_the_catalogue_lacks(catalogue, upload, api):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    for _ in range(2):
        made = api.post(
            "/api/v1/orders/", {"catalogue": catalogue.pk, "file": nest(samples.BRACKET, SHIM, SHIM)}
        ).json()
        assert lines_of(made) == {"bracket": (1, True), "nest": (2, True)}
    assert (catalogue.parts.count(), catalogue.indexes.get().part_count) == (2, 2)


def test_a_nests_hands_can_be_kept_apart(catalogue, api):
    given = {"catalogue": catalogue.pk, "file": nest(samples.BRACKET, OTHER_HAND, OTHER_HAND), "hands_apart": True}
    assert sorted(lines_of(api.post("/api/v1/orders/", given).json()).values()) == [(1, False), (2, False)]


def test_a_shape_that_is_nearly_a_known_part_is_added_only_on_request(catalogue, upload, api):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    revised = [(x * 1.01, y) for x, y in samples.BRACKET]
    refused = api.post("/api/v1/orders/", {"catalogue": catalogue.pk, "file": nest(revised, SHIM)})
    assert "The nearest is bracket" in refused.json()["detail"]
    assert catalogue.parts.count() == 1
    api.post("/api/v1/orders/", {"catalogue": catalogue.pk, "file": nest(revised, SHIM), "add_parts": True})
    assert catalogue.parts.count() == 3


def test_a_reviewers_nest_adds_no_parts(catalogue, api):
    Membership.objects.filter(team=catalogue.team).update(role=Role.REVIEWER)
    for asked, status in [({}, 400), ({"add_parts": True}, 403)]:
        assert (
            api.post("/api/v1/orders/", {"catalogue": catalogue.pk, "file": nest(SHIM)} | asked).status_code == status
        )
    assert not catalogue.parts.exists()


def test_a_nest_among_the_catalogues_files_becomes_an_order(catalogue, upload, browser):
    upload({"nest.dxf": nest(SHIM, SHIM, samples.BRACKET).read()})
    browser.post(f"/files/{catalogue.uploads.get().files.get().pk}/order/")
    assert sorted(Order.objects.get(name="nest").lines.values_list("quantity", flat=True)) == [1, 2]


def test_a_second_photo_of_the_table_is_noticed_and_can_be_overruled(order, api, browser, count):
    api.post(f"/api/v1/orders/{order.pk}/photos/", {"images": [image(turns=1)]})
    counted = count()
    [overlap] = counted["overlaps"]
    assert (counted["outcome"], counted["totals"]["surplus"], overlap["pieces"]) == ("complete", 0, 3)
    assert "counted once" in browser.get(order.get_absolute_url()).text
    browser.post(f"/order-photos/{overlap['first']}/overlap/", {"other": overlap["second"], "same": "no"})
    assert count()["totals"]["surplus"] == 3
    api.post(f"/api/v1/order-photos/{overlap['second']}/overlap/", {"other": overlap["first"], "same": True})
    assert count()["totals"]["surplus"] == 0
    browser.post(f"/orders/{order.pk}/overlapping/", {"may_overlap": "no"})
    assert count()["totals"]["surplus"] == 3


def test_a_stack_outlasts_a_new_recognition_but_not_a_retake(order, scene, api, browser, count):
    [photo] = count()["photos"]
    page = f"/order-photos/{photo['id']}/"
    assert (
        'value="12"'
        in browser.post(f"{page}stack/", {"piece": photo["pieces"][0]["key"], "quantity": 12}, follow=True).text
    )
    api.post("/api/v1/recognitions/", {"scene": scene.pk})
    assert count()["totals"]["surplus"] == 11
    assert api.post(f"/api/v1{page}stack/", {"piece": "d0", "quantity": 2}).status_code == 400
    assert api.post(f"/api/v1{page}retake/", {"image": image(turns=2)}).json()["busy"]
    counted = count()
    assert (counted["outcome"], counted["totals"]["surplus"], len(counted["photos"])) == ("complete", 0, 1)
    assert counted["photos"][0]["scene"] != scene.pk


def test_a_file_is_in_an_order_once(order, add_scene, api, browser, count):
    api.post(f"/api/v1/orders/{order.pk}/photos/", {"images": [image(1), image(1, "copy.png"), image()]})
    api.post(f"/api/v1/orders/{order.pk}/photos/", {"scenes": [add_scene().pk]})
    again = browser.post(f"/orders/{order.pk}/photos/", {"images": [image(name="again.png")]}, follow=True)
    assert "again.png is in the order already" in again.text and order.photos.count() == 2
    for photo in order.photos.all():
        refusal = api.post(f"/api/v1/order-photos/{photo.pk}/retake/", {"image": image()})
        assert refusal.status_code == 400 and "in the order already" in refusal.text
    assert order.catalogue.scenes.count() == 3


@pytest.mark.parametrize("form", [{}, {"wait": 5}, {"scenes": []}, {"scene": 1}])
def test_a_request_without_photos_is_refused(order, api, form):
    assert api.post(f"/api/v1/orders/{order.pk}/photos/", form, format="json").status_code == 400


def test_the_count_follows_verdicts(order, scene, owner, count):
    detection = scene.recognition.detections.first()
    judging.judge(scene, owner, [detection], Verdict.Action.REJECT)
    assert [line["name"] for line in count()["lines"] if line["missing"]] == [detection.part.name]


def test_the_count_follows_a_merge(order, catalogue, count):
    editing.merge(catalogue.parts.last(), list(catalogue.parts.all()))
    assert [(line["ordered"], line["present"]) for line in count()["lines"]] == [(3, 3)]


def test_a_photo_that_cannot_be_read_is_a_doubt(order, api, count):
    api.post(f"/api/v1/orders/{order.pk}/photos/", {"images": [SimpleUploadedFile("torn.png", image().read()[:99])]})
    counted = count()
    assert counted["outcome"] == "to-check" and "torn.png: it could not be recognised" in counted["doubts"][0]
    api.delete(f"/api/v1/order-photos/{counted['photos'][1]['id']}/")
    assert count()["outcome"] == "complete"


def test_a_part_that_is_newer_than_the_index_is_not_just_called_missing(order, upload, api, count):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    api.patch(f"/api/v1/orders/{order.pk}/", {"text": "bracket"})
    assert "table.png: it was not searched for bracket" in count()["doubts"][0]
