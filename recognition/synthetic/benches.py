"""Photos of parts at their real size, on a marker sheet or among loose markers, and parts with known defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
from shapely import affinity

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration import sheets
from recognition.synthetic.camera import Camera
from recognition.synthetic.drafting import Rng
from recognition.synthetic.layout import drop_all, strangers_among
from recognition.synthetic.scenes import Scene, ground_of, photograph
from recognition.synthetic.settings import Setting

_GRID = 8  # pixels between the points at which the lens is undone
_PAPER, _INK = 228.0, 35.0

# An A4 sheet fills most of a 3-megapixel frame.
SHEET = Setting(size=(2000, 1500), px_per_mm=5.4, grounds=("wood",), min_visible=1, shadow=0.3, contrast=90, jpeg=92)


@dataclass(frozen=True, eq=False)
class Bench:
    scene: Scene
    camera: Camera
    scene_from_mm: np.ndarray  # from the sheet's millimetres, before the lens
    distance: float  # mm from the camera straight down to the table


def sized(outline: Outline, diameter: float) -> Outline:
    """The shape as a drawing in mm."""
    return Outline(tuple(ring * diameter / outline.diameter for ring in outline.rings), outline.y_up, 1.0)


def compose_bench(
    parts: Sequence[Part], setting: Setting, rng: Rng, markers: str | None = "a4", camera: Camera | None = None
) -> Bench:
    """Each part once, if it fits, at `setting.px_per_mm`. `markers` is one of `sheets.PAGE_KINDS`, or None."""
    assert setting.px_per_mm
    camera = camera or Camera.draw(setting, rng)
    depth = setting.px_per_mm * setting.thickness_mm
    radiance, area = ground_of(setting, camera, rng), None
    table_from_mm = similarity(setting.px_per_mm, rng.uniform(-4, 4))
    if markers in sheets.SHEETS:
        page = sheets.SHEETS[markers]
        table_from_mm = table_from_mm @ similarity(shift=(-page.size[0] / 2, -page.size[1] / 2))
        _lay_page(radiance, page, camera.scene_from_table(depth) @ table_from_mm, camera, setting.px_per_mm)
        area = shapely.Polygon(project(camera.scene_from_table() @ table_from_mm, page.free_area))
    elif markers:
        half = 0.8 * camera.middle / setting.px_per_mm - 150
        for corner, page in zip(2 * sheets.SQUARE - 1, sheets.LOOSE.values(), strict=False):
            mm_from_page = similarity(1, rng.uniform(0, 360), tuple(corner * half)) @ similarity(shift=(-105, -115))
            scene_from_page = camera.scene_from_table(depth) @ table_from_mm @ mm_from_page
            _lay_page(radiance, page, scene_from_page, camera, setting.px_per_mm)
        free = (2 * sheets.SQUARE - 1) * (half - (200, 0))
        area = shapely.Polygon(project(camera.scene_from_table() @ table_from_mm, free))
    heap = drop_all(strangers_among(parts, setting, rng), setting, camera, rng, area)
    distance = (camera.focal * np.cos(camera.tilt) + depth) / setting.px_per_mm
    scene = photograph(heap, radiance, setting, camera, rng)
    return Bench(scene, camera, camera.scene_from_table(depth) @ table_from_mm, float(distance))


def _lay_page(
    radiance: np.ndarray, page: sheets.Page, scene_from_mm: np.ndarray, camera: Camera, density: float
) -> None:
    factor = max(int(sheets.DOTS_PER_MM / density), 1)
    drawn = sheets.draw_page(page)
    height, width = (side // factor for side in drawn.shape)
    drawn = cv2.resize(drawn[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)
    dots_from_scene = similarity(sheets.DOTS_PER_MM / factor, 0, (-0.5, -0.5)) @ np.linalg.inv(scene_from_mm)
    corners = camera.through_lens(project(scene_from_mm, sheets.SQUARE * page.size))
    low = np.clip(corners.min(0).astype(int) - 4 * _GRID, 0, camera.size)
    high = np.clip(corners.max(0).astype(int) + 4 * _GRID, 0, camera.size)
    window = radiance[low[1] : high[1], low[0] : high[0]]
    if not window.size:
        return
    rows, columns = (side // _GRID + 1 for side in window.shape[:2])
    real = ideal = np.mgrid[:rows, :columns].reshape(2, -1).T[:, ::-1] * _GRID + (_GRID - 1) / 2 + low
    for _ in range(8):
        ideal = ideal + real - camera.through_lens(ideal)
    coarse = project(dots_from_scene, ideal).reshape(rows, columns, 2).astype(np.float32)
    places = cv2.resize(coarse, None, fx=_GRID, fy=_GRID)[: window.shape[0], : window.shape[1]]
    white, covered = (cv2.remap(each, places, None, cv2.INTER_LINEAR) for each in (drawn, np.full_like(drawn, 255)))
    light, share = white * np.float32((_PAPER - _INK) / 255), covered * np.float32(1 / 255)
    for channel in np.atleast_3d(window).transpose(2, 0, 1):
        channel += share * (_INK - channel) + light


DEFECTS = ("missing-material", "excess-material", "missing-hole", "extra-hole", "misplaced-hole")

LARGEST_MISSING_HOLE = 0.2  # of the outline's length. A ring without its bore is no faulty ring but a disc


def spoiled(outline: Outline, kind: str, size: float, rng: Rng) -> tuple[Outline, np.ndarray] | None:
    """The outline with one of DEFECTS, and its place. None if the shape has no room for it.

    `size` is the depth of a nick or burr, the diameter of an extra hole, or how far a hole is moved.
    """
    shape, holes = outline.polygon, list(outline.rings[1:])
    for _ in range(30):
        if kind.endswith("material"):
            made, place = _nicked(shape, size, kind == "excess-material", rng)
        elif kind == "extra-hole":
            place = rng.uniform(shape.bounds[:2], shape.bounds[2:])
            roomy = shape.contains(shapely.Point(place).buffer(size / 2 + 0.025 * outline.diameter))
            made = shape.difference(shapely.Point(place).buffer(size / 2)) if roomy else None
        elif holes:
            number, turn = rng.integers(len(holes)), rng.uniform(0, 2 * np.pi)
            made = shapely.Polygon(outline.rings[0], holes[:number] + holes[number + 1 :])
            hole = shapely.Polygon(holes[number])
            if kind == "missing-hole" and hole.length > LARGEST_MISSING_HOLE * shape.length:
                continue
            if kind == "misplaced-hole":
                hole = affinity.translate(hole, size * np.cos(turn), size * np.sin(turn))
                made = made.difference(hole) if made.contains(hole.buffer(0.015 * outline.diameter)) else None
            place = shapely.get_coordinates(hole.centroid)[0]
        else:
            return None
        if isinstance(made, shapely.Polygon):
            return replace(outline, rings=Outline.from_polygon(made).rings), place
    return None


def _nicked(
    shape: shapely.Polygon, depth: float, outwards: bool, rng: Rng
) -> tuple[shapely.Geometry | None, np.ndarray]:
    """A round or square tool, two to five times as wide as it is deep, anywhere on the rim or in a hole."""
    along = rng.uniform(0, shape.boundary.length)
    place, ahead = shapely.get_coordinates(shapely.line_interpolate_point(shape.boundary, [along, along + depth / 9]))
    tool = shapely.Point(0, 0).buffer(1) if rng.random() < 0.5 else shapely.box(-1, -1, 1, 1)
    tool = affinity.scale(tool, depth * rng.uniform(1, 2.5), depth)
    tool = affinity.translate(affinity.rotate(tool, np.angle((ahead - place) @ (1, 1j), deg=True)), *place)
    made = shape.union(tool) if outwards else shape.difference(tool)
    if not isinstance(made, shapely.Polygon) or len(made.interiors) != len(shape.interiors):
        return None, place
    # At a corner or in a narrow place the same tool makes a defect of another depth.
    reached = shapely.hausdorff_distance(
        made.boundary.intersection(tool.buffer(1e-6)), shape.boundary.intersection(tool)
    )
    return (made if 0.98 * depth <= reached <= 1.3 * depth else None), place
