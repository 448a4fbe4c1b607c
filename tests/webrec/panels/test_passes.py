"""A scene's method tabs on a photo that is large enough to be searched at a reduced size first."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from tests import samples
from webrec.catalogue import training
from webrec.jobs.models import Queue
from webrec.scenes.models import Explanation

LARGE = replace(BACKLIT, size=(2000, 1500), count=(4, 4), diameter=(220, 600), heaped=0, min_visible=1)


@pytest.fixture
def run(upload, train, add_scene, browser, work, monkeypatch):
    """Runs a method from its tab, and gives that tab's address."""

    def from_the_tab(method):
        monkeypatch.setattr(training, "all_names", lambda: [*training.essential_names(), method])
        upload(samples.model_files())
        train()
        scene = add_scene(samples.png(compose(samples.PARTS, LARGE, np.random.default_rng(3)).pixels))
        browser.post(page := f"/scenes/{scene.pk}/methods/{method}/")
        work(list(Queue))
        return page

    return from_the_tab


def opened_step(context):
    """The detections that the step on show is marked with, and a point of that step in the scene's pixels."""
    if context["method"] == "css":
        step = context["steps"][context["start"]]
        found, point = step["found"], step["segments"][0][len(step["segments"][0]) // 2]
    else:
        search = context["searches"][context["start"]]
        found, point = [search["found"]], np.mean(search["seed"][0], axis=0)
    return found, np.multiply(point, context["pass"].reduction)


@pytest.mark.parametrize("method", ["css", "five-lines"])
def test_a_tab_shows_the_step_behind_each_of_its_methods_detections(run, browser, method):
    page = run(method)
    first = browser.get(page).context
    detections = first["recognition"].identified
    assert [each.reduction for each in first["passes"]] == [2, 1] and first["passes"][0].found
    assert sum(len(each.found) for each in first["passes"]) == len(first["found"]) == len(detections) >= 2
    for number, detection in enumerate(detections, 1):
        found, point = opened_step(browser.get(page, {"found": number}).context)
        assert (detection.part.key, detection.outline) in [(each["model"], each["outline"]) for each in found]
        assert shapely.Polygon(detection.outline[0]).distance(shapely.Point(point)) < 10
    assert "At full size" in browser.get(page, {"pass": 2}).text

    # The released version's traces hold the last pass alone, under the method's name.
    explanation = Explanation.objects.get()
    released = {key: explanation.content[key] for key in ("curves", "hypotheses")}
    released[method] = explanation.content["passes"][0]["steps"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Explanation, "content", released)
        text = browser.get(page).text
    assert f"found {len(detections)} parts" in text and "An earlier version recorded" in text and "data-go" in text


def test_a_tab_names_its_index_and_runs_again_with_the_newest(run, browser, upload, train, work):
    page = run("five-lines")
    earlier = browser.get(page).context["recognition"]
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    newest = train()
    text = browser.get(page).text
    assert ">index 1</a>" in text and "New scenes use index 2" in text
    for runs in (2, 3):
        browser.post(page), browser.post(page)  # a double click
        work(list(Queue))
        assert Explanation.objects.count() == runs
    shown = browser.get(page)
    assert shown.context["recognition"].index == newest and "New scenes use" not in shown.text
    assert shown.context["scene"].recognition.method == "auto" != earlier.method


def test_a_tab_says_what_found_a_part_that_none_of_its_steps_led_to(run, browser, monkeypatch):
    page = run("five-lines")
    trace = Explanation.objects.get().content
    assert {each["method"] for each in trace["found"]} == {"five-lines"}
    others = [
        trace["found"][0] | {"method": each, "hypothesis": -1, "pass": 0} for each in ("faces", "patterns", "size")
    ]
    monkeypatch.setattr(Explanation, "content", trace | {"found": others})
    assert all(each in browser.get(page).text for each in ("by its face", "as a pattern", "by its size"))
