"""Two people who do not see each other's step: one after the other either way round, and in two threads."""

import numpy as np
import pytest

from tests.webrec.pages import at_once, open_form
from tests.webrec.review.acts import say, statuses
from webrec.review import posing
from webrec.review.standing import findings_in
from webrec.scenes.models import Detection

AT_ONCE = pytest.param("at once", marks=[pytest.mark.at_once, pytest.mark.django_db(transaction=True)])


@pytest.fixture(params=["in order", "reversed", AT_ONCE])
def both(request):
    def one_by_one(*acts):
        step = -1 if request.param == "reversed" else 1
        return [act() for act in acts[::step]][::step]

    return at_once if request.param == "at once" else one_by_one


def test_each_of_two_relabellings_names_what_its_author_saw(both, api, other, scene, finds):
    right, wrong = finds[0].part, scene.catalogue.parts.exclude(pk=finds[0].part_id).first()
    Detection.objects.filter(pk=finds[0].pk).update(part=wrong)
    both(*(lambda client=client: say(client, "relabel", finds[0], part=right.pk) for client in (api, other)))
    assert [each.summary for each in scene.events.all()] == [f"relabelled {wrong} as {right}"] * 2
    assert statuses(scene)[0] == "relabelled"


def test_two_marks_of_one_hidden_part_make_one_however_their_poses_differ(both, api, other, scene, finds, monkeypatch):
    def mark(client, diameter):
        return lambda: say(client, "add", scene=scene.pk, part=hidden.part_id, point=hidden.centre, diameter=diameter)

    def guess(scene, part, point, diameter, others):
        """As where so little shows that the size is open."""
        (x, y), size = point, diameter / 200
        about_the_point = np.array([[size, 0, x - size * x], [0, size, y - size * y], [0, 0, 1]])
        return posing.Pose(hidden.revision, (about_the_point @ hidden.transform).tolist())

    Detection.objects.filter(pk=(hidden := finds[2]).pk).delete()
    monkeypatch.setattr(posing, "at_point", guess)
    both(mark(api, 200), mark(other, 100))
    assert statuses(scene)[2:] == ["added"]
    mark(other, 50)()  # who has agreed to the first, and so means another
    assert statuses(scene)[2:] == ["added", "added"]


def test_a_rejection_and_a_sign_off_never_both_succeed(both, api, other, scene, finds):
    rejection, sign_off = both(
        lambda: api.post("/api/v1/verdicts/", {"action": "reject", "detection": finds[0].pk}).status_code,
        lambda: other.post(f"/api/v1/reviews/{scene.pk}/sign-off/", {"seen": 0}).status_code,
    )
    outcome = rejection, sign_off, statuses(scene)[0], scene.status
    assert outcome in [(201, 409, "rejected", "in-review"), (409, 201, "accepted", "signed-off")]


def test_a_sign_off_and_a_new_recognition_never_mix(both, api, other, scene, finds, work):
    both(
        lambda: api.post("/api/v1/recognitions/", {"scene": scene.pk}),
        lambda: other.post(f"/api/v1/reviews/{scene.pk}/sign-off/"),
    )
    work()
    scene.refresh_from_db()
    shows_the_first = [each.detection for each in findings_in(scene)] == finds
    assert (scene.status, shows_the_first) in [("signed-off", True), ("new", False)]


def test_a_tick_in_the_grid_is_saved_or_kept_when_a_colleague_signs_off(both, browser, other, scene, finds):
    send = open_form(browser, path := f"/catalogues/{scene.catalogue_id}/review/crops/", "shown")
    both(
        lambda: send(actions="reject accept", detections=finds[0].pk),
        lambda: other.post(f"/api/v1/reviews/{scene.pk}/sign-off/"),
    )
    assert (statuses(scene)[0], "Not saved" in browser.get(path).text) in [("rejected", False), ("accepted", True)]
