"""No file stores a number that is not finite or absurd, and those that version 0.1.0 stored are cleared."""

import json
import math
from importlib import import_module

import pytest
from django.apps import apps

from tests import samples
from webrec.catalogue.models import Part, Revision
from webrec.storage.storing import Drafts, read_json

SVG = '<svg xmlns="http://www.w3.org/2000/svg" {}><path d="M0,0H80V20H25V60H0Z"/>{}</svg>'
DXF = samples.dxf(samples.BRACKET, holes=[(10, 10, 4.125)])


def assert_everything_answers(api, browser, upload):
    files = [f"files/{source.pk}/preview/" for source in upload.files.exclude(sketch="")]
    for path in ["parts/", "views/", "files/", "uploads/", "catalogues/", *files]:
        assert api.get(f"/api/v1/{path}").status_code == 200
    for row in [upload, upload.catalogue, *upload.files.all(), *Part.objects.all()]:
        assert "inf " not in browser.get(row.get_absolute_url()).text


def test_no_drawing_stores_one(api, browser, upload):
    sizes = ["1e999mm", "1e300in", "1e30mm", "1e-300mm", "nanmm", "-5mm"]
    boxes = ["0 0 1e999 1e999", "0 0 1e-320 1e-320", "0 0 -80 -60", "nan nan nan nan", "1e999 0 80 60"]
    shapes = ['<circle r="1e999"/>', '<text x="1e999">a</text>', '<path d="M0,0H9V9Z" transform="scale(1e300)"/>']
    drawings = [SVG.format(f'width="{size}" height="{size}" viewBox="0 0 80 60"', "") for size in sizes]
    drawings += [SVG.format(f'width="80mm" height="60mm" viewBox="{box}"', "") for box in boxes]
    drawings += [SVG.format("", shape) for shape in shapes]
    files = {f"{number}.svg": drawing.encode() for number, drawing in enumerate(drawings)}
    files |= {f"r{number}.dxf": DXF.replace(b"4.125", each) for number, each in enumerate([b"1e999", b"nan", b"1e200"])}
    done = upload(files)
    assert_everything_answers(api, browser, done)
    assert {(each.mm_per_unit, each.length) for each in Revision.objects.all()} == {
        (None, 80),
        (1, 80),
        (25.4 / 96, 80),
    }
    assert "no real size" in done.files.get(path="0.svg").warning
    assert [each.job.error for each in done.files.all() if "unexpected" in each.job.error] == []


@pytest.mark.parametrize(("unit", "far", "parts"), [(math.inf, 80, 1), (math.nan, 80, 1), (1, 1e200, 0)])
def test_no_export_stores_one(api, browser, upload, unit, far, parts):
    outline = {"rings": [[[0, 0], [far, 0], [0, far]]], "y_up": False, "mm_per_unit": unit}
    view = {"outline": outline, "file": None, "count": 1, "unit": "", "made_for": 1}
    view |= {"drawn": True, "removed": False, "dismissed": False}
    part = {"id": 1, "name": "a", "number": "", "details": {}, "reversible": True, "tags": [], "archived": False}
    part |= {"merged_into": None, "views": [view], "tolerance": math.nan}
    head = {"version": 1, "description": "", "files": {}}
    done = upload(
        {"a.zip": samples.zipped({"webrec-catalogue.json": json.dumps(head), "parts/1.json": json.dumps(part)})}
    )
    assert list(Part.objects.values_list("cover__mm_per_unit", "tolerance")) == [(None, None)] * parts
    assert_everything_answers(api, browser, done)


def test_a_team_that_has_stored_one_gets_its_pages_back(api, browser, upload):
    done = upload({"bad.dxf": DXF, "good.dxf": DXF})
    source = done.files.get(path="bad.dxf")
    Revision.objects.filter(pk=source.views.get().revision_id).update(mm_per_unit=math.inf, size_warning="inf m")
    Part.objects.update(tolerance=math.nan)
    sketch = read_json(source.sketch)
    sketch["shapes"][0]["size_mm"] = [math.inf, math.inf]
    with Drafts() as drafts:
        done.files.filter(pk=source.pk).update(sketch=drafts.store_json("previews", sketch))
    import_module("webrec.catalogue.migrations.0005_repair_stored_values").clear_absurd_numbers(apps, None)
    assert_everything_answers(api, browser, done)
    assert dict(Part.objects.values_list("name", "cover__mm_per_unit")) == {"bad": None, "good": 1}
