"""Catalogues and scenes of every kind mixed, for fitting the score and for checking it."""

from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.synthetic.drafting import Rng, largest
from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.grounds import TEXTURES
from recognition.synthetic.scenes import Scene, compose
from recognition.synthetic.settings import Setting
from recognition.synthetic.shapes import blank, catalogue, figure, hook, paddle, plain, plate, polygon, tag

SEED, CATALOGUES, SCENES = 1, 180, 16  # the cascade and the score are fitted to these
_MIXES = (
    (plate, figure, tag, hook, paddle),
    (tag, tag, plate),
    (plate, tag, figure, polygon, plain, tag, blank),
    (figure, polygon, hook, paddle),
    (polygon, polygon, plate, figure),
)


def assorted_trial(seed: int, number: int, scenes: int = SCENES) -> tuple[list[Part], list[Scene]]:
    """Parts as they are enrolled, and scenes of those parts as they were really made."""
    rng, makers = np.random.default_rng([seed, number]), _MIXES[number % len(_MIXES)]
    parts = catalogue(int(rng.choice([8, 20, 40] if plain in makers else [10, 20, 50, 200, 600])), rng, makers)
    made = [Part(part.name, (_as_made(part.views[0], rng),)) for part in parts[:60]]
    return parts, [compose(made, _any_setting(rng), rng) for _ in range(scenes)]


def _as_made(outline: Outline, rng: Rng) -> Outline:
    """Two parts in five are a little out of shape, as moulded parts and traced photos are, and a few are damaged."""
    shape, size = outline.polygon, outline.diameter
    if rng.random() < 0.08:
        x, y = shape.exterior.interpolate(rng.random(), normalized=True).coords[0]
        spot = shapely.Point((x, y) if rng.random() < 0.5 else (0.6 * x, 0.6 * y))
        shape = largest(shape - spot.buffer(size * rng.uniform(0.01, 0.03)))
    if rng.random() < 0.6:
        return Outline.from_polygon(shape)
    waves = rng.normal(0, 1, (8, 2, 2)) * np.geomspace(4, 50, 8)[:, None, None] / size
    heights = size * rng.uniform(0.0004, 0.003) * np.geomspace(1, 0.3, 8)[:, None, None]
    phases = rng.uniform(0, 7, (8, 1, 2))
    warped = shapely.transform(
        shape.segmentize(size / 60), lambda at: at + (heights * np.sin(at @ waves + phases)).sum(0)
    )
    return Outline.from_polygon(largest(warped.buffer(0)))


def _any_setting(rng: Rng) -> Setting:
    size = rng.choice([60, 110, 200, 280, 280, 280, 350, 500])
    setting = Setting(
        size=(640, 480) if size < 150 else (1024, 768),
        count=(1, 3) if size > 400 else (2, 7),
        strangers=(0, 2) if size > 400 else (0, 4),
        stranger_makers=(tag, tag, tag, tag, blank, blank, plate, figure, plain),
        diameter=(0.7 * size, 1.4 * size),
        min_visible=rng.choice([0.45, 0.45, 0.6, 1]),
        cut_by_frame=rng.random() < 0.6,
        turned_over=0.5,
        tilt=(5, 55) if rng.random() < 0.4 else (0, 0),
        noise=(1, 4),
        jpeg=int(rng.integers(75, 96)),
    )
    if rng.random() < 0.15:  # where nothing is found for sure, a doubtful match is likelier to be wrong
        setting = replace(setting, count=(0, 0), strangers=(3, 6))
    if rng.random() < 0.7:
        finishes = tuple(FINISHES) if rng.random() < 0.5 else ("plain", "plain", "stained")
        grounds = ("paper",) if rng.random() < 0.2 else TEXTURES
        setting = replace(setting, grounds=grounds, finishes=finishes, shadow=0.55, contrast=rng.uniform(30, 70))
    if rng.random() < 0.4:  # made and photographed as in a workshop
        setting = replace(
            setting,
            thickness=rng.choice([0, 0.01, 0.025]),
            kerf=rng.choice([0.001, 0.004, 0.009]),
            roughness=rng.choice([0, 0.3, 0.6, 1.2]) * min(size / 200, 1),
            distortion=rng.choice([0, 0.02]),
            exposure=(0.25, 1.1),
            blur=(0.6, 1.9),
        )
    return setting
