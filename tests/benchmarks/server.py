"""What the web app adds to the engine's own time, measured against a real `webrec serve`.

python -m tests.benchmarks.server [--drawings 1000] [--scenes 1000]
"""

import argparse
import io
import json
import multiprocessing
import os
import statistics
import tempfile
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import django
import numpy as np
from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from PIL import Image

from recognition import Index, read_image, read_parts, recognize
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from recognition.warming import warm_up
from tests import samples
from tests.end_to_end.driving import Server, cpu_seconds, eventually

LOT = 50  # files in a request, as the pages send them
DRAWINGS, SCENES, SINGLES = 1000, 1000, 20
CORES = 2  # the server has as many processes for batches
BATCH_LIMIT = 1 / 0.5


class Client:
    def __init__(self, server):
        os.environ.update(DJANGO_SETTINGS_MODULE="webrec.settings", WEBREC_DATA_DIR=str(server.folder / "data"))
        django.setup()
        from django.test import Client as Session

        from webrec.teams import first_account, models, tokens

        first_account.claim(first_account.first_team(), user := models.User(username="benchmark"), "Benchmark")
        (session := Session()).force_login(user)
        self.address, self.process = server.address, server.process
        self.headers = {
            "Authorization": f"Bearer {tokens.issue_token(user, 'benchmark')}",
            "Cookie": f"webrec_session={session.cookies['webrec_session'].value}",
            "Content-Type": MULTIPART_CONTENT,
        }

    def fetch(self, path, **form):
        return self.send(path, encode_multipart(BOUNDARY, form) if form else None)

    def send(self, path, body):
        return urllib.request.urlopen(urllib.request.Request(self.address + path, body, self.headers)).read()

    def api(self, path, **form):
        return json.loads(self.fetch(f"/api/v1/{path}", **form))


def timed(work):
    started = time.perf_counter()
    outcome = work()
    return time.perf_counter() - started, outcome


def lots(files):
    contents = [ContentFile(content, name) for name, content in files.items()]
    return [contents[start : start + LOT] for start in range(0, len(contents), LOT)]


def enrol(client, drawings):
    catalogue = client.api("catalogues/", name="Benchmark")["id"]
    upload = client.api("uploads/", catalogue=catalogue)["id"]
    for lot in lots(drawings):
        client.api(f"uploads/{upload}/files/", files=lot)
    while client.api(f"catalogues/{catalogue}/status/")["files_unread"]:
        time.sleep(0.5)
    index = client.api("indexes/", catalogue=catalogue, wait=60)
    assert index["ready_at"] and index["part_count"] == len(drawings), index
    return catalogue


def single_overhead(client, catalogue, photo):
    """In milliseconds. The upload itself, over loopback, is counted too."""
    body = encode_multipart(BOUNDARY, {"catalogue": catalogue, "image": ContentFile(photo, "a"), "wait": 60})
    time.sleep(0.05)
    seconds, answer = timed(lambda: client.send("/api/v1/scenes/", body))
    return (seconds - json.loads(answer)["recognition"]["seconds"]) * 1000


def served_batch(client, catalogue, photos):
    """Seconds from the first byte of the upload to the last result."""
    batch = client.api("batches/", catalogue=catalogue, name="Benchmark")["id"]
    *first, last = lots({f"{number}.png": photo for number, photo in enumerate(photos)})
    forms = [*({"images": lot} for lot in first), {"images": last, "wait": 60}]
    bodies, started = [encode_multipart(BOUNDARY, form) for form in forms], time.perf_counter()
    for body in bodies:
        client.send(f"/api/v1/batches/{batch}/scenes/", body)
    eventually(lambda: client.api(f"scenes/?batch={batch}&state=done&page_size=1")["count"] == len(photos), 3600)
    return time.perf_counter() - started


@cache
def _opened(path):
    warm_up()
    return Index.load(path)


def _recognise_all(index, paths):
    opened, started = _opened(index), time.process_time()
    for path in paths:
        recognize(opened, read_image(path))
    return time.process_time() - started


def library_batch(pool, index, paths):
    """Seconds, and seconds of CPU."""
    shares = [paths[first::CORES] for first in range(CORES)]
    return np.array(timed(lambda: sum(pool.map(_recognise_all, [index] * CORES, shares))))


def large_photo(parts, rng):
    setting = replace(BACKLIT, size=(4000, 3000), diameter=tuple(3 * each for each in BACKLIT.diameter))
    Image.fromarray(compose(parts, setting, rng).pixels).convert("RGB").save(
        content := io.BytesIO(), "JPEG", quality=92
    )
    return content.getvalue()


def measure(client, folder, part_count, scene_count):
    rng = np.random.default_rng(0)
    parts = shapes.catalogue(part_count, rng, makers=(shapes.plate,))
    drawings = {f"{part.name}.dxf": samples.dxf(*part.views[0].rings) for part in parts}
    photos = [samples.png(compose(parts, BACKLIT, rng).pixels) for _ in range(LOT)]
    (folder / "models.zip").write_bytes(samples.zipped(drawings))
    Index.train(read_parts(folder / "models.zip")).save(index := folder / "index")
    for number, photo in enumerate(photos):
        (folder / f"{number}.png").write_bytes(photo)

    seconds, catalogue = timed(lambda: enrol(client, drawings))
    yield f"{part_count:,} DXF drawings, from upload to a usable index", seconds, 60 * part_count / 1000, "s"
    for job in client.api("jobs/?queue=slow-training")["results"]:
        client.api(f"jobs/{job['id']}/cancel/", now=1)

    for name, singles in {"1.2": photos[:SINGLES], "12": [large_photo(parts, rng)] * 5}.items():
        overhead = statistics.median(single_overhead(client, catalogue, photo) for photo in singles)
        yield f"One scene of {name} megapixels, from upload to answer, less the engine's time", overhead, 100, "ms"

    order = [number % LOT for number in range(scene_count)]
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as pool:
        paths = [folder / f"{number}.png" for number in order]
        library_batch(pool, index, paths[:LOT]), served_batch(client, catalogue, photos)  # warms both
        before = library_batch(pool, index, paths)
        spent = cpu_seconds(client.process)
        served = served_batch(client, catalogue, [photos[number] for number in order])
        spent = cpu_seconds(client.process) - spent
        alone, spent_alone = (before + library_batch(pool, index, paths)) / 2
    yield f"{scene_count:,} scenes through the library, on {CORES} cores", alone, None, "s"
    label = f"{scene_count:,} scenes through the server, upload included ({alone / served:.0%} of the library's rate)"
    yield label, served, alone * BATCH_LIMIT, "s"
    yield "CPU a scene: the library", spent_alone / scene_count * 1000, None, "ms"
    yield "CPU a scene: all the server's processes", spent / scene_count * 1000, None, "ms"


def _measure_own_server(part_count, scene_count):
    # For the library's processes, as for workers.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), {"WEBREC_REQUESTS_PER_MINUTE": "0"})
        try:
            server.start()
            return list(measure(Client(server), Path(folder), part_count, scene_count))
        finally:
            server.stop()


def figures():
    """Each is (label, value, limit or None, unit), and lower is better."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:  # a process sets Django up only once
        return pool.submit(_measure_own_server, DRAWINGS, SCENES).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawings", type=int, default=DRAWINGS)
    parser.add_argument("--scenes", type=int, default=SCENES)
    sizes = parser.parse_args()
    print("| | Measured | Target |\n|---|--:|--:|")
    for label, value, limit, unit in _measure_own_server(sizes.drawings, sizes.scenes):
        print(f"| {label} | {value:.1f} {unit} | {f'{limit:.1f} {unit}' if limit else ''} |")


if __name__ == "__main__":
    main()
