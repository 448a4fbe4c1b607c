from tests.webrec.review.acts import post, say, statuses
from webrec.review import queueing
from webrec.review.models import Comment
from webrec.scenes.models import Scene
from webrec.trash.models import Deletion


def test_a_sign_off_accepts_the_rest_and_closes_the_scene(api, other, scene, finds):
    say(api, "reject", finds[1])
    post(api, f"reviews/{scene.pk}/sign-off")
    assert (statuses(scene), scene.status) == (["accepted", "rejected", "accepted"], "signed-off")
    assert "reopen" in say(other, "reject", finds[0], status=409)["detail"]
    post(other, f"reviews/{scene.pk}/reopen")
    events = api.get("/api/v1/events/", {"scene": scene.pk}).json()["results"]
    done = [(each["actor_name"], each["kind"]) for each in reversed(events)]
    assert done == [("owner", "judged"), ("owner", "signed-off"), ("teammate", "reopened")]


def test_undoing_a_sign_off_takes_back_what_it_accepted(api, scene, finds):
    say(api, "reject", finds[1])
    post(api, f"events/{post(api, f'reviews/{scene.pk}/sign-off')['id']}/undo")
    assert (statuses(scene), scene.status) == (["unreviewed", "rejected", "unreviewed"], "in-review")


def test_nobody_signs_off_what_they_have_not_seen(api, other, scene, finds):
    seen = api.get(f"/api/v1/reviews/{scene.pk}/").json()["last_event"]
    say(other, "reject", finds[0])
    assert "teammate rejected" in post(api, f"reviews/{scene.pk}/sign-off", 409, seen=seen)["detail"]
    post(api, f"reviews/{scene.pk}/sign-off", 409, recognition=scene.recognition_id + 1)


def test_a_later_recognition_adds_nothing_to_a_signed_off_scene(api, scene, finds, work):
    finds[2].delete()
    post(api, f"reviews/{scene.pk}/sign-off")
    post(api, "recognitions", scene=scene.pk)
    work()
    assert statuses(scene) == ["accepted", "accepted"]


def scenes_scoring(catalogue, *scores):
    batch, size = catalogue.batches.create(name="Monday"), {"width": 9, "height": 9}
    return [batch.scenes.create(catalogue=catalogue, name=str(score), lowest_score=score, **size) for score in scores]


def test_the_queue_puts_the_least_certain_first(api, catalogue):
    scenes = scenes_scoring(catalogue, 0.9, None, 0.5, 0.1, 0.2)
    Scene.objects.filter(pk=scenes[3].pk).update(status="signed-off")
    Scene.objects.filter(pk=scenes[4].pk).update(width=None, lowest_score=None)
    assert [each["name"] for each in api.get("/api/v1/reviews/").json()["results"]] == ["None", "0.5", "0.9"]


def test_the_next_scene_is_ones_own_or_one_that_nobody_else_has(api, catalogue, owner, teammate):
    theirs, open_elsewhere, free, last, mine = scenes_scoring(catalogue, 0.1, 0.2, 0.3, 0.4, 0.5)
    post(api, "reviews/assign", 200, scenes=[theirs.pk], assignee=teammate.pk)
    post(api, "reviews/assign", 200, scenes=[mine.pk], assignee=owner.pk)
    queueing.visit(open_elsewhere, teammate)
    assert queueing.next_for(owner, Scene.objects.all()) == mine
    unassigned = Scene.objects.exclude(pk=mine.pk)
    assert [queueing.next_for(owner, unassigned, after) for after in (None, free, last)] == [free, last, free]


def test_only_members_who_review_can_be_assigned(api, catalogue, teammate, viewer, outsider):
    [scene] = scenes_scoring(catalogue, 0.5)
    for user in (viewer, outsider):
        post(api, "reviews/assign", 400, batch=scene.batch_id, assignee=user.pk)
    assert post(api, "reviews/assign", 200, batch=scene.batch_id, assignee=teammate.pk) == {"changed": 1}
    assert post(api, "reviews/assign", 200, scenes=[scene.pk], assignee=None) == {"changed": 1}
    assert [each.summary.split()[-1] for each in scene.events.order_by("id")] == ["teammate", "nobody"]


def test_a_pinned_comment_is_answered_and_resolved(api, other, catalogue):
    [scene] = scenes_scoring(catalogue, 0.5)
    post(other, "comments", 400, scene=scene.pk, text="Burr?", x=50, y=3)
    pinned = post(other, "comments", scene=scene.pk, text="Burr?", x=2, y=3)
    post(api, "comments", scene=scene.pk, text="Dust.", reply_to=pinned["id"])
    assert api.get("/api/v1/reviews/?show=commented").json()["count"] == 1
    assert post(api, f"comments/{pinned['id']}/resolve", 200)["resolved_at"]
    assert api.get("/api/v1/reviews/?show=commented").json()["count"] == 0
    assert other.delete(f"/api/v1/comments/{pinned['id']}/").status_code == 403
    assert (api.delete(f"/api/v1/comments/{pinned['id']}/").status_code, Comment.objects.count()) == (204, 0)


def test_a_review_comes_back_whole_from_the_trash(api, other, scene, finds):
    say(api, "accept", finds[0])
    say(api, "reject", finds[0])
    say(other, "accept", finds[0])
    post(api, f"events/{say(api, 'reject', finds[1])['event']}/undo")
    before = api.get("/api/v1/verdicts/").json(), api.get("/api/v1/events/").json()
    api.delete(f"/api/v1/scenes/{scene.pk}/")
    assert api.get("/api/v1/verdicts/").json()["count"] == 0
    assert api.post(f"/api/v1/trash/{Deletion.objects.get().pk}/restore/").status_code < 300
    assert (api.get("/api/v1/verdicts/").json(), api.get("/api/v1/events/").json()) == before
    assert statuses(scene) == ["rejected!", "unreviewed", "unreviewed"]
