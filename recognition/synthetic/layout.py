"""Where the parts lie, and how much of each can be seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.synthetic.camera import Camera
from recognition.synthetic.drafting import Rng, on_circle
from recognition.synthetic.settings import Setting

_TRIES = 40
_SAMPLES = 400  # along an outline, to measure its visible share
_CLEARANCE = 3  # pixels; nearer than this to another part or the frame, an edge is not clearly seen


@dataclass(frozen=True, eq=False)
class Placement:
    part: str  # empty for a stranger
    scene_from_model: np.ndarray  # for the part's first view
    visible: float  # the share of its outline, holes included, that is in the frame and not hidden
    outline: Outline  # in the scene
    model: Outline
    mirrored: bool

    @property
    def diameter(self) -> float:
        return 2 * float(shapely.minimum_bounding_radius(self.outline.polygon))


def points_along(outline: Outline, count: int = _SAMPLES) -> np.ndarray:
    """Points (count, 2) spread evenly over all the rings."""
    closed = [np.vstack([ring, ring[:1]]) for ring in outline.rings]
    steps = np.concatenate([np.r_[0, np.hypot(*np.diff(ring, axis=0).T)] for ring in closed])
    places = (np.arange(count) + 0.5) / count * steps.sum()
    return np.stack([np.interp(places, steps.cumsum(), axis) for axis in np.vstack(closed).T], axis=1)


def lay_out(parts: Sequence[Part], setting: Setting, camera: Camera, rng: Rng) -> list[Placement]:
    count = rng.integers(*setting.count, endpoint=True)
    wanted = [parts[number] for number in rng.choice(len(parts), count)] if count else []
    return drop_all(strangers_among(wanted, setting, rng), setting, camera, rng)


def strangers_among(parts: Sequence[Part], setting: Setting, rng: Rng) -> list[Part]:
    wanted = list(parts)
    for _ in range(rng.integers(*setting.strangers, endpoint=True)):
        maker = setting.stranger_makers[rng.integers(len(setting.stranger_makers))]
        wanted.insert(rng.integers(len(wanted) + 1), Part("", (maker(rng),)))
    return wanted


def drop_all(
    wanted: Sequence[Part], setting: Setting, camera: Camera, rng: Rng, area: shapely.Polygon | None = None
) -> list[Placement]:
    """Drop parts one by one, lowest first, wherever each stays visible enough, and in the `area` if there is one."""
    placed: list[Placement] = []
    covers: list[shapely.Polygon] = []
    points, seen = np.empty((0, _SAMPLES, 2)), np.empty((0, _SAMPLES), bool)
    for part in wanted:
        for _ in range(_TRIES if area is None else 20 * _TRIES):
            new = _drop(part, placed, setting, camera, rng)
            if area is not None and not area.contains(new.outline.polygon):
                continue
            own = points_along(new.outline)
            own_seen = (np.abs(own - camera.middle) < camera.middle - _CLEARANCE).all(1)
            if not (setting.cut_by_frame or own_seen.all()):
                continue
            # Against the light, parts merge, so the lower also hides the upper.
            if not setting.grounds or setting.min_visible == 1:
                for cover in covers:
                    own_seen &= ~shapely.contains_xy(cover, own)
            cover = new.outline.polygon.buffer(_CLEARANCE, quad_segs=2)
            shapely.prepare(cover)
            still_seen = np.vstack([seen & ~shapely.contains_xy(cover, points[..., 0], points[..., 1]), own_seen])
            needs = [setting.min_visible if each.part or setting.min_visible == 1 else 0.2 for each in (*placed, new)]
            if (still_seen.mean(1) >= needs).all():
                placed, covers, points, seen = [*placed, new], [*covers, cover], np.vstack([points, [own]]), still_seen
                break
    return [replace(each, visible=float(shown.mean())) for each, shown in zip(placed, seen, strict=True)]


def _drop(part: Part, placed: list[Placement], setting: Setting, camera: Camera, rng: Rng) -> Placement:
    model = part.views[0]
    diameter = np.exp(rng.uniform(*np.log(setting.diameter)))
    if setting.px_per_mm and model.mm_per_unit:
        diameter = model.diameter * model.mm_per_unit * setting.px_per_mm
    margin = np.minimum(0 if setting.cut_by_frame else 0.35 * diameter, camera.middle)
    spot = rng.uniform(margin, 2 * camera.middle - margin)
    if placed and setting.min_visible < 1 and rng.random() < setting.heaped:
        under = placed[rng.integers(len(placed))]
        offset = on_circle(np.array(rng.uniform(0, 7)), rng.uniform(0.15, 0.4) * (diameter + under.diameter))
        spot = (under.outline.rings[0].mean(0) + offset).clip(0, 2 * camera.middle)
    mirrored = bool(part.reversible and rng.random() < setting.turned_over)
    scale = diameter / (2 * shapely.minimum_bounding_radius(model.polygon))
    on_table = project(np.linalg.inv(camera.scene_from_table()), spot)
    return place(part, camera.scene_from_table() @ similarity(scale, rng.uniform(0, 360), tuple(on_table)), mirrored)


def place(part: Part, scene_from_centred: np.ndarray, mirrored: bool = False) -> Placement:
    """The part under a pose that starts from its centroid."""
    model = part.views[0]
    scene_from_model = (
        scene_from_centred
        @ np.diag([-1.0 if mirrored else 1.0, -1.0 if model.y_up else 1.0, 1.0])
        @ similarity(shift=tuple(-shapely.get_coordinates(model.polygon.centroid)[0]))
    )
    scene_from_model /= scene_from_model[2, 2]
    return Placement(part.name, scene_from_model, 1.0, model.transformed(scene_from_model), model, mirrored)
