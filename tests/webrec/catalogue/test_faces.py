import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image

from recognition.indexing.shapes import stored_parts
from tests import samples
from tests.webrec.pages import open_form
from tests.webrec.world import queries_made
from webrec.catalogue import gaining_faces, pinning, training
from webrec.catalogue.models import FaceImage, Revision, View
from webrec.jobs.models import Queue

pytestmark = pytest.mark.django_db

CARDS = {"ace.png": samples.png(samples.card(1)), "king.png": samples.png(samples.card(2))}
CORNER = [[50, 50], [120, 50], [120, 110], [50, 110]]


@pytest.fixture
def cards(upload, catalogue):
    upload(CARDS)
    return list(catalogue.parts.order_by("name"))


@pytest.fixture
def stored_before_faces(cards):
    Revision.objects.update(face=None, face_image=None)
    View.objects.update(awaits_face=True)


def trained_views(index):
    """By name, as the engine's own file has them."""
    parts = stored_parts(training.open_artefact(index.artefacts.get(name="shapes")))
    return {index.catalogue.part_names[int(part.name)]: part.views[0] for part in parts}


def changes(api, catalogue):
    return api.get(f"/api/v1/catalogues/{catalogue.pk}/status/").json()["changes"]["changed"]


def zone(api, part, **given):
    return api.post(f"/api/v1/views/{part.views.get().pk}/zones/", given, format="json")


def export_of(api, catalogue, work):
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    work()
    return api.get(f"/api/v1/catalogues/{catalogue.pk}/export/").getvalue()


def edited(export, change):
    """With a change to each part's JSON."""
    with zipfile.ZipFile(io.BytesIO(export)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in files if name.startswith("parts/")]:
        change(part := json.loads(files[name]))
        files[name] = json.dumps(part)
    return samples.zipped(files)


def test_a_photos_face_reaches_the_index(cards, train):
    views = trained_views(train())
    assert views["ace"].face == cards[0].cover.outline.face != views["king"].face


def test_the_api_gives_the_picture_apart_from_the_outline(api, cards):
    [view] = api.get("/api/v1/views/", {"part": cards[0].pk}).json()["results"]
    assert (view["face"]["kind"], "face" in view["outline"]) == ("photo", False)
    assert api.get(f"/api/v1/views/{view['id']}/face/").getvalue() == cards[0].cover.outline.face.image


def test_lists_show_the_picture_without_loading_it(browser, catalogue, cards):
    with queries_made() as queries:
        page = browser.get(catalogue.get_absolute_url()).text
    assert not [sql for sql in queries if "faceimage" in sql]
    assert (address := f"/face-images/{cards[0].cover.face_image_id}/") in page
    assert Image.open(io.BytesIO(browser.get(address).getvalue())).format == "JPEG"


def test_a_part_that_ignores_its_face_is_trained_without(api, browser, catalogue, cards, train):
    train()
    open_form(browser, cards[0].get_absolute_url(), "number")(ignore_face="on")
    assert changes(api, catalogue) == 1
    assert [name for name, view in trained_views(train()).items() if view.face] == ["king"]
    api.post(f"/api/v1/catalogues/{catalogue.pk}/parts/", {"parts": [cards[0].pk], "change": "use-face"})
    assert all(view.face for view in trained_views(train()).values())


def test_a_pattern_cannot_ignore_its_face(api, catalogue, upload, train):
    upload(CARDS, options='{"pattern": true}')
    assert api.patch(f"/api/v1/parts/{catalogue.parts.first().pk}/", {"ignore_face": True}).json()["ignore_face"]
    assert [view.face.kind for view in trained_views(train()).values()] == ["pattern"] * 2


def test_an_uploads_images_become_patterns_and_outlines_again(browser, upload, catalogue, work):
    page = upload(CARDS).get_absolute_url()
    for answer, kind in (("yes", "pattern"), ("", "photo")):
        open_form(browser, page, "pattern")(pattern=answer)
        work()
        assert [part.cover.face_kind for part in catalogue.parts.all()] == [kind] * 2


def test_other_cards_that_are_dropped_on_a_card_stay_apart(cards, upload, catalogue):
    upload({f"{seed}.png": samples.png(samples.card(seed)) for seed in (3, 4)}, part=cards[0].pk, alike_only=True)
    assert (catalogue.parts.count(), cards[0].views.count()) == (4, 1)


def test_zones_make_a_successor_and_outdate_the_index(api, catalogue, cards, train):
    before = train()
    assert zone(api, cards[0], strokes=[{"radius": 20, "points": [[80, 80], [150, 80]]}]).json()["outline"]["zones"]
    assert changes(api, catalogue) == 1
    assert not pinning.pinned_parts(before)[0].views[0].zones
    ace = trained_views(train())["ace"]
    assert ace.face and np.ptp(ace.zones[0], axis=0) == pytest.approx([110, 40], abs=1)
    assert (FaceImage.objects.count(), api.get(f"/api/v1/parts/{cards[0].pk}/revisions/").json()) == (2, [])


def test_zones_are_erased_and_cleared(api, cards):
    zone(api, cards[0], zones=[CORNER])
    halved = zone(api, cards[0], strokes=[{"radius": 5, "points": [[85, 0], [85, 200]], "erases": True}])
    assert len(halved.json()["outline"]["zones"]) == 2
    assert "zones" not in zone(api, cards[0], zones=[]).json()["outline"]


@pytest.mark.parametrize(
    "given", [{"strokes": [{"radius": 900, "points": [[0, 0]]}]}, {"zones": [[[0, 0]]]}, {"strokes": [{"radius": 1}]}]
)
def test_zones_that_cannot_be_are_refused(api, cards, given):
    assert zone(api, cards[0], **given).status_code == 400
    assert Revision.objects.count() == 2


def test_zones_outlast_another_unit_and_another_reading(api, catalogue, upload, work):
    source = upload({"bracket.dxf": samples.dxf(samples.BRACKET, holes=[(10, 10, 3)])}).files.get()
    zones = zone(api, part := catalogue.parts.get(), zones=[[[70, -5], [90, -5], [90, 25]]]).json()["outline"]["zones"]
    api.post(f"/api/v1/catalogues/{catalogue.pk}/unit/", {"parts": [part.pk], "unit": "in"})
    api.patch(f"/api/v1/files/{source.pk}/", {"options": {"holes": False}}, format="json")
    work()
    revision = part.views.get().revision
    assert (revision.holes, revision.mm_per_unit) == (0, 25.4)
    assert sorted(revision.zones[0]) == sorted(zones[0])


def test_the_option_for_zones_replaces_brushed_ones_only_when_it_changes(api, catalogue, upload, work):
    source, tip = upload({"bracket.dxf": samples.dxf(samples.BRACKET)}).files.get(), [[70, -5], [90, -5], [90, 25]]

    def zones_after(**options):
        api.patch(f"/api/v1/files/{source.pk}/", {"options": options}, format="json")
        work()
        return [sorted(ring) for ring in source.views.get().revision.zones or ()]

    assert zones_after(zones=[tip]) == [tip]
    zone(api, catalogue.parts.get(), zones=[top := [[-5, 50], [-5, 70], [30, 70]]])
    assert zones_after(zones=[tip], unit="cm") == [top]
    assert zones_after() == []


def test_an_export_carries_faces_zones_and_the_setting(api, catalogue, cards, upload, work):
    zone(api, cards[0], zones=[CORNER])
    api.patch(f"/api/v1/parts/{cards[1].pk}/", {"ignore_face": True})
    upload({"cards.zip": export_of(api, catalogue, work)}, into=(other := catalogue.team.catalogues.create()))
    here, there = (
        [(part.cover.outline.fingerprint, part.ignore_face) for part in each.parts.order_by("name")]
        for each in (catalogue, other)
    )
    assert here == there and not View.objects.filter(awaits_face=True).exists()


def test_a_pattern_of_the_same_name_and_size_is_imported_if_it_shows_something_else(api, catalogue, upload, work):
    other = catalogue.team.catalogues.create()
    for each, name in ((catalogue, "ace.png"), (other, "king.png")):
        upload({"logo.png": CARDS[name]}, into=each, options='{"pattern": true}')
    upload({"logos.zip": export_of(api, other, work)})
    assert sorted(catalogue.part_names.values()) == ["logo", "logo (2)"]


def without_faces(part):
    del part["ignore_face"], part["views"][0]["awaits_face"], part["views"][0]["outline"]["face"]


def test_an_older_export_adds_no_part_twice_and_gains_faces(api, catalogue, cards, upload, work):
    older = edited(export_of(api, catalogue, work), without_faces)
    upload({"cards.zip": older})
    assert View.objects.count() == 2
    upload({"cards.zip": older}, into=(other := catalogue.team.catalogues.create()))
    index = training.start_training(other, None)
    work()
    assert trained_views(index)["ace"].face == cards[0].cover.outline.face


@pytest.mark.parametrize(
    "damage",
    [
        lambda outline: outline["face"].update(image="bm90IGEgcGljdHVyZQ=="),
        lambda outline: outline["face"].update(kind="smile"),
        lambda outline: outline["face"].update(box=[-1e300, 0, 1e300, 1]),
        lambda outline: outline.update(zones=[[1, 2, 3]]),
        lambda outline: outline.update(zones=[[[-1e3, -1e3], [1e4, -1e3], [-1e3, 1e4]]]),
    ],
)
def test_a_damaged_face_or_zone_refuses_the_import(api, catalogue, cards, upload, work, damage):
    export = edited(export_of(api, catalogue, work), lambda part: damage(part["views"][0]["outline"]))
    [archive] = upload({"cards.zip": export}, into=catalogue.team.catalogues.create()).files.all()
    assert "damaged or was edited" in archive.job.error


def test_a_stored_view_gains_its_face_in_the_job_and_keeps_its_outline(stored_before_faces, api, catalogue, work):
    before = {part.name: bytes(part.cover.points) for part in catalogue.parts.all()}
    index = training.start_training(catalogue, None)
    assert not Revision.objects.exclude(face=None).exists()
    work()
    assert all(view.face for view in trained_views(index).values())
    assert {part.name: bytes(part.cover.points) for part in catalogue.parts.exclude(cover__face=None)} == before
    assert changes(api, catalogue) == 0


@pytest.mark.parametrize(("second", "kind"), [("A", "marks"), ("X", "")])
def test_a_stored_drawing_gains_its_marks_if_all_its_copies_have_them(upload, catalogue, train, second, kind):
    beside = [(x + 100, y) for x, y in samples.BRACKET]
    sheet = samples.dxf(samples.BRACKET, beside, texts=[(40, 5, "A"), (140, 5, second)])
    upload({"sheet.dxf": sheet}, options='{"face": false}')
    catalogue.uploads.update(options={})
    View.objects.update(awaits_face=True)
    train()
    assert catalogue.parts.get().cover.face_kind == kind


def test_a_file_is_looked_at_once_though_it_gives_no_face(upload, train, monkeypatch):
    upload(samples.model_files())
    View.objects.update(awaits_face=True)
    train()
    monkeypatch.delattr(gaining_faces, "read_image")
    assert train().ready_at and Revision.objects.count() == 4


@pytest.mark.parametrize("content", [None, b"no image"])
def test_a_lost_or_damaged_file_leaves_its_view_as_it_is(stored_before_faces, cards, train, content):
    default_storage.delete(name := cards[0].views.get().source.file.name)
    if content:
        default_storage.save(name, io.BytesIO(content))
    assert [name for name, view in trained_views(train()).items() if view.face] == ["king"]


def test_all_artefacts_get_the_same_views_whatever_changes_between(
    stored_before_faces, api, catalogue, cards, work, monkeypatch
):
    given, real = [], training.train_artefact

    def spy(name, parts, how):
        given.append([(bool(part.views[0].face), bool(part.views[0].zones)) for part in parts])
        zone(api, cards[1], zones=[CORNER])
        return real("shapes", parts) if name == "css" else real(name, parts, how)

    monkeypatch.setattr(training, "train_artefact", spy)
    monkeypatch.setattr(training, "all_names", lambda: [*training.essential_names(), "css"])
    training.start_training(catalogue, None)
    zone(api, cards[0], zones=[CORNER])
    work([Queue.TRAINING, Queue.SLOW_TRAINING])
    assert len(given) > 2 and given == [[(False, False), (True, False)]] * len(given)
