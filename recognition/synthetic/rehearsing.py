"""Scenes that try one catalogue part, before there is any photo of it."""

from dataclasses import replace

import numpy as np

from recognition.geometry.outlines import Part
from recognition.synthetic.scenes import Scene, compose
from recognition.synthetic.settings import BACKLIT, CLUTTER, WORKSHOP, Setting


def _small(setting: Setting) -> Setting:
    return replace(setting, size=(800, 640), count=(4, 4), diameter=(130, 300), turned_over=0.5, cut_by_frame=False)


CONDITIONS = {
    "light-table": _small(BACKLIT),
    "bench": _small(replace(CLUTTER, strangers=(0, 1), tilt=(0, 20))),
    "harsh": _small(replace(WORKSHOP, strangers=(0, 1))),
}


def rehearsal(part: Part, conditions: str, round_number: int, seed: int) -> Scene:
    """A heap of up to four copies. All parts of one round lie on one kind of ground, so that they can be compared."""
    setting = CONDITIONS[conditions]
    if kinds := list(dict.fromkeys(setting.grounds)):
        setting = replace(setting, grounds=(kinds[round_number % len(kinds)],))
    return compose([part], setting, np.random.default_rng((seed, round_number)))
