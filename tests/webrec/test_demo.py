import pytest

from webrec.catalogue.models import Catalogue
from webrec.demo import material
from webrec.demo.material import SCENES
from webrec.demo.tasks import add_demo
from webrec.live.showing import Standing
from webrec.orders import counts

pytestmark = pytest.mark.django_db


def test_the_demo_is_added_once_and_shows_what_it_is_meant_to(team, work, browser, monkeypatch):
    monkeypatch.setattr(material, "CLIP", "demo-clip.mp4")  # WebM takes ten times as long to encode
    for _ in range(2):
        add_demo(team)
        work()
    catalogue = Catalogue.objects.get()
    found = {scene.name: scene.recognition for scene in catalogue.scenes.all()}
    assert all(found[name].found == len(parts.split()) for name, (_, parts) in SCENES.items())
    assert [each.kind for each in found["twins.jpg"].detections.all()] == ["undecided"]
    assert len(found["stranger.jpg"].unknown) == 1
    assert "workbench.jpg" in browser.get("/").text
    totals = counts.current(catalogue.orders.get()).totals
    assert totals == {"ordered": 15, "present": 9, "missing": 6, "surplus": 1, "unknown": 0}
    assert Standing(catalogue.tallies.get()).count.totals == totals
    assert "Play demo-clip" in browser.get(f"/catalogues/{catalogue.pk}/tallies/").text
    on_sheet = {each.part.name: each for each in found["sheet.jpg"].detections.all()}
    checks = {name: each.check_result for name, each in on_sheet.items() if each.kind == "named"}
    assert checks == {"bracket": "pass", "plate": "fail", "spacer-small": "", "spacer-large": ""}
    assert on_sheet["bracket"].millimetres["length"] == pytest.approx(on_sheet["bracket"].revision.size_mm[0], abs=0.2)
