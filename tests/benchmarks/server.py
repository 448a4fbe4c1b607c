"""What the web app adds to the engine's own time, measured against a real `webrec serve`.

python -m tests.benchmarks.server [--drawings 1000] [--scenes 100] [--parts 10000]
"""

import argparse
import io
import json
import os
import statistics
import tempfile
import time
import urllib.request
from pathlib import Path

import django
import numpy as np
from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from recognition import Index, read_image, read_parts, recognize
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from recognition.warming import warm_up
from tests import samples
from tests.end_to_end.driving import Server, eventually

LOT = 50  # files in a request, as the pages send them
SINGLES = 20


class Client:
    def __init__(self, server):
        os.environ.update(DJANGO_SETTINGS_MODULE="webrec.settings", WEBREC_DATA_DIR=str(server.folder / "data"))
        django.setup()
        from django.test import Client as Session

        from webrec.teams import first_account, models, tokens

        first_account.claim(first_account.first_team(), user := models.User(username="benchmark"), "Benchmark")
        (session := Session()).force_login(user)
        self.address = server.address
        self.headers = {
            "Authorization": f"Bearer {tokens.issue_token(user, 'benchmark')}",
            "Cookie": f"webrec_session={session.cookies['webrec_session'].value}",
            "Content-Type": MULTIPART_CONTENT,
        }

    def fetch(self, path, **form):
        body = encode_multipart(BOUNDARY, form) if form else None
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
    seconds, scene = timed(
        lambda: client.api("scenes/", catalogue=catalogue, image=ContentFile(photo, "a.png"), wait=60)
    )
    return seconds - scene["recognition"]["seconds"]


def run_batch(client, catalogue, photos):
    batch = client.api("batches/", catalogue=catalogue, name="Benchmark")["id"]
    for lot in lots(photos):
        client.api(f"batches/{batch}/scenes/", images=lot)
    eventually(lambda: client.api(f"scenes/?batch={batch}&state=done&page_size=1")["count"] == len(photos), 3600)


def fill(catalogue_id, count):
    """Copies of the catalogue's parts, entered directly since only the lists are timed."""
    from webrec.catalogue import editing, models

    originals = list(models.Part.objects.filter(catalogue=catalogue_id).values("cover_id", "added_in", "changed_in"))
    numbers = range(len(originals), count)
    copies = [
        models.Part(catalogue_id=catalogue_id, name=f"copy {n}", **originals[n % len(originals)]) for n in numbers
    ]
    models.Part.objects.bulk_create(copies)
    models.View.objects.bulk_create(models.View(part=each, made_for=each, revision_id=each.cover_id) for each in copies)
    editing.save_descriptions({part: [f"tag {part.pk % 40}"] for part in copies})


def measure(client, folder, sizes):
    rng = np.random.default_rng(0)
    parts = shapes.catalogue(sizes.drawings, rng, makers=(shapes.plate,))
    drawings = {f"{part.name}.dxf": samples.dxf(*part.views[0].rings) for part in parts}
    photos = {f"{n}.png": samples.png(compose(parts, BACKLIT, rng).pixels) for n in range(sizes.scenes)}
    (folder / "models.zip").write_bytes(samples.zipped(drawings))
    warm_up()

    alone, index = timed(lambda: Index.train(read_parts(folder / "models.zip")))
    served, catalogue = timed(lambda: enrol(client, drawings))
    print(f"{len(drawings):,} drawings, upload to usable index: {served:.1f} s (library, one core: {alone:.1f} s)")

    overheads = [single_overhead(client, catalogue, photo) for photo in list(photos.values())[:SINGLES]]
    print(f"One scene, upload to answer: the engine's time plus {statistics.median(overheads) * 1000:.0f} ms")

    alone, _ = timed(lambda: [recognize(index, read_image(io.BytesIO(photo), "a")) for photo in photos.values()])
    served, _ = timed(lambda: run_batch(client, catalogue, photos))
    print(f"A batch of {len(photos):,} scenes: {served:.1f} s (library, one core: {alone:.1f} s)")

    fill(catalogue, sizes.parts)
    home = f"/catalogues/{catalogue}/"
    pages = [
        home,
        f"{home}?page=100",
        f"{home}?q=copy+77",
        f"{home}?tag=tag+7",
        f"{home}scenes/",
        "/uploads/1/",
        "/scenes/1/",
    ]
    for path in ["/", *pages, "/jobs/", f"/api/v1/parts/?catalogue={catalogue}", "/api/v1/scenes/"]:
        times = [timed(lambda path=path: client.fetch(path))[0] for _ in range(7)]
        print(f"With {sizes.parts:,} parts, {path}: {statistics.median(times) * 1000:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"drawings": 1000, "scenes": 100, "parts": 10_000}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), {})
        try:
            server.start()
            measure(Client(server), Path(folder), sizes)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
