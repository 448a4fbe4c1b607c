"""tests/end_to_end/test_deployment.py backs up a running server, and tests/released restores old backups."""

import random
import signal
import zipfile

import pytest

from tests import samples
from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import Installation
from tests.migrated import add_database

FILL = """
from django.core.files.base import ContentFile
from webrec.storage.storing import Drafts
from webrec.teams.models import Team
catalogue = Team.objects.create(name="Workshop").catalogues.create(name="Plates")
with Drafts() as drafts:
    answer = [drafts.store("1/models", "", ContentFile(text)) for text in ("kept", "lost")]
    for name in answer:
        catalogue.uploads.create().files.create(path="a.svg", file=name)
Team.objects.create(name="Deleted").delete()
"""


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("source"))
    add_database(site.data_dir)
    kept, lost = site.evaluate(FILL)
    (site.data_dir / "files" / lost).unlink()
    return site, site.run("backup", "backup.zip"), kept, lost


def test_a_file_that_the_storage_has_lost_is_named_and_the_rest_is_backed_up(backed_up):
    site, ended, kept, lost = backed_up
    assert ended.returncode == 1 and f"{lost} is missing" in ended.stderr
    assert zipfile.ZipFile(site.folder / "backup.zip").read(f"files/{kept}") == b"kept"
    assert (site.folder / "backup.zip").stat().st_mode & 0o077 == 0


def test_restoring_never_touches_an_installation_that_exists(backed_up):
    site = backed_up[0]
    assert "database is in use" in site.run("restore", "backup.zip").stderr
    assert site.sql("SELECT name FROM teams_team") == [("Workshop",)]


def test_a_damaged_backup_restores_nothing_and_a_sound_one_then_gives_no_id_twice(backed_up, tmp_path):
    source, site = backed_up[0].folder / "backup.zip", Installation(tmp_path)
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cut = source.read_bytes()[: random.Random(0).randrange(source.stat().st_size)]
    for content in (cut, samples.zipped(members | {"rows/teams.team.jsonl": b""})):
        (tmp_path / "damaged.zip").write_bytes(content)
        assert "not a whole webrec backup" in site.run("restore", "damaged.zip").stderr
        assert site.stored_files() == set()
    assert site.run("restore", source).returncode == 0
    assert site.stored_files() == {backed_up[2]}
    assert site.sql("INSERT INTO teams_team (name, created_at) VALUES ('New', '2020-01-01') RETURNING id") == [(3,)]


KILLED = """
import pathlib, psutil
from webrec.backup import restoring, writing
def die(stage, done):
    if stage.endswith("rows"):
        for each in [*psutil.Process().children()[:%d], psutil.Process()]:
            each.kill()
%s(pathlib.Path(%r), die)
"""


def killed_during(site, function, file, with_its_children=False):
    code = KILLED % (with_its_children, function, str(file))
    ended = site.run("shell", "-c", f"exec({code!r}, {{}})", module="django")
    assert ended.returncode == -signal.SIGKILL, ended.stderr


def test_a_killed_backup_leaves_nothing_and_spares_the_one_before(backed_up, tmp_path):
    (tmp_path / "backup.zip").write_text("yesterday's")
    killed_during(backed_up[0], "writing.back_up", tmp_path / "backup.zip")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["yesterday's"]


def test_a_killed_restore_leaves_nothing(backed_up, tmp_path):
    killed_during(site := Installation(tmp_path), "restoring.restore", backed_up[0].folder / "backup.zip")
    eventually(lambda: site.sql("SELECT name FROM sqlite_master WHERE name != 'sqlite_sequence'") == [])
    assert site.stored_files() == set()


def test_after_a_power_cut_a_restore_is_not_served_and_can_be_run_again(backed_up, tmp_path):
    site, source = Installation(tmp_path), backed_up[0].folder / "backup.zip"
    killed_during(site, "restoring.restore", source, with_its_children=True)
    assert "has not finished" in site.run("first-account").stderr
    assert site.run("restore", source).returncode == 0
    assert (site.stored_files(), site.sql("SELECT name FROM teams_team")) == ({backed_up[2]}, [("Workshop",)])
