import numpy as np

from recognition.geometry.outlines import Outline
from recognition.synthetic.scoring import outline_distance
from tests import samples
from tests.webrec.review.acts import post, say, statuses
from webrec.catalogue import editing
from webrec.review import posing
from webrec.review.models import Annotation
from webrec.review.standing import findings_in, standing_parts
from webrec.scenes.models import Candidate, Detection, Scene


def distance(one, other):
    return outline_distance(*(Outline(tuple(map(np.array, rings))) for rings in (one, other)))


def another_part(find):
    return find.part.catalogue.parts.exclude(pk=find.part_id).first()


def miss(find):
    Detection.objects.filter(pk=find.pk).delete()


def test_verdicts_change_what_stands_and_never_the_result(api, scene, finds):
    say(api, "accept", finds[0])
    say(api, "reject", finds[1])
    assert statuses(scene) == ["accepted", "rejected", "unreviewed"]
    assert [each.detection for each in standing_parts([scene])[scene.pk]] == [finds[0], finds[2]]
    assert (scene.status, Detection.objects.count()) == ("in-review", 3)


def test_a_missed_part_snaps_to_its_edges(api, scene, finds):
    miss(missed := finds[2])
    say(api, "add", scene=scene.pk, part=missed.part_id, point=np.add(missed.centre, [25, -15]).tolist())
    assert statuses(scene) == ["unreviewed", "unreviewed", "added"]
    assert distance(findings_in(scene)[2].outline, missed.outline) < 0.3


def test_what_places_nothing_is_refused(api, scene, finds):
    add = {"status": 400, "scene": scene.pk, "part": finds[0].part_id}
    assert "No edges there fit" in say(api, "add", **add, point=[1, 1], diameter=30)["detail"]
    assert "outside" in say(api, "add", **add, point=[5000, 1])["detail"]
    for transform in (np.zeros((3, 3)), np.diag([1e300, 1, 1]), np.array([[1, 0, 0], [0, 1, 0], [1, 0, -150]])):
        say(api, "add", **add, transform=transform.tolist())
    assert not Annotation.objects.exists()


def test_a_relabelled_find_takes_the_pose_of_its_new_part(api, scene, finds):
    right, wrong = finds[0].part, another_part(finds[0])
    Detection.objects.filter(pk=finds[0].pk).update(part=wrong)
    say(api, "relabel", finds[0], part=right.pk)
    first = findings_in(scene)[0]
    assert (first.status, first.part, first.score) == ("relabelled", right, None)
    assert distance(first.outline, finds[0].outline) < 0.3


def test_two_people_who_mark_one_missed_part_add_it_once(api, other, scene, finds):
    miss(finds[2])
    for client in (api, other):
        say(client, "add", scene=scene.pk, part=finds[2].part_id, point=finds[2].centre, diameter=230)
    assert statuses(scene)[2:] == ["added"]


def test_a_disagreement_shows_and_the_first_word_holds_until_it_is_settled(api, other, scene, finds):
    first, second = say(api, "accept", finds[0]), say(other, "reject", finds[0])
    assert (statuses(scene)[0], second["disputed"]) == ("accepted!", True)
    assert "disagree" in post(api, f"reviews/{scene.pk}/sign-off", 409)["detail"]

    settling = post(other, f"verdicts/{second['id']}/uphold", overrules=[first["id"]])
    assert statuses(scene)[0] == "rejected"
    post(other, f"events/{settling['event']}/undo")
    assert statuses(scene)[0] == "accepted!"


def test_settling_overrules_only_the_verdicts_that_were_seen(api, other, scene, finds):
    mine, seen = say(api, "accept", finds[0]), say(other, "reject", finds[0])
    say(other, "reject", finds[0])
    post(api, f"verdicts/{mine['id']}/uphold", overrules=[seen["id"]])
    assert statuses(scene)[0].endswith("!")


def test_undo_goes_back_step_by_step_and_only_for_its_author(api, other, scene, finds):
    accepted, rejected = say(api, "accept", finds[0]), say(api, "reject", finds[0])
    post(other, f"events/{rejected['event']}/undo", 400)
    for verdict, status in ((rejected, "accepted"), (accepted, "unreviewed")):
        post(api, f"events/{verdict['event']}/undo")
        assert statuses(scene)[0] == status
    post(api, f"events/{accepted['event']}/undo", 409)


def test_corrections_outlive_a_new_recognition(api, scene, finds, work):
    miss(finds[2])
    say(api, "reject", finds[0])
    say(api, "add", scene=scene.pk, part=finds[2].part_id, transform=finds[2].transform)
    post(api, "recognitions", scene=scene.pk)
    work()
    assert statuses(scene) == ["rejected", "unreviewed", "accepted"]
    assert "recognised again" in say(api, "accept", finds[1], status=409)["detail"]


def test_a_merged_part_stands_as_the_one_that_was_kept(api, scene, finds):
    say(api, "accept", finds[0])
    editing.merge(kept := another_part(finds[0]), [finds[0].part])
    assert (findings_in(scene)[0].part, statuses(scene)[0]) == (kept, "accepted")


def test_a_bulk_verdict_is_all_or_nothing(api, scene, finds, second):
    post(api, f"reviews/{second.pk}/sign-off")
    post(api, "verdicts/bulk", 409, decision="reject", detections=list(Detection.objects.values_list("pk", flat=True)))
    assert statuses(scene) == ["unreviewed"] * 3
    assert len(post(api, "verdicts/bulk", decision="reject", detections=[finds[0].pk, finds[2].pk])) == 2
    assert statuses(scene) == ["rejected", "unreviewed", "rejected"]


def test_the_parts_of_many_scenes_take_four_queries(api, finds, second, django_assert_num_queries):
    say(api, "accept", finds[0])
    scenes = list(Scene.objects.all())
    with django_assert_num_queries(4):
        named = [(each.part.name, each.candidates) for found in standing_parts(scenes).values() for each in found]
    assert len(named) == 6


def test_an_unknown_object_becomes_a_part_that_is_then_found(api, other, upload, train, add_scene, work):
    stranger = samples.scene().placements[0].part
    upload({name: file for name, file in samples.model_files().items() if name != f"{stranger}.png"})
    train()
    scene = add_scene()
    work()
    unknown = Detection.objects.filter(kind="unknown").first()
    post(other, "verdicts/new-part", 403, detection=unknown.pk, name="newcomer")
    post(api, "verdicts/new-part", detection=unknown.pk, name="newcomer")
    assert "relabelled" in statuses(scene)
    train()
    post(api, "recognitions", scene=scene.pk)
    work()
    assert "accepted" in statuses(scene)
    assert not scene.recognition.unknown


def test_undoing_a_new_part_takes_it_out_of_the_catalogue_unless_it_is_in_use(api, other, scene, finds):
    Detection.objects.filter(pk=finds[0].pk).update(kind="unknown", part=None, revision=None, score=None)
    newcomers = scene.catalogue.parts.live().filter(name="newcomer")
    made = post(api, "verdicts/new-part", detection=finds[0].pk, name="newcomer")
    assert post(api, f"events/{made['event']}/undo")["summary"].endswith("archived the part")
    assert (statuses(scene)[0], newcomers.count()) == ("unreviewed", 0)

    made = post(api, "verdicts/new-part", detection=finds[0].pk, name="newcomer")
    say(other, "accept", annotation=made["annotation"])
    assert "the part stays" in post(api, f"events/{made['event']}/undo")["summary"]
    assert (statuses(scene)[0], newcomers.count()) == ("relabelled", 1)


def test_two_people_who_name_one_missed_object_differently_disagree(api, other, scene, finds, monkeypatch):
    miss(finds[2])
    say(api, "add", scene=scene.pk, part=finds[2].part_id, transform=finds[2].transform)
    shifted = np.array([[1, 0, 6], [0, 1, 6], [0, 0, 1]]) @ finds[2].transform
    monkeypatch.setattr(posing, "at_point", lambda *_: posing.Pose(finds[2].revision, shifted.tolist()))
    say(other, "add", scene=scene.pk, part=another_part(finds[2]).pk, point=finds[2].centre)
    assert statuses(scene)[2:] == ["added!"]


def test_an_undecided_find_must_be_decided_before_the_sign_off(api, scene, finds):
    for part in (finds[0].part, another_part(finds[0])):
        Candidate.objects.create(detection=finds[0], role="possible", part=part, score=0.5)
    assert "say which" in post(api, f"reviews/{scene.pk}/sign-off", 409)["detail"]
    say(api, "accept", finds[0])
    post(api, f"reviews/{scene.pk}/sign-off")
