import csv
import io
import json
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pytest
import shapely
from django.db.models import F
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from recognition.geometry.transforms import project
from tests import samples
from tests.webrec.conftest import member
from webrec.catalogue.models import Revision
from webrec.exports import exporting
from webrec.exports.models import SceneExport
from webrec.review import judging
from webrec.review.models import Annotation
from webrec.scenes.models import Candidate, Detection
from webrec.teams.models import Role

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore:__array__ implementation")]

PLACED = samples.scene().placements


@pytest.fixture
def export(api, catalogue, work):
    def run(format, **filters):
        made = api.post("/api/v1/exports/", {"catalogue": catalogue.pk, "format": format, "filters": filters}, "json")
        work()
        outcome = api.get(f"/api/v1/exports/{made.json()['id']}/").json()
        assert outcome["job"]["state"] == "done", outcome
        return io.BytesIO(api.get(f"/api/v1/exports/{outcome['id']}/file/").getvalue())

    return run


def csv_rows(content, **dialect):
    return list(csv.DictReader(io.TextIOWrapper(content, "utf-8-sig", newline=""), **dialect))


def saved(pixels, kind, **options):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def test_tables_follow_corrections_and_carry_millimetres_and_checks(export, scene, add_scene):
    kept, rejected, relabelled = scene.recognition.identified
    check = {"result": "fail", "findings": [{"kind": "missing-hole", "size_mm": 4}], "reasons": []}
    Detection.objects.update(millimetres={"centre": [1, 2], "length": 80.1, "width": 20}, inspection=check)
    other = scene.catalogue.parts.exclude(pk=relabelled.part_id).first()
    for detection, state, part in [(rejected, "absent", rejected.part), (relabelled, "present", other)]:
        place = {"recognition": scene.recognition, "outline": detection.outline, "centre": detection.centre}
        Annotation.objects.create(scene=scene, detection=detection, state=state, part=part, **place)
    add_scene(b"no image", "broken.png")
    rows = csv_rows(export("csv"))
    assert [[row[name] for name in ("kind", "part", "review", "length_mm", "check_findings")] for row in rows] == [
        ["named", kept.part.name, "unreviewed", "80.1", "missing-hole 4.00 mm"],
        ["named", other.name, "relabelled", "", ""],
        ["no result", "", "", "", ""],
    ]
    assert "not an image" in rows[2]["scene_note"]
    totals = list(openpyxl.load_workbook(export("xlsx", id=scene.pk))["Totals"].values)[1:]
    assert (sum(row[2] for row in totals), sum(row[3] for row in totals)) == (2, 1)


def test_a_disputed_rejection_is_in_every_format_and_counts_in_none(export, api, team, scene):
    find, teammate = scene.recognition.identified[0], member("teammate", team, Role.REVIEWER)
    api.post("/api/v1/verdicts/", {"action": "reject", "detection": find.pk})
    undisputed = zipfile.ZipFile(export("overlays")).read("table.jpg")
    judging.judge(scene, teammate, [find], judging.Action.ACCEPT)
    row, found = csv_rows(export("csv"))[0], json.load(export("json"))["scenes"][0]["objects"][0]
    assert (row["part"], row["review"], row["disputed"]) == (find.part.name, "rejected", "True")
    assert (found["review"], found["disputed"]) == ("rejected", True)
    totals = list(openpyxl.load_workbook(export("xlsx"))["Totals"].values)[1:]
    assert [sum(row[column] for row in totals) for column in (2, 3, 4)] == [2, 0, 1]
    [first, *_] = json.loads(zipfile.ZipFile(export("coco")).read("annotations/instances_default.json"))["annotations"]
    assert (first["category_id"], first["attributes"]["disputed"]) == (0, True)
    assert zipfile.ZipFile(export("overlays")).read("table.jpg") != undisputed


def test_an_undecided_part_is_not_given_as_certain(export, scene):
    detection = scene.recognition.identified[0]
    parts = list(scene.catalogue.parts.all()[:2])
    Candidate.objects.bulk_create(
        Candidate(detection=detection, role="possible", part=each, score=0.5) for each in parts
    )
    row = csv_rows(export("csv"))[0]
    assert (row["kind"], row["part"], row["candidates"]) == ("undecided", "", f"{parts[0]} | {parts[1]}")
    coco = json.loads(zipfile.ZipFile(export("coco")).read("annotations/instances_default.json"))
    assert coco["annotations"][0]["category_id"] == 0


def test_no_name_becomes_a_formula(api, scene):
    for name in ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", 'a;"=1', "a\n=1", "#N/A", "Träger 007"]:
        scene.catalogue.parts.update(name=name, number="00417")
        text = api.get(f"/api/v1/scenes/{scene.pk}/result.csv", HTTP_ACCEPT="text/csv").getvalue().decode("utf-8-sig")
        for separator in ",;\t":
            cells = [cell.strip() for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
            assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))], (name, separator)
        sheet = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/scenes/{scene.pk}/result.xlsx").getvalue())).active
        assert (sheet["D2"].value, sheet["D2"].data_type, sheet["E2"].value) == (name, "s", "00417")
        assert sheet["G2"].data_type == "n"
    assert "Träger 007" in text
    scene.catalogue.parts.update(name="a\x07b")
    assert api.get(f"/api/v1/scenes/{scene.pk}/result.xlsx").status_code == 200


def test_a_transform_in_the_json_lays_its_drawing_on_the_part(export, scene):
    [exported] = json.load(export("json"))["scenes"]
    assert len(exported["objects"]) == len(PLACED)
    for found in exported["objects"]:
        drawing = Revision.objects.get(pk=found["revision"]).outline.rings[0]
        laid = shapely.LinearRing(project(np.array(found["transform"]), drawing))
        truths = [each.outline.polygon.exterior for each in PLACED if each.part == found["part"]["name"]]
        assert min(laid.hausdorff_distance(truth) for truth in truths) < 2


def test_an_overlay_draws_on_the_outlines_and_leaves_the_ground(browser, export, scene):
    archive = zipfile.ZipFile(export("overlays"))
    assert archive.read("table.jpg") == browser.get(f"/scenes/{scene.pk}/result.jpg").getvalue()
    colourful = np.ptp(np.asarray(Image.open(archive.open("table.jpg"))), axis=2) > 30
    x, y = np.concatenate([each.outline.rings[0] for each in PLACED]).round().astype(int).T
    assert colourful[y, x].mean() > 0.8 > 0.1 > colourful.mean()


@pytest.fixture
def coco(export, trained, add_scene, work, tmp_path):
    pixels, exif = samples.scene().pixels, Image.Exif()
    exif.get_ifd(0x8825)[2] = (52.0, 30.0, 0.0)
    add_scene(saved(pixels, "JPEG", exif=exif, quality=95), "Träger 1.JPG")
    add_scene(saved(pixels, "TIFF"), "scan.tif")
    exif[0x0112] = 6
    add_scene(saved(np.rot90(pixels), "JPEG", exif=exif, quality=95), "träger 1.jpg")
    add_scene(b"no image", "broken.png")
    work()
    zipfile.ZipFile(export("coco")).extractall(tmp_path)
    return COCO(tmp_path / "annotations/instances_default.json")


def test_coco_has_upright_images_under_their_names_without_metadata(coco, tmp_path):
    images = list(coco.imgs.values())
    assert [each["file_name"] for each in images] == [
        "Träger 1.JPG",
        "scan.tif",
        f"scene-{images[2]['id']}/träger 1.jpg",
    ]
    for each in images:
        with Image.open(tmp_path / "images" / each["file_name"]) as image:
            assert image.size == (each["width"], each["height"])
            assert np.abs(np.asarray(image, float) - samples.scene().pixels).mean() < 3
            assert not {0x0112, 0x8825} & set(image.getexif())


def test_pycocotools_gets_each_parts_mask_with_its_holes(coco):
    y, x = np.mgrid[:700, :900]
    truths = [(each.part, shapely.contains_xy(each.outline.polygon, x, y)) for each in PLACED]
    assert any(each.outline.polygon.interiors for each in PLACED)
    assert len(coco.anns) == 3 * len(PLACED)
    for annotation in coco.anns.values():
        mask, name = coco.annToMask(annotation) > 0, coco.cats[annotation["category_id"]]["name"]
        assert max((mask & truth).sum() / (mask | truth).sum() for part, truth in truths if part == name) > 0.99
        assert mask.sum() == pytest.approx(annotation["area"], rel=0.005)
    evaluation = COCOeval(coco, coco.loadRes([dict(each) for each in coco.anns.values()]), "segm")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


def test_a_viewer_exports_what_the_list_shows_and_the_file_goes_after_a_week(client, viewer, scene, add_scene, work):
    add_scene(name="other.png")
    client.force_login(viewer)
    page = client.post(f"/catalogues/{scene.catalogue_id}/scene-exports/?q=table&status=", {"format": "csv"}).url
    work()
    assert "1 scene," in client.get(page).text
    assert {row["scene"] for row in csv_rows(io.BytesIO(client.get(f"{page}download/").getvalue()))} == {"table.png"}
    SceneExport.objects.update(created_at=F("created_at") - timedelta(days=8))
    exporting.forget_old()
    assert client.get(page).status_code == 404


def test_a_mistyped_filter_exports_nothing_rather_than_everything(api, scene):
    for filters, cause in [({"bach": 1}, "no filter named"), ({"status": "done"}, "status"), ({"q": "x"}, "No scene")]:
        form = {"catalogue": scene.catalogue_id, "format": "csv", "filters": filters}
        assert cause in api.post("/api/v1/exports/", form, "json").json()["detail"]


def test_the_engines_own_millimetres_reach_the_table(export, catalogue, upload, add_scene, work):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    photo = Image.new("L", (700, 600), 235)
    ImageDraw.Draw(photo).polygon([(100 + 5 * x, 450 - 5 * y) for x, y in samples.BRACKET], 30)
    type(catalogue).objects.update(tolerance=1)
    add_scene(saved(np.asarray(photo), "PNG"), px_per_mm=5)
    work()
    [row] = csv_rows(export("csv"))
    assert (float(row["length_mm"]), row["check"]) == (pytest.approx(80, abs=0.5), "pass")
