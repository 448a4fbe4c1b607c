"""Catalogues and scenes of every kind mixed, for fitting the score and for checking it."""

from collections.abc import Iterator
from dataclasses import replace

from recognition.outlines import Part
from recognition.synthetic.drafting import Rng
from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.grounds import TEXTURES
from recognition.synthetic.scenes import Scene, compose
from recognition.synthetic.settings import Setting
from recognition.synthetic.shapes import catalogue, figure, plain, plate, polygon

_MIXES = ((plate, figure), (plate,), (plate, plate, figure, polygon, plain), (figure, polygon, plain))


def assorted_trials(rng: Rng, catalogues: int, scenes_each: int) -> Iterator[tuple[list[Part], Iterator[Scene]]]:
    for number in range(catalogues):
        makers = _MIXES[number % len(_MIXES)]
        parts = catalogue(int(rng.choice([20, 60, 250] if plain not in makers else [15, 40])), rng, makers)
        yield parts, (compose(parts, _any_setting(rng), rng) for _ in range(scenes_each))


def _any_setting(rng: Rng) -> Setting:
    size = rng.choice([60, 110, 200, 280, 280, 420])
    setting = Setting(
        size=(640, 480) if size < 150 else (1024, 768),
        count=(1, 2) if size > 400 else (2, 6),
        strangers=(0, 1) if size > 400 else (1, 4),
        stranger_makers=(plate, plate, plate, figure, polygon, plain),
        diameter=(0.7 * size, 1.4 * size),
        min_visible=rng.choice([0.45, 0.45, 0.6, 1]),
        cut_by_frame=rng.random() < 0.6,
        turned_over=0.5,
        tilt=(5, 55) if rng.random() < 0.3 else (0, 0),
        noise=(1, 4),
        jpeg=int(rng.integers(75, 96)),
    )
    if rng.random() < 0.7:
        finishes = tuple(FINISHES) if rng.random() < 0.6 else ("plain",)
        grounds = ("paper",) if rng.random() < 0.2 else TEXTURES
        setting = replace(setting, grounds=grounds, finishes=finishes, shadow=0.55, contrast=rng.uniform(30, 70))
    if rng.random() < 0.4:  # made and photographed as in a workshop
        setting = replace(
            setting,
            thickness=rng.choice([0, 0.01, 0.025]),
            kerf=rng.choice([0.001, 0.004]),
            roughness=rng.choice([0, 0.3, 0.6, 1.2]) * min(size / 200, 1),
            distortion=rng.choice([0, 0.02]),
            exposure=(0.25, 1.1),
            blur=(0.6, 1.9),
        )
    return setting
