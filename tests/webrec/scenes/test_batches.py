import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import samples
from webrec.jobs.models import Job, State
from webrec.review.models import Annotation, Event
from webrec.scenes import lists, unpacking
from webrec.scenes.models import Archive, Scene
from webrec.storage.storing import names_in_use

pytestmark = pytest.mark.django_db


@pytest.fixture
def batch(trained):
    return trained.catalogue.batches.create(name="Monday")


def send(api, batch, files):
    images = [SimpleUploadedFile("image", content) for content in files.values()]
    return api.post(f"/api/v1/batches/{batch.pk}/scenes/", {"images": images, "paths": list(files)})


def send_zip(api, batch, content, **fields):
    form = {"batch": batch.pk, "file": SimpleUploadedFile("shift.zip", content)}
    return api.post("/api/v1/archives/", form | fields).json()["id"]


def paths(batch):
    return sorted(scene.path for scene in batch.scenes.all())


def test_repeating_an_upload_adds_only_what_is_new(api, batch):
    first = send(api, batch, {"a/1.png": b"one"}).json()
    again = send(api, batch, {"a/1.png": b"one", "b/1.png": b"one", "a/2.png": b"two"}).json()
    assert again[0]["id"] == first[0]["id"]
    send(api, batch, {"a/2.png": b"retaken"})
    assert paths(batch) == ["a/1.png", "a/2.png", "a/2.png", "b/1.png"]
    assert all(scene.recognition.scene == scene for scene in batch.scenes.all())


def test_a_path_cannot_lead_upwards(api, batch):
    send(api, batch, {"/../a\\..\\1.png": b"one", "..": b"two"})
    assert paths(batch) == ["a/1.png", "scene"]


def test_a_zip_becomes_scenes_and_says_what_it_left_out(api, browser, batch, work):
    photo, part = (
        samples.png(samples.scene().pixels),
        batch.catalogue.parts.get(name=samples.scene().placements[0].part),
    )
    files = {"früh/1.PNG": photo, "spät/1.PNG": photo, "notes.txt": b"x", "__MACOSX/._1.PNG": b"x", "../up.png": photo}
    archive = send_zip(api, batch, samples.zipped(files), only=[part.pk])
    work()
    outcome = api.get(f"/api/v1/archives/{archive}/").json()
    assert (outcome["added"], outcome["skipped"], paths(batch)) == (2, 2, ["früh/1.PNG", "spät/1.PNG"])
    assert {each.part for scene in batch.scenes.all() for each in scene.recognition.identified} == {part}
    assert "notes.txt: it is not an image" in browser.get(batch.get_absolute_url()).text
    assert not any(name.endswith(".zip") for name in names_in_use())


@pytest.mark.parametrize(
    ("content", "cause"), [(b"PK", "whole ZIP"), (samples.zipped({}), "no image in it")], ids=["cut", "empty"]
)
def test_a_zip_without_images_fails_with_its_cause(api, browser, batch, work, content, cause):
    send_zip(api, batch, content)
    work()
    assert cause in browser.get(batch.get_absolute_url()).text


def test_a_batchs_page_goes_on_refreshing_if_its_zip_ends_while_the_page_is_made(
    api, browser, batch, work, monkeypatch
):
    def count_then_finish(*arguments):
        page = page_of(*arguments)
        work()
        return page

    send_zip(api, batch, samples.zipped({"1.png": b"x"}))
    page_of = lists.page_of
    monkeypatch.setattr(lists, "page_of", count_then_finish)
    assert browser.get(batch.get_absolute_url()).context["busy"] and paths(batch) == ["1.png"]


def test_an_interrupted_zip_goes_on_without_doubles(api, batch, work, monkeypatch, settings):
    monkeypatch.setattr(unpacking, "LOT_FILES", 2)
    settings.MAX_SCENES_WAITING = 2
    send_zip(api, batch, samples.zipped({f"{number}.png": b"x" for number in range(3)}))
    work()
    job = Archive.objects.get().job
    assert (job.state, "which is the limit" in job.error, len(paths(batch))) == (State.FAILED, True, 2)
    api.post(f"/api/v1/jobs/{job.pk}/retry/")
    work()
    assert (paths(batch), Archive.objects.get().added) == (["0.png", "1.png", "2.png"], 3)


def test_adding_scenes_takes_the_same_queries_however_many(api, batch, django_assert_max_num_queries):
    with django_assert_max_num_queries(20):
        send(api, batch, {f"{number}.png": b"x" for number in range(30)})
    assert api.get("/api/v1/batches/").json()["results"][0]["counts"] == {"new": 30, "in-review": 0, "signed-off": 0}


def test_a_batch_is_recognised_again_but_for_what_is_signed_off(api, batch, work):
    send(api, batch, {"1.png": b"x", "2.png": b"x"})
    work()
    batch.scenes.filter(name="1.png").update(status=Scene.Status.SIGNED_OFF)
    assert [api.post(f"/api/v1/batches/{batch.pk}/recognize/").json()["scenes"] for _ in range(2)] == [1, 0]
    assert Job.objects.get(state=State.QUEUED, task="recognize") == batch.scenes.get(name="2.png").recognition.job


def test_a_batch_can_be_renamed_and_deleted_but_not_moved(api, browser, batch, team):
    browser.post(f"/batches/{batch.pk}/rename/", {"name": "Tuesday"})
    assert "Tuesday" in browser.get(f"/catalogues/{batch.catalogue_id}/batches/").text
    other = team.catalogues.create(name="Other")
    assert api.patch(f"/api/v1/batches/{batch.pk}/", {"catalogue": other.pk}).status_code == 400
    send(api, batch, {"1.png": b"x"})
    api.delete(f"/api/v1/batches/{batch.pk}/")
    assert not Scene.objects.exists()


@pytest.fixture
def found(api, browser, scene):
    def names(**query):
        listed = [each["name"] for each in api.get("/api/v1/scenes/", query).json()["results"]]
        page = browser.get(f"/catalogues/{scene.catalogue_id}/scenes/", query).context["page"]
        assert [each.name for each in page] == listed
        return listed

    return names


def test_scenes_are_found_by_score_status_person_and_name(found, scene, add_scene, work, viewer):
    other = add_scene(b"no image", "other.png")
    work()
    assert found(min_score=0.9) == found(max_score=1.01) == found(q="TABLE") == found(state="done") == ["table.png"]
    assert found(max_score=0.9) == found(person=viewer.pk) == []
    Scene.objects.filter(pk=other.pk).update(status="in-review", assignee=viewer)
    assert found(status="in-review") == found(person=viewer.pk) == found(assignee=viewer.pk) == ["other.png"]
    Event.objects.create(scene=scene, actor=viewer, kind="judged")
    assert found(person=viewer.pk) == ["other.png", "table.png"]


def test_the_filter_by_part_follows_corrections_and_merges(api, found, scene):
    seen = scene.recognition.identified
    absent = scene.catalogue.parts.exclude(pk__in=[each.part_id for each in seen]).first()
    assert (found(part_name=seen[0].part.name.upper()), found(part=absent.pk)) == (["table.png"], [])
    relabelled = scene.recognition.detections.filter(part=seen[0].part)
    for each in relabelled:
        place = {"outline": each.outline, "centre": each.centre}
        Annotation.objects.create(scene=scene, detection=each, state="present", part=absent, **place)
    assert (found(part=seen[0].part_id), found(part=absent.pk)) == ([], ["table.png"])
    api.post(f"/api/v1/parts/{seen[0].part_id}/merge/", {"parts": [absent.pk]})
    assert found(part=seen[0].part_id) == ["table.png"]


def test_the_camera_page_remembers_its_catalogue(browser, trained, team, upload):
    first, newer = trained.catalogue, team.catalogues.create(name="Newer")
    upload(samples.model_files(), into=newer)
    assert browser.get("/camera/").context["catalogue"] == newer
    browser.get("/camera/", {"catalogue": first.pk})
    assert browser.get("/camera/").context["catalogue"] == first
