import pytest

from tests import samples
from webrec.catalogue import training
from webrec.jobs.models import Queue


@pytest.fixture
def train_css(work, monkeypatch):
    monkeypatch.setattr(training, "all_names", lambda: [*training.essential_names(), "css"])
    return lambda: work([Queue.SLOW_TRAINING])


def test_a_view_shows_its_scale_space_at_once_and_its_classes_when_trained(train_css, trained, browser):
    page = f"/parts/{trained.catalogue.parts.first().pk}/methods/css/"
    before = browser.get(page)
    assert before.context["stages"][0]["crossings"].size and "Classes and importance appear once" in before.text
    train_css()
    after = browser.get(page, {"level": 5})
    assert after.context["level"] == 5 and "in a group of" in after.text
    published = browser.get(page, {"preset": "paper", "space": "css"}).context
    assert {len(level["segments"]) for level in published["levels"]} <= {4, 6, 8}
    assert browser.get(page, {"level": "999", "view": "x"}).context["level"] == 1

    learnt = browser.get(f"/indexes/{trained.pk}/methods/css/").context
    bits = learnt["classifier"]["outputs"]
    assert [network["inputs"] for network in learnt["networks"]] == [4, bits, 2 * bits, 3 * bits, 4 * bits]
    assert learnt["galleries"] and all(gallery["examples"] for gallery in learnt["galleries"])


def test_a_scene_opens_at_the_group_that_led_to_a_recognition(train_css, scene, browser, work):
    page = f"/scenes/{scene.pk}/methods/css/"
    browser.post(page)
    train_css()
    work()
    shown = browser.get(page).context
    step = shown["steps"][shown["start"]]
    assert step["deciding"] and step["outlines"]
    assert scene.catalogue.part_names[int(step["named"])] in {each.part for each in samples.scene().placements}


def test_a_catalogue_without_inflections_says_so(train_css, upload, train, add_scene, catalogue, browser, work):
    upload({"strip.dxf": samples.dxf([(0, 0), (80, 0), (80, 20), (0, 20)])})
    index, scene = train(), add_scene()
    browser.post(f"/scenes/{scene.pk}/methods/css/")
    train_css()
    work()
    assert "too few inflections" in browser.get(index.get_absolute_url()).text
    assert "cannot find it" in browser.get(f"/parts/{catalogue.parts.get().pk}/methods/css/").text
    assert "nothing to learn" in browser.get(f"/indexes/{index.pk}/methods/css/").text
    assert "No segments to try" in browser.get(f"/scenes/{scene.pk}/methods/css/").text
