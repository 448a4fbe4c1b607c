"""Which result a scene shows, and what its tiles and exports say of it."""

import importlib
import io
import json
import re
import zipfile

import pytest
from django.apps import apps

from tests.webrec.review.acts import post, say, statuses
from webrec.jobs import lifecycle
from webrec.jobs.models import Job
from webrec.review import signing
from webrec.scenes.models import Detection, Recognition, Scene


def recognize_again(api, scene, **options):
    return Recognition.objects.get(pk=post(api, "recognitions", scene=scene.pk, **options)["id"])


def record_of(api, scene):
    exported = (api.get(f"/api/v1/scenes/{scene.pk}/result.{suffix}").getvalue() for suffix in ("csv", "json"))
    return *exported, api.get(f"/api/v1/reviews/{scene.pk}/").json(), api.get(f"/api/v1/scenes/{scene.pk}/").json()


def abandon(recognition, error=""):
    jobs = Job.objects.filter(pk=recognition.job_id)
    lifecycle.fail(jobs, error) if error else lifecycle.cancel(jobs)


def test_a_signed_off_record_outlasts_any_later_recognition(api, browser, scene, finds, work):
    post(api, f"reviews/{scene.pk}/sign-off")
    record = record_of(api, scene)
    narrow = recognize_again(api, scene, only=[finds[0].part_id])
    assert record_of(api, scene) == record
    work()
    abandon(recognize_again(api, scene))
    shown = browser.post(f"/scenes/{scene.pk}/scale/", {"source": "px_per_mm", "px_per_mm": 3}).url
    work()
    assert record_of(api, scene) == record
    assert "only for comparison. The scene keeps" in browser.get(shown).text
    assert narrow.detections.exists()
    assert browser.get(scene.get_absolute_url()).text.count('data-status="accepted"') == 3
    export = post(api, "exports", catalogue=scene.catalogue_id, format="coco")["id"]
    work()
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"/api/v1/exports/{export}/file/").getvalue()))
    assert len(json.loads(archive.read("annotations/instances_default.json"))["annotations"]) == 3


@pytest.mark.parametrize(("error", "notice"), [("", "was cancelled"), ("No memory.", "failed: No memory.")])
def test_a_recognition_that_comes_to_nothing_leaves_the_earlier_result(api, browser, scene, finds, work, error, notice):
    say(api, "reject", finds[0])
    record = record_of(api, scene)
    again = recognize_again(api, scene)
    assert api.get("/api/v1/reviews/").json()["count"] == 0
    abandon(again, error)
    assert record_of(api, scene) == record
    assert notice in browser.get(f"/catalogues/{scene.catalogue_id}/review/next/", follow=True).text
    lifecycle.retry(again.job)
    work()
    assert (statuses(scene)[0], scene.recognition, scene.lowest_score) == ("rejected", again, record[2]["lowest_score"])


def test_a_retry_does_not_replace_a_result_that_was_signed_off_meanwhile(api, scene, work):
    abandon(again := recognize_again(api, scene))
    post(api, f"reviews/{scene.pk}/sign-off")
    record = record_of(api, scene)
    lifecycle.retry(again.job)
    work()
    assert record_of(api, scene) == record


def test_a_scene_without_any_result_leads_on_to_the_next(browser, scene, add_scene):
    abandon((first := add_scene()).recognition)
    link = re.search(r'href="([^"]*)">Next to review', browser.get(first.get_absolute_url()).text)[1]
    assert browser.get(link).url == scene.get_absolute_url()


@pytest.mark.parametrize("signed_off", [True, False])
def test_the_upgrade_brings_back_a_result_that_a_later_recognition_had_displaced(api, scene, owner, work, signed_off):
    if signed_off:
        signing.sign_off(scene, owner)
    record, again = record_of(api, scene), recognize_again(api, scene)
    work() if signed_off else abandon(again)
    Recognition.objects.update(aside=False)
    Scene.objects.update(recognition=again, lowest_score=None)
    migration = importlib.import_module("webrec.review.migrations.0006_results_as_signed_off")
    migration.show_the_results_that_count(apps, None)
    assert record_of(api, scene) == record


def test_tiles_and_the_queue_follow_corrections(api, browser, scene, finds):
    def told(path):
        text = browser.get(path).text
        outlines = "".join(re.findall(r'<path class="hue-\w+" d="(.*?)"', text)).count("M")
        return re.findall(r"\d+ (?:parts?|to check)\b", text[text.index(scene.name) :]), outlines

    Detection.objects.filter(pk__in=[finds[0].pk, finds[1].pk]).update(deviating=True)
    Recognition.objects.update(doubts=2)
    scenes, queue = (f"/catalogues/{scene.catalogue_id}/{tab}/" for tab in ("scenes", "review"))
    assert told(scenes) == (["3 parts", "2 to check"], 3)
    say(api, "reject", finds[0])
    assert told(scenes) == told("/") == (["2 parts", "1 to check"], 2)
    assert told(queue)[0] == ["2 parts", "1 to check"]
    post(api, f"reviews/{scene.pk}/sign-off")
    assert told(scenes) == (["2 parts"], 2)
