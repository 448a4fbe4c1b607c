"""What docker/compose.yaml runs, as plain processes."""

import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
import yaml

from tests import samples
from tests.end_to_end import backends
from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import EMBEDDED, Installation, User

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker/compose.yaml").read_text())["services"]
TLS = {"WEBREC_PUBLIC_URL": "https://webrec.example.com"}
PROXIED = {"Host": "webrec.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}
PHOTO = samples.png(samples.scene().pixels)


def localised(words, site):
    """A container's command, for this machine."""
    changes = {"0.0.0.0": "127.0.0.1", ":8000/": f":{site.port}/", "/tmp/pulse": str(site.folder / "pulse")}
    for theirs, ours in changes.items():
        words = [word.replace(theirs, ours) for word in words]
    return [sys.executable if word == "python" else word for word in words]


def passes_health_check(name, site):
    kind, *words = localised(SERVICES[name]["healthcheck"]["test"], site)
    return subprocess.run(words, shell=kind == "CMD-SHELL", capture_output=True).returncode == 0


def backup_taken_during_uploads(folder):
    with Installation(folder) as site, ThreadPoolExecutor(1) as pool:
        site.start_all(EMBEDDED)
        [user] = site.add_users()
        catalogue = user.trained_catalogue()
        scenes = [user.api("scenes/", [("image", "a.png", PHOTO)], catalogue=catalogue, wait=60) for _ in range(2)]
        user.ask("DELETE", f"/api/v1/scenes/{scenes[1]['id']}/")
        backing_up = pool.submit(site.run, "backup", folder / "backup.zip")
        while not backing_up.done():
            user.api("scenes/", [("image", "b.png", PHOTO)], catalogue=catalogue, wait=60)
        assert backing_up.result().returncode == 0, backing_up.result().stderr
        return folder / "backup.zip", user.token, user.api(f"scenes/{scenes[0]['id']}/")


@pytest.mark.skipif(not backends.ARE_INSTALLED, reason="needs redis-server and PostgreSQL")
def test_a_running_installation_moves_to_postgresql_and_a_bucket_and_workers_share_no_disk(tmp_path):
    backup, token, scene = backup_taken_during_uploads(tmp_path / "embedded")
    with contextlib.ExitStack() as stack:
        redis, postgresql = stack.enter_context(backends.Redis()), stack.enter_context(backends.PostgreSQL())
        in_bucket, stored = stack.enter_context(backends.bucket())
        settings = redis.settings | postgresql.settings | in_bucket | TLS
        sites = {
            name: stack.enter_context(Installation(tmp_path / name, settings)) for name in ("web", "worker", "sweeper")
        }
        web = sites["web"]
        assert (restored := web.run("restore", backup)).returncode == 0, restored.stderr
        assert stored() == web.named_files()
        for name, site in sites.items():
            assert not passes_health_check(name, site)
            site.start(name, localised(SERVICES[name]["command"], site))
        eventually(lambda: web.is_healthy() and all(passes_health_check(*each) for each in sites.items()), 120)

        user = User(web.address, token)
        with pytest.raises(requests.HTTPError, match="301"):
            user.api("scenes/")
        user.headers.update(PROXIED)
        assert user.api(f"scenes/{scene['id']}/") == scene
        added = user.api("scenes/", [("image", "c.png", PHOTO)], catalogue=scene["catalogue"], wait=60)
        assert len(added["recognition"]["detections"]) == 3
        user.ask("POST", f"/api/v1/trash/{user.api('trash/')['results'][0]['id']}/restore/")
        assert user.api("indexes/", catalogue=scene["catalogue"], wait=60)["ready_at"]
        door = user.ask("GET", "/sign-in/")
        assert "Secure" in door.headers["Set-Cookie"] and "max-age" in door.headers["Strict-Transport-Security"]

        assert (again := web.run("backup", tmp_path / "again.zip")).returncode == 0, again.stderr
        assert not any(site.stored_files() or "Traceback" in site.log() for site in sites.values()), web.log()

        # A worker that cannot see the files would fail every job that it took.
        lost = stack.enter_context(Installation(tmp_path / "lost", postgresql.settings))
        lost.start("worker", ["worker"])
        eventually(lambda: "stored files are not here" in lost.log())


def test_djangos_checks_for_deployment_are_clean_behind_a_tls_proxy(tmp_path):
    checked = Installation(tmp_path, TLS).run("check", "--deploy", "--fail-level", "WARNING", module="django")
    assert (checked.returncode, checked.stderr) == (0, "")
