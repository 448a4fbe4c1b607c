"""The check of each part as it stands after people's verdicts, wherever it shows."""

import csv
import io
import json
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from openpyxl import load_workbook

from recognition import read_image
from tests import benches
from tests.webrec.review.acts import post, say
from webrec.catalogue.models import Part
from webrec.exports.models import SceneExport
from webrec.review import checking
from webrec.review.models import Check
from webrec.scenes import recognizing
from webrec.scenes.models import Detection, Recognition
from webrec.trash import deleting
from webrec.webhooks.models import Delivery, Webhook


@pytest.fixture
def tolerance(api, catalogue):
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 0.4})


@pytest.fixture
def sheet(tolerance, recognised):
    """The bracket fails, and both washers pass."""
    return recognised(benches.sheet_photo())


@pytest.fixture
def parts(catalogue, washers):
    return {part.name: part.pk for part in catalogue.parts.all()}


def found(scene, name):
    scene.refresh_from_db()
    return scene.recognition.detections.get(part__name=name)


def findings(api, scene):
    return api.get(f"/api/v1/reviews/{scene.pk}/").json()["findings"]


def words(api, scene):
    return sorted((each["name"], each["check_result"]) for each in findings(api, scene) if each["check_result"])


def counts(api, scene):
    recognition = api.get(f"/api/v1/scenes/{scene.pk}/").json()["recognition"]
    return tuple(recognition[name] for name in ("passed", "failed", "not_checkable", "unnamed"))


def filtered(api, result):
    return api.get(f"/api/v1/scenes/?check_result={result}").json()["count"]


def test_the_counts_and_filters_follow_a_rejection_and_its_undoing(api, browser, catalogue, sheet):
    def pages():
        return [browser.get(path).text for path in (sheet.get_absolute_url(), f"/catalogues/{catalogue.pk}/scenes/")]

    assert counts(api, sheet) == (2, 1, 0, 0) and all("1 failed" in page for page in pages())
    assert (filtered(api, "fail"), filtered(api, "pass")) == (1, 0)
    event = say(api, "reject", found(sheet, "bracket"))["event"]
    assert counts(api, sheet) == (2, 0, 0, 0) and not any("1 failed" in page for page in pages())
    assert (filtered(api, "fail"), filtered(api, "pass")) == (0, 1)
    news = browser.get(f"/scenes/{sheet.pk}/news/?since=0").text
    assert "2 passed" in news and "1 failed" not in news
    post(api, f"events/{event}/undo")
    assert counts(api, sheet) == (2, 1, 0, 0)


def test_a_relabelled_find_is_no_pass_until_it_is_checked_as_its_new_part(api, browser, sheet, parts, work):
    large = found(sheet, "large")
    event = say(api, "relabel", large, part=parts["small"])["event"]
    assert words(api, sheet) == [("bracket", "fail"), ("small", "not-checkable"), ("small", "pass")]
    assert counts(api, sheet) == (1, 1, 1, 0) and filtered(api, "not-checkable") == 1
    assert "data-checking" in browser.get(sheet.get_absolute_url()).text
    work()
    [named] = [each for each in findings(api, sheet) if each["standing"] == "relabelled"]
    assert named["inspection"]["findings"][0]["kind"] == "wrong-size"
    assert named["millimetres"]["length"] == pytest.approx(25.2, abs=0.1)
    assert counts(api, sheet) == (1, 2, 0, 0)
    news = browser.get(f"/scenes/{sheet.pk}/news/?since={event}").text
    assert "2 failed" in news and "deviation is-fail" in news and "data-checking" not in news
    assert Detection.objects.get(pk=large.pk).check_result == "pass"
    post(api, f"events/{event}/undo")
    assert counts(api, sheet) == (2, 1, 0, 0) and not Check.objects.exists()


def test_a_named_part_that_lay_in_the_trash_during_the_upgrade_is_checked_once_restored(api, sheet, parts, work, owner):
    say(api, "relabel", found(sheet, "large"), part=parts["small"])
    Check.objects.all().delete()
    Recognition.objects.update(checked=None)
    deletion = deleting.delete(sheet, owner)
    checking.count_uncounted()
    work()
    deleting.restore(deletion)
    checking.count_uncounted()
    work()
    assert counts(api, sheet) == (1, 2, 0, 0)


def test_a_check_that_a_later_verdict_overtakes_is_dropped(api, sheet, parts, work):
    for name in ("small", "large"):
        say(api, "relabel", found(sheet, "large"), part=parts[name])
    work()
    assert words(api, sheet) == [("bracket", "fail"), ("large", "pass"), ("small", "pass")]


def test_a_scene_that_falls_back_on_its_former_result_takes_up_the_verdicts_since(api, sheet, parts, work):
    named = say(api, "relabel", found(sheet, "small"), part=parts["large"])["annotation"]
    work()
    assert counts(api, sheet) == (1, 2, 0, 0)
    job = post(api, "recognitions", scene=sheet.pk)["job"]["id"]
    say(api, "relabel", annotation=named, part=parts["small"])
    assert api.post(f"/api/v1/jobs/{job}/cancel/").status_code == 200
    work()
    assert counts(api, sheet) == (2, 1, 0, 0)


def test_a_missed_part_is_checked_as_the_engine_would_have(api, sheet, parts, work):
    diameters = {"bracket": 400, "large": 105}
    engines = {name: found(sheet, name) for name in ("bracket", "large")}
    post(api, "recognitions", scene=sheet.pk, only=[parts["small"]])
    work()
    assert counts(api, sheet)[0] == 1
    for name, detection in engines.items():
        say(api, "add", scene=sheet.pk, part=parts[name], point=detection.centre, diameter=diameters[name])
    work()
    assert counts(api, sheet) == (2, 1, 0, 0)
    for name, detection in engines.items():
        [named] = [each for each in findings(api, sheet) if each["name"] == name]
        assert named["check_result"] == detection.check_result
        assert named["millimetres"]["length"] == pytest.approx(detection.millimetres["length"], abs=0.05)


@pytest.mark.parametrize("pose", [[[4, 0, 700], [0, 4, 20], [0, 0, 1]], [[0.2, 0, 3], [0, 0.2, 3], [0, 0, 1]]])
def test_a_part_placed_where_there_is_none_does_not_pass(api, sheet, parts, work, pose):
    say(api, "add", scene=sheet.pk, part=parts["bracket"], transform=pose)
    work()
    assert Check.objects.get().done and counts(api, sheet)[0] == 2


def test_a_named_part_does_not_pass_under_a_doubted_scale_or_with_the_other_hand(api, sheet, parts, work):
    pose = np.array(found(sheet, "large").transform)
    api.patch(f"/api/v1/parts/{parts['large']}/", {"reversible": False})
    post(api, "recognitions", scene=sheet.pk, only=[parts["small"]])
    work()

    def check_at(pose):
        say(api, "add", scene=sheet.pk, part=parts["large"], transform=pose.tolist())
        work()
        return Check.objects.get().inspection

    x = Part.objects.get(name="large").cover.outline.polygon.centroid.x
    mirrored = check_at(pose @ [[-1, 0, 2 * x], [0, 1, 0], [0, 0, 1]])
    assert (mirrored["result"], mirrored["reasons"]) == ("not-checkable", ["it is the mirror image of this part"])
    Recognition.objects.update(warnings=["the print may be scaled"])
    doubted = check_at(pose)
    assert (doubted["result"], doubted["reasons"]) == ("not-checkable", ["the scene's scale is in doubt"])


def test_a_choice_among_twins_is_checked_under_each_new_scale(api, tolerance, recognised, parts, work):
    scene = recognised(benches.photo([benches.LARGE]))
    scene.refresh_from_db()
    say(api, "relabel", scene.recognition.detections.get(), part=parts["small"])
    work()
    assert words(api, scene) == [("small", "not-checkable")]
    for px_per_mm, word, expected in ((5, "fail", (0, 1, 0, 0)), (5.25, "pass", (1, 0, 0, 0))):
        post(api, "recognitions", scene=scene.pk, px_per_mm=px_per_mm)
        assert words(api, scene) == [("small", "not-checkable")]
        work()
        assert words(api, scene) == [("small", word)] and counts(api, scene) == expected


def test_a_new_part_is_measured_but_cannot_pass_against_its_own_outline(api, tolerance, recognised, work):
    stranger = benches.part("stranger", benches.disc(0, 0, 20) - benches.disc(8, 0, 4) - benches.disc(-9, 5, 3))
    scene = recognised(benches.photo([stranger]), px_per_mm=5)
    assert counts(api, scene) == (0, 0, 0, 1) and filtered(api, "not-checkable") == 1
    post(api, "verdicts/new-part", detection=Detection.objects.get().pk, name="disc")
    work()
    [named] = findings(api, scene)
    assert named["check_result"] == "not-checkable" and named["millimetres"]["length"] == pytest.approx(40, abs=1.5)


def test_a_sign_off_does_the_waiting_checks_and_then_nothing_changes(api, catalogue, team, sheet, parts, work):
    Webhook.objects.create(team=team, url="https://receiver.invalid/", events=["scene.signed_off"])
    say(api, "relabel", found(sheet, "large"), part=parts["small"])
    post(api, f"reviews/{sheet.pk}/sign-off")
    record = api.get(f"/api/v1/scenes/{sheet.pk}/result.json").getvalue()
    assert counts(api, sheet) == (1, 2, 0, 0)
    assert json.loads(Delivery.objects.get().body)["data"]["failed"] == 2
    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 5})
    post(api, "recognitions", scene=sheet.pk, px_per_mm=2)
    work()
    assert api.get(f"/api/v1/scenes/{sheet.pk}/result.json").getvalue() == record


def test_a_scale_that_was_stored_in_part_checks_nothing(api, sheet, parts, work):
    stored = Recognition.objects.get()
    del stored.scale["doubt"]
    stored.save()
    say(api, "relabel", found(sheet, "large"), part=parts["small"])
    work()
    [named] = [each for each in findings(api, sheet) if each["standing"] == "relabelled"]
    assert named["inspection"]["reasons"] == ["recognise the scene again to have it checked"]


def test_every_export_has_the_same_words_and_the_warnings(
    api, browser, catalogue, tolerance, recognised, parts, work, monkeypatch
):
    recognize, warning = recognizing.recognize, "the print may be scaled"
    monkeypatch.setattr(recognizing, "recognize", lambda *a, **k: replace(recognize(*a, **k), warnings=(warning,)))
    scene = recognised(benches.sheet_photo())
    say(api, "relabel", found(scene, "large"), part=parts["small"])
    expected = [("bracket", "fail"), ("small", "not-checkable"), ("small", "pass")]
    table = api.get(f"/api/v1/scenes/{scene.pk}/result.csv").getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert sorted((row["part"], row["check"]) for row in rows) == expected and rows[0]["scene_note"] == warning
    [record] = json.loads(api.get(f"/api/v1/scenes/{scene.pk}/result.json").getvalue())["scenes"]
    assert sorted((each["part"]["name"], each["check"]["result"]) for each in record["objects"]) == expected
    assert record["recognition"]["warnings"] == [warning]
    page = browser.get(scene.get_absolute_url()).text
    assert "The print may be scaled." in page
    assert sorted(re.findall(r'class="deviation is-([\w-]+)"', page)) == [word for _, word in expected]
    sheet = load_workbook(io.BytesIO(api.get(f"/api/v1/scenes/{scene.pk}/result.xlsx").getvalue()))["Objects"]
    heads, *cells = sheet.values
    assert sorted((row[heads.index("part")], row[heads.index("check")]) for row in cells) == expected
    picture = read_image(io.BytesIO(api.get(f"/api/v1/scenes/{scene.pk}/result.jpg").getvalue()))
    for each in record["objects"]:
        x, y = np.round(each["outline"][0]).astype(int).T
        red, green, _ = np.median(picture[y, x], axis=0)
        assert (green > red) == (each["check"]["result"] == "pass") and abs(green - red) > 30
    post(api, "exports", catalogue=catalogue.pk, format="coco")
    work()
    coco = json.loads(zipfile.ZipFile(SceneExport.objects.get().file).read("annotations/instances_default.json"))
    assert sorted(each["attributes"]["check"] for each in coco["annotations"]) == ["fail", "fail", "pass"]
    assert coco["images"][0]["warnings"] == [warning]
