import csv
import io
import json

import numpy as np
import pytest
import shapely

from recognition.geometry.transforms import project
from tests import samples
from tests.webrec.review.acts import post, say
from webrec.catalogue.models import Catalogue, Export, View
from webrec.catalogue.status import status_of
from webrec.orders.sightings import _caveat


def result_of(api, scene):
    return api.get(f"/api/v1/scenes/{scene.pk}/").json()["recognition"]


def points_of(catalogue):
    return View.objects.get(part__catalogue=catalogue).revision.named_points


def test_a_request_narrows_the_search_and_the_scene_says_so(api, browser, scene, add_scene, work):
    wanted = result_of(api, scene)["detections"][1]
    (x, y), angle = wanted["centre"], wanted["angle"]
    scope = {"region": [x - 60, y - 60, x + 60, y + 60], "angles": [angle - 5, angle + 5], "max_finds": 1}
    narrowed = add_scene(**scope)
    work()
    [found] = result_of(api, narrowed)["detections"]
    assert found["part"] == wanted["part"] and found["centre"] == pytest.approx([x, y], abs=0.3)
    assert shapely.Polygon(found["outline"][0], found["outline"][1:]).contains(shapely.Point(found["points"]["pick"]))
    browser.post(f"/scenes/{narrowed.pk}/scale/", {"source": "px_per_mm", "px_per_mm": 2})
    work()
    assert result_of(api, narrowed)["scope"] == scope and result_of(api, narrowed)["scale"]
    narrowed.refresh_from_db()
    note = "search was only in a region, from"
    assert note in browser.get(narrowed.get_absolute_url()).text and note in _caveat(narrowed, [])
    assert note in api.get(f"/api/v1/scenes/{narrowed.pk}/result.csv").getvalue().decode()


def test_a_bad_scope_is_refused_at_once(api, scene):
    for given in [{"region": [9, 9, 0, 0]}, {"region": [1]}, {"angles": [5, 5]}, {"max_finds": 0}]:
        assert next(iter(given)) in json.dumps(post(api, "recognitions", 400, scene=scene.pk, **given))


def test_points_are_reported_after_training_in_results_and_exports(api, browser, scene, train, work):
    view = View.objects.get(part=result_of(api, scene)["detections"][0]["part"])
    assert post(api, f"views/{view.pk}/points", 200, points={"Bohrung ä": [30, 40]})["outline"]["points"]
    assert status_of(scene.catalogue).change_count == 1
    train()
    post(api, "recognitions", scene=scene.pk, px_per_mm=2)
    work()
    found = next(each for each in result_of(api, scene)["detections"] if each["part"] == view.part_id)
    place = project(found["transform"], (30, 40))
    assert found["points"]["Bohrung ä"] == pytest.approx(place, abs=0.01)
    assert found["millimetres"]["points"]["Bohrung ä"] == pytest.approx(place / 2, abs=0.2)
    rows = csv.DictReader(io.StringIO(api.get(f"/api/v1/scenes/{scene.pk}/result.csv").getvalue().decode()))
    row = next(row for row in rows if row["points_px"])
    assert json.loads(row["points_mm"]) == {"Bohrung ä": found["millimetres"]["points"]["Bohrung ä"]}
    assert [float(row["pick_x_px"]), float(row["pick_y_px"])] == found["points"]["pick"]


def test_a_part_that_a_person_adds_has_its_points(api, scene):
    part = scene.catalogue.parts.first()
    say(api, "add", scene=scene.pk, part=part.pk, transform=[[1, 0, 5], [0, 1, 7], [0, 0, 1]])
    [added] = [each for each in api.get(f"/api/v1/reviews/{scene.pk}/").json()["findings"] if not each["detection"]]
    assert added["points"]["pick"] == pytest.approx(np.add(part.cover.all_points["pick"], (5, 7)), abs=0.01)


@pytest.mark.parametrize("points", [{"<b>": [0, 0]}, {"a": [0]}, {"a": [1e6, 0]}, [[0, 0]]])
def test_bad_points_are_refused(api, upload, points):
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    assert "point" in json.dumps(post(api, f"views/{View.objects.get().pk}/points", 400, points=points))


def test_points_stay_until_the_files_option_changes_and_travel_in_an_export(api, upload, catalogue, team, work):
    files = {"bracket.dxf": samples.dxf(samples.BRACKET), "webrec.json": b'{"points": {"datum": [0, 0]}}'}
    source = upload(files).files.get(path="bracket.dxf")
    assert points_of(catalogue) == {"datum": [0, 0]}
    post(api, f"views/{View.objects.get().pk}/points", 200, points={"pick": [9, 9]})
    for options, points in [({"unit": "cm"}, {"pick": [9, 9]}), ({"points": {"tip": [80, 5]}}, {"tip": [80, 5]})]:
        assert api.patch(f"/api/v1/files/{source.pk}/", {"options": options}, format="json").status_code == 200
        work()
        assert points_of(catalogue) == points
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    work()
    upload({"all.zip": Export.objects.get().file.read()}, into=(other := Catalogue.objects.create(team=team, name="B")))
    assert points_of(other) == {"tip": [80, 5]}
