"""The method's artefact: every part's classes in one indexing space.

Its arrays are the fields of `Classes`, and besides:

- `views` (p,) and `unit_from_model` (p, 3, 3): the view that each polygon was taken from, and its frame;
- `samples` (k, 10, 2): each class's invariants in up to ten views, padded with NaN, for the pages.

`facts["polygons"]` gives each polygon's part and its number of real views.
"""

from collections.abc import Sequence

import numpy as np

from recognition.artefacts import Artefact
from recognition.five_lines.indexing import Classes
from recognition.five_lines.learning import Learnt, classes_of, learn, polygons_of
from recognition.outlines import Part
from recognition.proposing import Training

TOO_FEW_SIDES = "Too few straight sides for the five-lines method, which needs five that meet in a row; use auto."
_SAMPLES = 10


def train(parts: Sequence[Part], training: Training) -> Artefact:
    learnt: list[Learnt] = []
    views, frames, polygons, unfit, first_view = [], [], [], [], 0
    for done, part in enumerate(parts):
        training.progress("learn invariants", 0.95 * done / len(parts))
        before = len(learnt)
        for polygon in polygons_of(part):
            # Seeded afresh, so that a part's classes do not depend on its place in the catalogue.
            classes = learn(polygon, np.random.default_rng(training.seed))
            if (classes.patterns >= 0).any():
                learnt.append(classes)
                views.append(first_view + polygon.view)
                frames.append(polygon.unit_from_model)
                polygons.append({"part": part.name, "views": len(polygon.seen)})
        if len(learnt) == before:
            unfit.append(part.name)
        first_view += len(part.views)
    training.progress("index classes", 0.95)
    arrays = classes_of(learnt)._asdict() | {
        "views": np.array(views, int),
        "unit_from_model": np.array(frames).reshape(-1, 3, 3),
        "samples": np.concatenate([np.zeros((0, _SAMPLES, 2), np.float32), *(_kept(one.samples) for one in learnt)]),
    }
    warnings = [{"parts": unfit, "message": TOO_FEW_SIDES}] if unfit else []
    return Artefact(arrays, {"polygons": polygons, "warnings": warnings})


def stored_classes(artefact: Artefact) -> Classes:
    return Classes(*(artefact.arrays[name] for name in Classes._fields))


def _kept(samples: np.ndarray) -> np.ndarray:
    kept = np.full((samples.shape[1], _SAMPLES, 2), np.nan, np.float32)
    kept[:, : len(samples)] = samples[:_SAMPLES].swapaxes(0, 1)
    return kept
