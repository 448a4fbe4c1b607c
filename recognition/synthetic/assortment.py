"""Catalogues and scenes of every kind mixed, for fitting the score and for checking it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import similarity
from recognition.synthetic.drafting import Rng, largest, on_circle, rounded
from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.goods import circlip, coin, key, nail, nut, polyomino, strip, tile, tool, washer
from recognition.synthetic.grounds import TABLES, TEXTURES
from recognition.synthetic.scenes import Scene, compose
from recognition.synthetic.settings import Setting
from recognition.synthetic.shapes import Maker, blank, catalogue, figure, hook, paddle, plain, plate, polygon, tag
from recognition.synthetic.staging import Kind, backlit, elsewhere, foreign, loose, nest, packed, pile, tiled

SEED, CATALOGUES, SCENES = 1, 288, 8  # the cascade and the score are fitted to these
_MIXES = (
    (plate, figure, tag, hook, paddle),
    (tag, tag, plate),
    (plate, tag, figure, polygon, plain, tag, blank),
    (figure, polygon, hook, paddle),
    (polygon, polygon, plate, figure),
    (polygon,),
)


class Trade(NamedTuple):
    """What one kind of user enrols and photographs."""

    makers: tuple[Maker, ...]
    counts: tuple[int, ...]  # of parts in the catalogue
    kinds: tuple[Kind, ...]  # of scene, in turn
    diameter: tuple[float, float]  # of a middling part, in pixels
    traced: float  # the chance that the catalogue is traced from photos


_EVERYTHING = (nail, strip, key, circlip, figure, tool, washer, tile, nut, hook, polyomino, blank, tag, coin, paddle)
# Only trades with scenes from `elsewhere` use real photographs. The first two have none, so a small fit needs none.
TRADES = (
    Trade(
        (plate, plate, tag, figure, plain),
        (10, 30, 100),
        (loose, pile, nest, pile, nest, loose, foreign, nest),
        (130, 300),
        0,
    ),
    Trade((tile,), (1, 3, 5, 8), (tiled, loose, tiled, foreign, backlit, tiled, loose, foreign), (50, 170), 0.4),
    Trade(
        (washer, nut, coin, circlip, washer, nail),
        (2, 3, 5, 10),
        (packed, loose, foreign, packed, loose, elsewhere, backlit, loose),
        (36, 150),
        0.7,
    ),
    Trade(
        (key, tool, nail, tool, hook, key), (4, 8, 20), (loose, foreign, loose, elsewhere, loose, pile), (170, 700), 0.9
    ),
    Trade(
        (plate, tag, polygon, blank, strip),
        (10, 30, 200),
        (pile, loose, nest, foreign, pile, nest, loose, elsewhere),
        (130, 300),
        0.15,
    ),
    Trade(
        (polyomino, polyomino, strip, polyomino, tile),
        (3, 6, 12),
        (loose, tiled, foreign, loose, tiled, loose, elsewhere),
        (70, 200),
        0.5,
    ),
    Trade(
        (nail, strip, nail),
        (2, 4, 9),
        (loose, foreign, elsewhere, loose, packed, foreign, backlit, loose),
        (140, 450),
        0.6,
    ),
    Trade(_EVERYTHING, (12, 24, 48), (loose, foreign, elsewhere, loose, loose, foreign, pile, loose), (70, 400), 0.8),
)
_LEAST_DIAMETER, _LEAST_WIDTH = 30, 4  # in pixels, of a part that is put in a scene


def training_trial(seed: int, number: int, scenes: int = SCENES) -> tuple[list[Part], list[Scene]]:
    """Assorted and staged trials in turn."""
    return (staged_trial if number % 2 else assorted_trial)(seed, number // 2, scenes)


def is_traced(number: int, parts: list[Part]) -> bool:
    """Whether the parts of that training trial are as if traced from photos."""
    return bool(number % 2) and parts[0].views[0].mm_per_unit is None


def staged_trial(seed: int, number: int, scenes: int = SCENES) -> tuple[list[Part], list[Scene]]:
    """The catalogue of one of the trades, and scenes of solid specimens of its parts."""
    rng, trade = np.random.default_rng([seed, number, 1]), TRADES[number % len(TRADES)]
    designs = list(_distinct(catalogue(int(rng.choice(trade.counts)), rng, trade.makers), rng))
    traced = rng.random() < trade.traced
    parts = _all_traced(designs, rng) if traced else designs
    made = [Part(part.name, (_specimen(part.views[0], traced, rng),)) for part in designs[:40]]
    kinds = (trade.kinds[count % len(trade.kinds)] for count in range(scenes))
    return parts, [kind(*_staged_setting(made, trade, rng), rng) for kind in kinds]


def _distinct(parts: list[Part], rng: Rng) -> Iterator[Part]:
    """Each with a real size, and without the twins that makers of few shapes give."""
    seen = set()
    for part in parts:
        view = part.views[0]
        if (shape := (round(view.polygon.area, 3), round(view.polygon.length, 3))) not in seen:
            seen.add(shape)
            yield Part(part.name, (replace(view, mm_per_unit=view.mm_per_unit or rng.uniform(0.5, 1.1)),))


def _width(outline: Outline) -> float:
    return 2 * outline.polygon.area / outline.polygon.length


def _all_traced(designs: list[Part], rng: Rng) -> list[Part]:
    """Half of the users photograph all their parts from one distance."""
    in_proportion = rng.random() < 0.5
    sizes = [(part.views[0].mm_per_unit or 1) if in_proportion else rng.uniform(0.3, 2) for part in designs]
    return [
        Part(part.name, (_as_traced(part.views[0], rng).transformed(similarity(size)),))
        for part, size in zip(designs, sizes, strict=True)
    ]


def _as_traced(outline: Outline, rng: Rng) -> Outline:
    """As from a photo of a solid thing: with some of a wall or shadow, out of shape, blunt, ragged, and of no size."""
    size, care = min(outline.diameter, 8 * _width(outline)), rng.choice([0.4, 1, 1, 2])
    wall = on_circle(np.array(rng.uniform(0, 7)), size * care * rng.uniform(0, 0.02))
    shape = largest(outline.polygon | shapely.transform(outline.polygon, lambda at: at + wall))
    if rng.random() < 0.3:  # a shadow joins it, or a highlight is lost
        spot = shape.exterior.interpolate(rng.random(), normalized=True).buffer(size * rng.uniform(0.1, 0.3))
        moved = shape.buffer(size * rng.uniform(0.01, 0.045) * rng.choice([1, 1, -0.6]))
        shape = largest((shape - spot) | (moved & spot.buffer(1e-3 * size)))
    shape = rounded(shape, size * rng.uniform(0.002, 0.012)).segmentize(outline.diameter / 120)
    slant = np.eye(2) + rng.normal(0, 0.018 * care, (2, 2))
    waves = rng.normal(0, 1, (8, 2, 2)) * np.geomspace(3, 40, 8)[:, None, None] / outline.diameter
    heights = size * care * rng.uniform(0.001, 0.006) * np.geomspace(1, 0.2, 8)[:, None, None]
    phases = rng.uniform(0, 7, (8, 1, 2))
    shape = shapely.transform(shape, lambda at: at @ slant + (heights * np.sin(at @ waves + phases)).sum(0))
    return Outline.from_polygon(largest(shape.buffer(0)))


def _specimen(design: Outline, traced: bool, rng: Rng) -> Outline:
    """The one that is photographed is seldom the one that was traced."""
    if not traced or _width(design) < 0.08 * design.diameter or rng.random() < 0.5:
        return design
    return replace(_as_made(design, rng), mm_per_unit=design.mm_per_unit)


def _staged_setting(parts: list[Part], trade: Trade, rng: Rng) -> tuple[list[Part], Setting]:
    """A setting, and the parts that are of a size to be seen in it."""
    diameter = np.exp(rng.uniform(*np.log(trade.diameter)))
    size = (640, 480) if diameter < 100 else (800, 600) if diameter < 200 else (1024, 768)
    views = [part.views[0] for part in parts]
    lengths, widths = np.array([np.multiply((view.diameter, _width(view)), view.mm_per_unit or 1) for view in views]).T
    chosen = rng.integers(len(parts))
    px_per_mm = max(diameter / lengths[chosen], 1.01 * _LEAST_WIDTH / widths[chosen])
    fitting = (lengths * px_per_mm >= _LEAST_DIAMETER) & (widths * px_per_mm >= _LEAST_WIDTH)
    fitting &= lengths * px_per_mm < 0.7 * size[0]
    fitting[chosen] = True
    blocks = polyomino in trade.makers[:1] and rng.random() < 0.5
    photographs = ("photograph",) * (elsewhere in trade.kinds)
    setting = Setting(
        size=size,
        count=(1, 3) if diameter > 300 else (1, 7),
        strangers=(0, 2),
        stranger_makers=trade.makers if rng.random() < 0.7 else _EVERYTHING,
        diameter=(0.7 * diameter, 1.3 * diameter),
        px_per_mm=px_per_mm,
        heaped=rng.choice([0, 0.3]),
        min_visible=rng.choice([0.6, 1, 1, 1]),
        cut_by_frame=rng.random() < 0.3,
        turned_over=0.5,
        tilt=(0, rng.choice([0, 4, 12, 35])),
        focal=(0.8, 1.6),
        grounds=TEXTURES if rng.random() < 0.15 else TABLES + photographs,
        contrast=rng.uniform(25, 110),
        thickness_mm=rng.uniform(8, 16) if blocks else min(np.exp(rng.uniform(0, np.log(10))), 0.1 * lengths[chosen]),
        kerf=rng.choice([0, 0.001]),
        roughness=rng.choice([0, 0, 0.25]),
        exposure=(0.6, 1.15),
        blur=(0.5, 1.1 if diameter < 100 else 1.7),
        noise=(0.7, 4),
        sharpening=rng.choice([0, rng.uniform(0.3, 1.3)]),
        jpeg=int(rng.integers(65, 96)),
    )
    return [part for part, fits in zip(parts, fitting, strict=True) if fits], setting


def assorted_trial(seed: int, number: int, scenes: int = SCENES) -> tuple[list[Part], list[Scene]]:
    """Parts as they are enrolled, and scenes of those parts as they were really made."""
    rng, makers = np.random.default_rng([seed, number]), _MIXES[number % len(_MIXES)]
    parts = catalogue(int(rng.choice([8, 20, 40] if plain in makers else [10, 20, 50, 200, 1000])), rng, makers)
    made = [Part(part.name, (_as_made(part.views[0], rng),)) for part in parts[:60]]
    return parts, [compose(made, _any_setting(rng), rng) for _ in range(scenes)]


def _as_made(outline: Outline, rng: Rng) -> Outline:
    """Two parts in five are a little out of shape, as moulded parts and traced photos are, and a few are faulty."""
    shape, size = outline.polygon, outline.diameter
    if rng.random() < 0.08:
        x, y = shape.exterior.interpolate(rng.random(), normalized=True).coords[0]
        spot = shapely.Point((x, y) if rng.random() < 0.5 else (0.6 * x, 0.6 * y))
        shape = largest(shape - spot.buffer(size * rng.uniform(0.01, 0.03)))
    if len(shape.interiors) and rng.random() < 0.05:
        shape = shapely.Polygon(shape.exterior, shape.interiors[1:])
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
