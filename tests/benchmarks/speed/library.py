"""The library's features, in CPU time on one core."""

import io
import time
from dataclasses import replace

import cv2
import numpy as np
import psutil

from recognition import Index, Part, read_image, recognize
from recognition.measuring.settings import Measuring, Spec
from recognition.orders.counting import check_order
from recognition.orders.photos import Photo
from recognition.overlay import draw_overlay
from recognition.reading.models import examine
from recognition.snapping import Hint, snap
from recognition.synthetic import settings
from recognition.synthetic.benches import SHEET, compose_bench, sized
from tests import pdfs, samples, solids
from tests.benchmarks.accuracy import HEAP
from tests.benchmarks.speed.figures import Figure, median_ms, timed
from tests.benchmarks.speed.material import MOST_PARTS, SEED, plate
from tests.pictures import disc, shape
from tests.samples import read_outlines

CHECKED = Measuring(spec=Spec(tolerance=0.5))
LARGE = replace(HEAP, size=(4000, 3000), count=(40, 50), strangers=(5, 5), diameter=(200, 700))
PHONE = replace(
    settings.PERSPECTIVE,
    size=(4000, 3000),
    count=(10, 10),
    diameter=(400, 900),
    tilt=(0, 20),
    grounds=("paper", "wood"),
)


def figures(material):
    yield from _scenes(material)
    yield from _catalogues(material)
    yield from _features(material)
    yield from _hard_scenes(material)


def _floor(content):
    """The least that any method spends on a scene: decode it, find its edges and trace them."""
    grey = cv2.cvtColor(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR), cv2.COLOR_BGR2GRAY)
    cv2.findContours(cv2.Canny(cv2.GaussianBlur(grey, (5, 5), 1), 40, 100), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)


def _floors(label, index, photos, limit):
    recognize(index, read_image(photos[0].path))
    own, floors = [], []
    for photo in photos:
        own.append(timed(lambda path=photo.path: recognize(index, read_image(path)), time.process_time)[0])
        floors.append(timed(lambda path=photo.path: _floor(path.read_bytes()), time.process_time)[0])
    yield Figure(label, np.median(own) / np.median(floors), limit, "floors")
    if len(photos) >= 20:
        yield Figure(f"{label}: slowest in twenty", np.percentile(own, 95) / np.median(own), 3, "medians")


def _scenes(material):
    index = Index.train(material.mixed)
    for label, setting, count, limit in (
        ("Backlit heap, 20 parts", HEAP, 40, 2.5),
        ("Clutter, 20 parts", settings.CLUTTER, 20, 4),
        ("Clutter at a slant, 20 parts", settings.PERSPECTIVE, 12, 4),
        ("12 megapixels, 45 pieces", LARGE, 3, 2.5),
        ("A phone's 12 megapixels, ten parts on a table", PHONE, 4, 2),
    ):
        yield from _floors(label, index, material.photos(label, material.mixed, setting, count), limit)


def _catalogues(material):
    for count, limit in ((1000, 3.5), (MOST_PARTS, 5)):
        index = material.index(count)
        yield Figure(f"Train {count:,} outlines", material.training_seconds[count], None, "s")
        photos = material.photos(f"heap of {count}", material.plates[:count], HEAP, 40)
        yield from _floors(f"Backlit heap, {count:,} parts", index, photos, limit)
    index.save(path := material.folder / "library.webrec")
    seconds, index = timed(lambda: _opened(path))
    yield Figure(f"Open an index of {MOST_PARTS:,} parts", seconds, 0.5, "s")
    new = plate(MOST_PARTS)
    [photo] = material.photos("new", [new], replace(settings.BACKLIT, count=(1, 1)), 1)
    seconds, result = timed(lambda: recognize(index.updated([new]), read_image(photo.path)))
    assert [found.part for found in result.detections] == [new.name]
    yield Figure(f"Add a part to {MOST_PARTS:,} and find it", seconds, 2, "s")
    path.unlink()


def _opened(path):
    index = Index.load(path)
    index.proposers("auto")
    return index


def _features(material):
    parts, index = material.mixed, Index.train(material.mixed)
    photos = material.photos("features", parts, HEAP, 7)
    heaps = [read_image(photo.path) for photo in photos]
    results = [(pixels, recognize(index, pixels)) for pixels in heaps]
    drawings = [samples.dxf(*part.views[0].rings) for part in parts]
    sightings = [Photo.of(str(number), result) for number, (_, result) in enumerate(results)]
    in_mm, rng = [Part(part.name, (sized(part.views[0], 55),)) for part in parts[:6:2]], np.random.default_rng(SEED)
    drawn, sheets = Index.train(in_mm), [compose_bench(in_mm, SHEET, rng).scene.pixels for _ in range(3)]
    five_lines = Index.train(parts[:10], "five-lines")
    for label, work, items in (
        ("Read a DXF of polylines", lambda drawing: read_outlines(io.BytesIO(drawing), "part.dxf"), drawings),
        ("Backlit heap, with its trace", lambda pixels: recognize(index, pixels, explain=True), heaps),
        ("Backlit heap by five-lines, 10 parts", lambda pixels: recognize(five_lines, pixels, "five-lines"), heaps),
        ("Snap a part to a click", lambda photo: _snap(parts, photo), photos),
        ("Count an order in 7 photos", lambda some: check_order({parts[0].name: 3}, some), [sightings] * 3),
        (
            "Measure and check 3 parts on a sheet with markers",
            lambda pixels: recognize(drawn, pixels, measuring=CHECKED),
            sheets,
        ),
        ("Draw an overlay", lambda pair: draw_overlay(*pair), results),
    ):
        yield Figure(label, median_ms(work, items), None, "ms")
    faces = ("".join(pdfs.line(*ring, ring[0]) for ring in _on_paper(part.views[0])) for part in parts)
    pages = [pdfs.pdf(pdfs.sheet(face)) for face in faces]
    yield Figure(
        "Read a PDF drawing sheet", median_ms(lambda page: examine(io.BytesIO(page), "part.pdf"), pages), 1000, "ms"
    )
    yield from step_figures()


def step_figures():
    def with_children():
        return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children())

    usual, tenfold = (
        median_ms(lambda data: examine(io.BytesIO(data), "part.step"), [data] * 5, with_children)
        for data in (solids.step_file(solids.perforated(holes)) for holes in (50, 500))
    )
    yield Figure("Read a STEP part with 50 holes", usual, 1000, "ms")
    yield Figure("The same with 500 holes", tenfold / usual, 12, "times that")


def _on_paper(outline):
    """Its rings, stretched to the place of the view on `pdfs.sheet`."""
    low, size = outline.rings[0].min(0), np.ptp(outline.rings[0], axis=0)
    return [(ring - low) / size * (80, 50) + 20 for ring in outline.rings]


def _snap(parts, photo):
    wanted, pixels = photo.placements[0], read_image(photo.path)
    part = next(part for part in parts if part.name == wanted.part)
    return snap(part, pixels, Hint(wanted.outline.polygon.point_on_surface().coords[0]), pixels.shape[1::-1])


def _hard_scenes(material):
    """Each at 3 and at 12 megapixels. Time that grows with the pixels gives a ratio near 1."""
    index = Index.train([*material.mixed, Part("washer", (shape(disc(0, 0, 30), disc(0, 0, 14)),))])
    for label, draw in (
        ("Pure noise", _noise),
        ("Dense texture", _texture),
        ("A perforated sheet", _perforations),
        ("2,000 washers", _washers),
    ):
        (small, _), (large, result) = (
            timed(lambda pixels=pixels: recognize(index, pixels), time.process_time)
            for pixels in (draw(2000, 1500), draw(4000, 3000))
        )
        outcome = f"{len(result.detections):,} found{', cut short' * result.cut_short}"
        yield Figure(f"{label}, 12 megapixels ({outcome})", large, None, "s")
        yield Figure(f"{label}: time a pixel at 12 megapixels over that at 3", large / small / 4, 1.25, "times")


def _noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def _texture(width, height):
    return cv2.resize(_noise(width // 7, height // 7), (width, height), interpolation=cv2.INTER_NEAREST)


def _perforations(width, height):
    cell = cv2.circle(np.full((14, 14), 30, np.uint8), (7, 7), 4, 220, cv2.FILLED, cv2.LINE_AA)
    return np.tile(cell, (height // 14, width // 14))


def _washers(width, height):
    cell = cv2.circle(np.full((75, 80), 220, np.uint8), (40, 37), 30, 30, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(cell, (40, 37), 14, 220, cv2.FILLED, cv2.LINE_AA)
    return cv2.GaussianBlur(np.tile(cell, (height // 75, width // 80)), (0, 0), 0.8)
