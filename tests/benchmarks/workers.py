"""How throughput grows with workers, and whether long work holds up a single photo. On PostgreSQL and Redis.

python -m tests.benchmarks.workers [--backlog 10000] [--seconds 6]
"""

import argparse
import io
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from tests import samples
from tests.end_to_end.backends import PostgreSQL, Redis
from tests.end_to_end.driving import cpu_seconds, eventually
from tests.end_to_end.installation import APART, Installation

LOT = 100
PARTS = 100


def jpeg(pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()


def count(site, condition):
    return site.sql(f"SELECT count(*) FROM jobs_job WHERE {condition}")[0][0]


def single_times(user, catalogue, photos):
    def milliseconds(photo):
        started = time.perf_counter()
        scene = user.api("scenes/", [("image", "single.jpg", photo)], catalogue=catalogue, wait=60)
        assert scene["recognition"]["job"]["state"] == "done", scene
        return (time.perf_counter() - started) * 1000

    times = [milliseconds(photo) for photo in photos]
    return f"{statistics.median(times):.0f} ms | {max(times):.0f} ms"


def throughput(site, postgresql, workers, seconds):
    def state():
        spent = [cpu_seconds(process) for process in (site.processes["batch"], postgresql.process)]
        return np.array([time.perf_counter(), count(site, "state = 'done'"), *spent])

    site.start("batch", ["worker", *["--queue=batch"] * workers])
    ready = "SELECT count(*) FROM jobs_worker WHERE ready AND name LIKE 'batch%'"
    eventually(lambda: site.sql(ready) == [(workers,)], 120)
    time.sleep(1)
    before = state()
    time.sleep(seconds)
    elapsed, done, in_workers, in_database = state() - before
    assert count(site, "state = 'queued' AND queue = 'batch'"), "the backlog ran out"
    site.stop("batch")
    return (
        f"| {workers} | {done / elapsed:.0f} | {in_workers / done * 1000:.1f} ms | {in_database / done * 1000:.1f} ms |"
    )


def measure(site, postgresql, backlog, seconds):
    rng = np.random.default_rng(0)
    parts = shapes.catalogue(PARTS, rng, makers=(shapes.plate,))
    photos = [jpeg(compose(parts, BACKLIT, rng).pixels) for _ in range(20)]
    site.start_all(APART)
    sender, other = site.add_users(2)
    catalogue = sender.trained_catalogue({f"{part.name}.dxf": samples.dxf(*part.views[0].rings) for part in parts})
    single_times(other, catalogue, photos[:3])
    idle = single_times(other, catalogue, photos)

    site.stop("worker")
    batch = sender.api("batches/", catalogue=catalogue, name="Backlog")["id"]
    before = cpu_seconds(site.processes["web"])
    for start in range(0, backlog, LOT):
        lot = [("images", f"{number}.jpg", photos[number % len(photos)]) for number in range(start, start + LOT)]
        sender.api(f"batches/{batch}/scenes/", lot)
    taking_in = (cpu_seconds(site.processes["web"]) - before) / backlog

    site.start_all({"worker": APART["worker"]})
    sender.api("indexes/", catalogue=catalogue, seed=1)
    eventually(lambda: count(site, "state = 'running' AND queue = 'slow-training'"), 120)
    waiting = count(site, "state = 'queued' AND queue = 'batch'")
    busy = single_times(other, catalogue, photos)
    assert count(site, "state = 'running' AND queue = 'slow-training'"), "the training ended too soon"
    print("| One photo, from upload to answer | Median | Slowest of 20 |\n|---|--:|--:|")
    print(f"| Nothing else to do | {idle} |\n| During a training and with {waiting:,} scenes waiting | {busy} |")

    site.stop("worker")
    print("\n| Workers | Scenes a second | CPU a scene: worker | PostgreSQL |\n|--:|--:|--:|--:|")
    for workers in (1, 2, 4):
        print(throughput(site, postgresql, workers, seconds), flush=True)
    done = count(site, "state = 'done' AND task = 'recognize'")
    [(rows,)] = site.sql(
        "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname ~ '^scenes_(det|can|rej)'"
    )
    previews = sum(path.stat().st_size for path in site.data_dir.glob("files/*/previews/*/*.jpg"))
    print(
        f"\nTaking a scene in: {taking_in * 1000:.1f} ms of the web process. A photo: {len(photos[0]) / 1000:.0f} kB."
    )
    print(f"Its previews: {previews / done / 1000:.0f} kB. Its result in PostgreSQL: {rows / done / 1000:.0f} kB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backlog", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=6)
    chosen = parser.parse_args()
    with (
        Redis() as redis,
        PostgreSQL() as postgresql,
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder), redis.settings | postgresql.settings) as site,
    ):
        measure(site, postgresql, chosen.backlog, chosen.seconds)


if __name__ == "__main__":
    main()
