"""The first result from a cold cache, and an idle server's memory: `python -m tests.benchmarks.starting`."""

import io
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image

from tests import samples
from tests.benchmarks.speed.figures import Figure, timed
from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import EMBEDDED, Installation
from webrec.jobs.resting import IDLE_SECONDS

FIRST_RESULT_SECONDS, IDLE_MB = 30, 500
SETTLING_SECONDS = 10  # for a worker to end, and for a fresh one to start
OFFLINE = {"WEBREC_SEGMENTER": "off"}


def memory(site, when):
    """A page that several processes share counts once in the proportional sizes, and in each resident one."""
    server = psutil.Process(site.processes["serve"].pid)
    sizes = [each.memory_full_info() for each in (server, *server.children(recursive=True))]
    resident = sum(each.rss for each in sizes) / 1e6
    proportional = sum(getattr(each, "pss", each.rss) for each in sizes) / 1e6
    return Figure(f"Memory of an idle server, {when} ({proportional:.0f} MB as PSS)", resident, IDLE_MB, "MB")


def jpeg(pixels, size):
    Image.fromarray(pixels).convert("RGB").resize(size).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def recognise(user, catalogue, photo):
    assert user.api("scenes/", [("image", "photo", photo)], catalogue=catalogue, wait=60)["recognition"]["found"]


def give_work(site):
    [user], pixels = site.add_users(), samples.scene().pixels
    catalogue = user.trained_catalogue()
    recognise(user, catalogue, jpeg(pixels, (4000, 3000)))
    batch = user.api("batches/", catalogue=catalogue, name="Work")["id"]
    user.api(f"batches/{batch}/scenes/", [("images", "a", jpeg(pixels, (1200 + more, 900))) for more in range(5)])
    tally, frame = user.api("tallies/", catalogue=catalogue)["id"], jpeg(pixels, (960, 720))

    def is_tracked():
        path = f"/api/v1/tallies/{tally}/frames/?time={time.monotonic()}"
        return user.ask("POST", path, data=frame, headers={"Content-Type": "image/jpeg"}).json()["in_view"]

    eventually(is_tracked)
    user.ask("POST", f"/api/v1/tallies/{tally}/finish/")
    eventually(lambda: not site.unfinished_jobs())
    return user, catalogue


def first_command(folder):
    site = Installation(folder, OFFLINE | {"NUMBA_CACHE_DIR": str(folder / "cache")})
    Installation(folder).run("samples", "samples").check_returncode()
    seconds, ended = timed(lambda: site.run("recognize", "--models", "samples/parts", "samples/workbench.jpg"))
    ended.check_returncode()
    return Figure("From a cold cache: `webrec recognize` on the samples", seconds, FIRST_RESULT_SECONDS, "s")


def first_scene(folder):
    with Installation(folder, OFFLINE | {"NUMBA_CACHE_DIR": str(folder / "cache")}) as site:
        models, photo, started = samples.model_files(), samples.png(samples.scene().pixels), time.perf_counter()
        site.start("serve", EMBEDDED["serve"])
        eventually(lambda: site.is_healthy("?only=web"))
        [user] = site.add_users()
        recognise(user, user.trained_catalogue(models), photo)
        seconds = time.perf_counter() - started
    return Figure("From a cold cache: start a server, add parts, train, one scene", seconds, FIRST_RESULT_SECONDS, "s")


def figures():
    with tempfile.TemporaryDirectory() as name, Installation(Path(name) / "idle", OFFLINE) as site:
        site.start_all(EMBEDDED)
        yield memory(site, "just started")
        user, catalogue = give_work(site)
        rested_at = time.monotonic() + IDLE_SECONDS + SETTLING_SECONDS
        yield first_command(Path(name) / "command")
        yield first_scene(Path(name) / "server")
        time.sleep(max(0, rested_at - time.monotonic()))
        yield memory(site, "after photos, a batch and a live session")
        photo = samples.png(samples.scene().pixels)
        seconds, _ = timed(lambda: recognise(user, catalogue, photo))
        yield Figure("The next photo after that, from upload to answer", 1000 * seconds, None, "ms")


if __name__ == "__main__":
    for label, value, limit, unit in figures():
        print(f"{label}: {value:.1f} {unit}", f"(limit {limit})" if limit else "", flush=True)
