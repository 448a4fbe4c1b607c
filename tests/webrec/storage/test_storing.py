import errno
import io
import os
import runpy
import shutil
import subprocess
import sys
import zipfile

import pytest
from django import db
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import samples
from tests.end_to_end import backends
from webrec.catalogue.models import Artefact
from webrec.jobs.models import Job, State
from webrec.scenes.models import Scene
from webrec.storage import durable, faults, scratch, storing

pytestmark = pytest.mark.django_db

HOLDING = """
import django, sys
from pathlib import Path
from django.conf import settings
settings.configure(DATA_DIR=Path(sys.argv[1]))
from webrec.storage import scratch
(scratch.own_folder() / "temporary").touch()
note = scratch.Note()
note.add(*sys.argv[2:])
print(flush=True)
input()
"""


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(scratch, "SETTLING_SECONDS", 0)


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def fill_the_disk(monkeypatch):
    def write_half(self, name, content):
        save(self, name, SimpleUploadedFile(name, content.read(10)))
        raise OSError(errno.ENOSPC, "No space left on device")

    save = FileSystemStorage._save
    monkeypatch.setattr(FileSystemStorage, "_save", write_half)


def test_a_killed_process_leaves_only_the_files_that_rows_name(scene, media_root, tmp_path):
    named = files_in(media_root)
    (media_root / "half").write_text("half")
    command = [sys.executable, "-c", HOLDING, tmp_path, "half", scene.file.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        storing.tidy()
        assert files_in(media_root) == {*named, "half"} and list(tmp_path.glob("scratch/*/temporary"))
        writer.kill()
    storing.tidy()
    assert files_in(media_root) == named and not list(tmp_path.glob("scratch/*/temporary"))


@pytest.mark.parametrize("committed", [True, False])
def test_files_wait_for_the_truth_when_the_answer_to_a_commit_is_lost(scene, media_root, committed):
    with pytest.raises(db.OperationalError), storing.Drafts() as drafts:
        name = drafts.store("scenes", "", io.BytesIO(b"photo"))
        Scene.objects.filter(pk=scene.pk if committed else 0).update(file=name)
        raise db.OperationalError
    storing.tidy()
    assert (media_root / name).exists() == committed


def test_an_upload_and_its_folders_are_on_the_disk_before_its_row_exists(trained, add_scene, media_root, monkeypatch):
    synced = {}
    monkeypatch.setattr(os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: Scene.objects.count()}))
    path = media_root / add_scene().file.name
    assert [synced.get(each.stat().st_ino) for each in (path, *path.parents[:4])] == [0] * 5


@pytest.mark.parametrize("nameless", [True, False])
def test_a_file_is_written_whole_or_not_at_all_on_any_system(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / f"abandoned{durable.PARTIAL}").touch()
    with durable.whole_or_nothing(tmp_path / "backup") as first:
        first.write(b"whole")
        with pytest.raises(KeyboardInterrupt), durable.whole_or_nothing(tmp_path / "backup") as second:
            second.write(b"half")
            raise KeyboardInterrupt
    assert (files_in(tmp_path), (tmp_path / "backup").read_bytes()) == ({"backup"}, b"whole")


def test_a_full_disk_leaves_no_part_of_an_index_and_a_retry_trains_it(upload, train, api, work, media_root):
    upload(samples.model_files())
    before = files_in(media_root)
    with pytest.MonkeyPatch.context() as patch:
        fill_the_disk(patch)
        index = train()
    failed = Job.objects.filter(state=State.FAILED)
    assert failed and all("disk is full" in job.error for job in failed)
    assert (index.ready_at, files_in(media_root), Artefact.objects.exclude(file="").count()) == (None, before, 0)
    for job in failed:
        api.post(f"/api/v1/jobs/{job.pk}/retry/")
    work()
    assert api.get(f"/api/v1/indexes/{index.pk}/").json()["ready_at"]


@pytest.mark.parametrize("noticed", ["beforehand", "while writing"])
def test_an_upload_to_a_full_disk_is_refused_whole(trained, api, media_root, monkeypatch, tmp_path, noticed):
    before = (Job.objects.count(), files_in(media_root))
    if noticed == "beforehand":
        monkeypatch.setattr(faults, "DISK_RESERVE", 2 * shutil.disk_usage(tmp_path).total)
    else:
        fill_the_disk(monkeypatch)
    api.raise_request_exception = False
    image = SimpleUploadedFile("a.png", samples.png(samples.scene().pixels))
    answer = api.post("/api/v1/scenes/", {"catalogue": trained.catalogue_id, "image": image})
    assert answer.status_code == 507 and "disk is full" in answer.json()["detail"]
    assert (Job.objects.count(), files_in(media_root), Scene.objects.count()) == (*before, 0)


def test_no_served_or_exported_image_says_where_it_was_taken(upload, train, add_scene, work, api, browser, catalogue):
    pixels = samples.model_image(samples.PARTS[0].views[0])[0]
    source = upload({"plate.jpg": samples.geotagged(pixels)}).files.get()
    train()
    scene = add_scene(samples.geotagged(samples.scene().pixels), "table.jpg")
    api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
    work()
    export = zipfile.ZipFile(io.BytesIO(api.get(f"/api/v1/catalogues/{catalogue.pk}/export/").getvalue()))
    images = [export.read(name) for name in export.namelist() if name.endswith(".jpg")]
    paths = [f"/files/{source.pk}/preview.jpg", f"/scenes/{scene.pk}/preview.jpg", f"/scenes/{scene.pk}/thumbnail.jpg"]
    images += [browser.get(path).getvalue() for path in paths]
    assert [(image[:2], samples.PLACE in image) for image in images] == [(b"\xff\xd8", False)] * 4


@pytest.fixture
def bucket(settings, monkeypatch):
    with backends.bucket() as (given, names):
        for name, value in given.items():
            monkeypatch.setenv(name, value)
        chosen = runpy.run_path(settings.PACKAGE_DIR / "settings.py")
        settings.S3_BUCKET, settings.STORAGES = chosen["S3_BUCKET"], chosen["STORAGES"]
        yield names


def test_all_kinds_of_file_live_in_a_bucket_until_they_are_purged(
    bucket, upload, train, add_scene, api, work, media_root, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        upload({"parts.zip": samples.zipped(samples.model_files())})
        catalogue, scene = train().catalogue, add_scene()
        api.post(f"/api/v1/recognitions/{scene.recognition_id}/explanation/")
        api.post(f"/api/v1/catalogues/{catalogue.pk}/export/")
        work()
    assert not Job.objects.filter(state=State.FAILED) and scene.recognition.detections.count() == 3
    assert api.get(f"/api/v1/recognitions/{scene.recognition_id}/explanation/").json()["trace"]["curves"]
    assert api.get(f"/api/v1/catalogues/{catalogue.pk}/export/").getvalue().startswith(b"PK")
    assert bucket() == set(storing.names_in_use()) and not files_in(media_root)
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/v1/catalogues/{catalogue.pk}/")
        api.delete(f"/api/v1/trash/{api.get('/api/v1/trash/').json()['results'][0]['id']}/")
        work()
    assert bucket() == set()
