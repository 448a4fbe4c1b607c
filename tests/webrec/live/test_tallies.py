from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from recognition.tracking import Tracker
from tests import samples
from tests.webrec.conftest import member
from webrec.jobs.models import Job, Queue, State, Worker
from webrec.jobs.running import claim
from webrec.storage.previews import as_jpeg
from webrec.storage.storing import names_in_use
from webrec.tallies import channels, recording, requesting, sessions, videos
from webrec.tallies.models import Tally
from webrec.teams.models import Role
from webrec.trash import deleting
from webrec.trash.models import Deletion

pytestmark = pytest.mark.django_db


@pytest.fixture
def order(api, trained, catalogue):
    text = "\n".join(f"{quantity} x {name}" for name, quantity in samples.belt().counts.items())
    return api.post("/api/v1/orders/", {"catalogue": catalogue.pk, "name": "Kit", "text": text}).json()["id"]


@pytest.fixture
def add_video(api, trained, catalogue, work):
    def add(content):
        answer = api.post(
            "/api/v1/tallies/", {"catalogue": catalogue.pk, "video": SimpleUploadedFile("a.mp4", content)}
        )
        work()
        return Tally.objects.get(pk=answer.json()["id"])

    return add


@pytest.fixture
def start(api, trained, catalogue):
    Worker.objects.create(name="camera", queues=[Queue.LIVE], seen_at=timezone.now())
    return lambda: api.post("/api/v1/tallies/", {"catalogue": catalogue.pk})


@pytest.fixture
def attend(monkeypatch):
    """Does what a live worker would, in this thread."""
    monkeypatch.setattr(recording, "Tracker", lambda *given, live, **options: Tracker(*given, **options))

    def open_session(pk):
        tally = Tally.objects.get(pk=pk)
        session = sessions.Session(tally, claim(tally.job_id, "camera"))
        Tally.objects.filter(pk=pk).update(address="here")
        monkeypatch.setattr(channels, "ask", lambda address, message: session.answer(message))
        return session

    return open_session


def show(api, tally, pixels, time):
    jpeg = pixels if isinstance(pixels, bytes) else as_jpeg(pixels, 4000).getvalue()
    return api.post(f"/api/v1/tallies/{tally}/frames/?time={time}", jpeg, content_type="image/jpeg")


def names(tally):
    return Counter(Tally.objects.get(pk=tally).pieces.values_list("part__name", flat=True))


def save(api, tally, order):
    return api.patch(f"/api/v1/tallies/{tally}/", {"order": order, "saved": True}, format="json")


def count(api, order):
    return api.get(f"/api/v1/orders/{order}/count/").json()


def test_a_video_completes_an_order_under_the_rules_for_photos(api, browser, add_video, order, owner, catalogue):
    tally = add_video(samples.video_file())
    assert names(tally.pk) == samples.belt().counts
    assert count(api, order)["outcome"] == "incomplete"
    save(api, tally.pk, order)
    assert count(api, order)["outcome"] == "complete"
    assert browser.get(f"/orders/{order}/report/").text.count("picture.jpg") == 6
    piece = tally.pieces.first()
    assert b"".join(api.get(f"/api/v1/pieces/{piece.pk}/picture/").streaming_content).startswith(b"\xff\xd8")

    tally.pieces.filter(pk=piece.pk).update(visible=0.6)
    for verdict, outcome in [("rejected", "incomplete"), ("", "to-check"), ("accepted", "complete")]:
        browser.post(f"/pieces/{piece.pk}/verdict/", {"verdict": verdict})
        assert count(api, order)["outcome"] == outcome

    api.patch(f"/api/v1/catalogues/{catalogue.pk}/", {"tolerance": 0.5})
    assert count(api, order)["outcome"] == "to-check"
    deleting.delete(tally, owner)
    assert count(api, order)["totals"]["present"] == 0


def test_pieces_that_a_photo_may_show_too_make_no_order_complete_until_someone_says(api, add_video, order, scene):
    tally = add_video(samples.video_file())
    save(api, tally.pk, order)
    assert "in the order already" in save(api, add_video(samples.video_file()).pk, order).json()["detail"]
    api.post(f"/api/v1/orders/{order}/photos/", {"scenes": [scene.pk]})
    assert "some of the same pieces as table.png" in count(api, order)["doubts"][0]
    api.patch(f"/api/v1/orders/{order}/", {"may_overlap": False}, format="json")
    assert count(api, order)["outcome"] == "complete"


def test_a_bad_video_fails_with_its_cause_and_cannot_be_saved(api, add_video, order, monkeypatch):
    good = samples.video_file()
    monkeypatch.setattr(videos, "MAX_FRAMES", 10)
    for content, cause in [(b"hello", "no video"), (good[: len(good) // 2], "damaged"), (good, "over the limit")]:
        tally = add_video(content)
        assert cause in tally.job.error and "a.mp4" in tally.job.error
    assert "not finished" in save(api, tally.pk, order).json()["detail"]


def test_a_video_that_is_cut_off_says_so(add_video):
    whole = samples.video_file(".avi")
    assert "of the video can be read" in add_video(whole[: len(whole) // 3]).warnings[0]


def test_a_catalogue_with_a_tally_can_be_deleted_for_good(add_video, catalogue, owner, work):
    tally = add_video(samples.video_file())
    assert tally.video.name in names_in_use()
    deleting.delete(catalogue, owner)
    deleting.start_purging(Deletion.objects.all())
    work()
    assert not Tally._base_manager.exists()


def test_a_camera_gives_the_same_tally_and_leaves_no_file_and_one_job(api, start, attend):
    files, jobs, tally = set(names_in_use()), Job.objects.count(), start().json()["id"]
    assert show(api, tally, b"", 0).json()["state"] == "starting"
    session = attend(tally)
    answers = [show(api, tally, *frame).json() for frame in samples.belt().frames()]
    assert {piece["name"] for answer in answers for piece in answer["in_view"]} == set(samples.belt().counts)
    assert show(api, tally, b"", 1.9).json()["state"] == "dropped"
    assert session.save(*session.unsaved())
    api.post(f"/api/v1/tallies/{tally}/finish/")
    assert not session.save(*session.unsaved())
    session.end()
    assert names(tally) == samples.belt().counts
    assert (set(names_in_use()), Job.objects.count()) == (files, jobs + 1)
    assert "no more frames" in show(api, tally, b"", 3).json()["detail"]


def test_a_tally_outlasts_its_tracker_and_says_where_it_may_count_twice(api, start, attend, order):
    tally, frames = start().json()["id"], [pixels for pixels, _ in samples.belt().frames()]

    def take(pixels):
        api.post(f"/api/v1/tallies/{tally}/resume/")
        session = attend(tally)
        for time in range(8):
            show(api, tally, pixels, time / 5)
        session.end()
        assert show(api, tally, b"", 0).json()["state"] == "paused"
        return names(tally)

    first = take(frames[0])
    assert first and take(frames[0]) == first
    assert take(frames[0][:, ::-1]).total() > first.total()
    api.post(f"/api/v1/tallies/{tally}/finish/")
    save(api, tally, order)
    assert "it was interrupted" in count(api, order)["doubts"][0]


def test_sessions_are_limited_and_an_idle_one_gives_way(api, start, attend, monkeypatch):
    session = attend(start().json()["id"])
    assert (start().status_code, "one live session" in start().json()["detail"]) == (429, True)
    Tally.objects.update(fed_at=timezone.now() - timedelta(seconds=requesting.IDLE_SECONDS + 1))
    monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
    assert session.save(*session.unsaved())
    assert start().status_code == 201
    assert not session.save(*session.unsaved())
    Worker.objects.all().delete()
    assert "No worker takes live sessions" in start().json()["detail"]


def test_bad_frames_and_a_colleagues_are_refused(api, start, attend, team):
    attend(tally := start().json()["id"])
    large = np.zeros((2000, 2000), np.uint8)
    for frame, cause in [(b"hello", "must be a JPEG"), (large, "scale it down"), (bytes(2**20 + 1), "1 MB")]:
        assert cause in show(api, tally, frame, 0).json()["detail"]
    assert show(api, tally, large[:99, :99], "nan").status_code == 400
    assert show(api, tally, large[:99, :99], 0).json()["state"] == "tracking"
    api.force_authenticate(member("colleague", team, Role.OWNER))
    assert show(api, tally, large[:99, :99], 1).status_code == 403
    assert Job.objects.get(queue=Queue.LIVE).state == State.RUNNING
