import html
import re

import pytest

from tests import samples
from tests.webrec.review.acts import post, say
from webrec.catalogue import editing
from webrec.evaluation import running, starting
from webrec.evaluation.models import Evaluation
from webrec.scenes.models import Recognition


@pytest.fixture
def evaluate(api, catalogue, work):
    def start_and_finish(**fields):
        made = post(api, "evaluations", catalogue=catalogue.pk, **fields)
        work()
        done = api.get(f"/api/v1/evaluations/{made['id']}/").json()
        assert done["job"]["state"] == "done", done["job"]["error"]
        return done

    return start_and_finish


def listed(api, evaluation, what, **query):
    return api.get(f"/api/v1/evaluations/{evaluation['id']}/{what}/", query).json()["results"]


def test_the_engine_is_held_to_what_people_signed_off(api, browser, scene, evaluate):
    assert "no signed-off scenes" in post(api, "evaluations", 400, catalogue=scene.catalogue_id)["detail"]
    first, second, _ = scene.recognition.detections.all()
    say(api, "reject", first)
    shifted = [[1, 0, 2000], [0, 1, 0], [0, 0, 1]]
    say(api, "add", scene=scene.pk, part=second.part_id, transform=shifted)
    post(api, f"reviews/{scene.pk}/sign-off")

    done = evaluate()
    total = done["run"]["total"]
    assert (total["right"], total["missed"], total["false"], total["recall"]) == (2, 1, 1, 2 / 3)
    faults = {(cell["truth"], cell["found"]) for cell in listed(api, done, "confusion")[:2]}
    assert faults == {(None, first.part_id), (second.part_id, None)}
    assert Recognition.objects.count() == 1

    cells = re.findall(r'shade-\d" href="(.*?)">(\d+)', browser.get(done["page"]).text)
    assert sum(int(count) for _, count in cells) == 4
    for link, count in cells:
        crops = re.findall(r'<img src="(/cases/.*?)"', browser.get(html.unescape(link)).text)
        assert len(crops) == int(count)
        assert browser.get(crops[0])["Content-Type"] == "image/jpeg"


def test_a_comparison_shows_what_an_index_broke_and_it_can_be_rolled_back(api, scene, train, evaluate, add_scene):
    catalogue, good, lost = scene.catalogue, scene.recognition.index, scene.recognition.detections.first().part
    copies = scene.recognition.detections.filter(part=lost).count()
    post(api, f"reviews/{scene.pk}/sign-off")
    editing.archive(catalogue, catalogue.parts.filter(pk=lost.pk))
    bad = train()
    assert evaluate()["run"]["total"]["missed"] == 0  # an archived part is not asked for
    editing.restore(catalogue, catalogue.parts.all())

    post(api, "evaluations", 400, catalogue=catalogue.pk, baseline_index=bad.pk)
    done = evaluate(baseline_index=good.pk)
    assert (done["run"]["new_faults"], done["baseline"]["new_faults"]) == (copies, 0)
    hardest = listed(api, done, "parts")[0]
    assert (hardest["part"], hardest["score"]["recall"], hardest["baseline"]["recall"]) == (lost.pk, 0, 1)
    assert [case["truth"] for case in listed(api, done, "cases", outcome="new")] == [lost.pk] * copies

    post(api, f"indexes/{good.pk}/activate", 200)
    assert add_scene(samples.png(samples.scene().pixels[::-1])).recognition.index == good


def test_an_index_that_is_not_ready_cannot_be_put_to_use(api, trained):
    pending = post(api, "indexes", catalogue=trained.catalogue_id)
    assert "not ready" in post(api, f"indexes/{pending['id']}/activate", 400)["detail"]


def test_a_self_test_in_many_turns_puts_twins_first(api, browser, upload, evaluate, monkeypatch):
    monkeypatch.setattr(running, "TURN_SECONDS", 0)
    monkeypatch.setattr(starting, "ROUNDS", {})
    name, picture = next(iter(samples.model_files().items()))
    upload(
        {name: picture, "a.dxf": samples.dxf(samples.BRACKET), "b.dxf": samples.dxf(samples.moved(samples.BRACKET, 9))}
    )

    done = evaluate(material="light-table")
    assert (done["done"], Evaluation.objects.get().job.attempt) == (3, 3)
    parts = listed(api, done, "parts")
    assert [(each["name"] in "ab", each["score"]["undecided"] > 0) for each in parts] == [(True, True)] * 2 + [
        (False,) * 2
    ]
    assert parts[2]["score"]["recall"] == 1
    assert browser.get(listed(api, done, "cases", outcome="undecided")[0]["crop"]).status_code == 200
