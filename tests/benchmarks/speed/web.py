"""A real `webrec serve` with 10,000 different parts, through the API and the pages."""

import statistics
import time
from dataclasses import replace

from django.core.files.base import ContentFile

from recognition import Outline
from recognition.synthetic import settings
from tests import samples
from tests.benchmarks import server as server_benchmark
from tests.benchmarks.speed.figures import Figure, median_ms, timed
from tests.benchmarks.speed.material import MOST_PARTS, plate, processes
from tests.end_to_end.driving import Server, eventually


def figures(material):
    rings = {part.name: part.views[0].rings for part in material.plates}
    new = [plate(MOST_PARTS + number) for number in range(3)]
    alone = replace(settings.BACKLIT, count=(1, 1))
    photos = [material.photos(part.name, [part], alone, 1)[0].path for part in new]
    (folder := material.folder / "web").mkdir()
    with processes(1) as pool:  # a process can set Django up only once
        return pool.submit(_serve, folder, rings, list(zip(new, photos, strict=True))).result()


def _serve(folder, rings, newcomers):
    server = Server(folder, {})
    try:
        server.start()
        return list(_measure(server_benchmark.Client(server), rings, newcomers))
    finally:
        server.stop()


def _measure(client, rings, newcomers):
    catalogue = client.api("catalogues/", name="Large")["id"]
    _enter(catalogue, rings)
    started, index = time.perf_counter(), client.api("indexes/", catalogue=catalogue, wait=60)
    eventually(lambda: client.api(f"indexes/{index['id']}/")["ready_at"], 600)
    seconds = time.perf_counter() - started
    yield Figure(f"API: train {MOST_PARTS:,} parts", seconds, 60, "s")
    times = []
    for part, photo in newcomers:
        drawing = ContentFile(samples.dxf(*part.views[0].rings), f"{part.name}.dxf")
        start_to_end, (index, scene) = timed(lambda a=drawing, b=photo: _add_and_find(client, catalogue, a, b))
        assert part.name in str(scene["recognition"]["detections"]), scene
        times.append(start_to_end)
    yield Figure(f"API: upload a DXF to {MOST_PARTS:,} parts, train, and find it", statistics.median(times), 2, "s")
    size = sum(artefact["size"] for artefact in index["artefacts"])
    yield Figure("API: what that index adds to the disk", size / 1e6, None, "MB")
    yield from _requests(client, catalogue, index["id"], scene)


def _requests(client, catalogue, index, scene):
    [found] = scene["recognition"]["detections"]
    order = client.api("orders/", catalogue=catalogue, name="Order", text=f"2 x {found['name']}")["id"]
    client.api(f"orders/{order}/photos/", scenes=[scene["id"]])
    for label, path in (
        ("Page: a scene", f"/scenes/{scene['id']}/"),
        (f"Page: a part among {MOST_PARTS:,}", f"/parts/{found['part']}/"),
        (f"Page: an index of {MOST_PARTS:,} parts", f"/indexes/{index}/"),
        ("Page: an order", f"/orders/{order}/"),
        ("Page: a scene's overlay", f"/scenes/{scene['id']}/result.jpg"),
        ("API: a scene's result", f"/api/v1/scenes/{scene['id']}/"),
        ("API: an order's count", f"/api/v1/orders/{order}/count/"),
    ):
        yield Figure(label, median_ms(client.fetch, [path] * 7, time.perf_counter), None, "ms")
    for label, path, form in (
        ("API: accept a find", "verdicts/", {"action": "accept", "detection": found["id"]}),
        ("API: export 3 scenes as XLSX", "exports/", {"catalogue": catalogue, "format": "xlsx", "wait": 60}),
    ):
        milliseconds = median_ms(lambda form, path=path: client.api(path, **form), [form] * 3, time.perf_counter)
        yield Figure(label, milliseconds, None, "ms")


def _add_and_find(client, catalogue, drawing, photo):
    client.api("uploads/", catalogue=catalogue, files=[drawing], wait=60)
    index = client.api("indexes/", catalogue=catalogue, wait=60)
    return index, client.api("scenes/", catalogue=catalogue, image=ContentFile(photo.read_bytes(), "a.jpg"), wait=60)


def _enter(catalogue_id, rings):
    """Straight into the tables, since uploading is timed by the server's own benchmark."""
    from webrec.catalogue.models import Catalogue, Part, Revision, View

    catalogue = Catalogue.objects.get(pk=catalogue_id)
    covers = Revision.objects.bulk_create([Revision.of(Outline(each), catalogue, True) for each in rings.values()])
    parts = Part.objects.bulk_create(
        Part(catalogue=catalogue, name=name, search_text=name, cover=cover, added_in=0, changed_in=0)
        for name, cover in zip(rings, covers, strict=True)
    )
    View.objects.bulk_create(View(part=part, made_for=part, revision=part.cover) for part in parts)
