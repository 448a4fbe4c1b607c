"""The sample clip of the manual's examples."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recognition.synthetic import clips
from webrec.demo import material

NAME = "belt.mp4"
PIECES = ("bracket", "bracket", "gusset", "lever", "plate", "bracket")
_SETTING = replace(clips.TABLE, size=(640, 360), px_per_mm=2)


def save_belt(folder: Path) -> None:
    pieces = [material.parts()[name] for name in PIECES]
    table = clips.table_of(pieces, _SETTING, 2.2, np.random.default_rng(material.SEED))
    clips.belt(table, _SETTING.size, seconds=3).save(folder / NAME)
