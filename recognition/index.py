"""An index: the artefacts that training made from one list of parts."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from recognition.errors import InputError
from recognition.fragments.kin import Kin
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.zones import TOO_LITTLE_LEFT, leaves_enough
from recognition.indexing.artefacts import Artefact, Training
from recognition.indexing.catalogue import Catalogue
from recognition.indexing.shapes import stored_parts
from recognition.methods import proposer_class, proposers_of
from recognition.patterns.patterns import Pattern
from recognition.proposing import Proposer

SHAPES = "shapes"  # the artefact that every method needs: the parts' names and outlines
# Raise a number when a change makes that artefact's stored arrays mean something else. An artefact of another recipe
# is trained again as it is opened, from the outlines that the index holds.
RECIPES = {SHAPES: 3, "fragments": 6}
_BASE = ".base"  # ends the name of a delta's base in a saved index
_DEFAULT_TRAINING = Training()


def artefact_names(method: str) -> tuple[str, ...]:
    return (SHAPES, *proposers_of(method))


def train_artefact(name: str, parts: Sequence[Part], training: Training = _DEFAULT_TRAINING) -> Artefact:
    """Train SHAPES or one proposer."""
    if not parts:
        raise InputError("there are no parts to train on; add at least one")
    commonest, count = Counter(part.name for part in parts).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} parts are named {commonest!r}; give each its own name")
    for part in parts:
        if not part.views or not all(map(_encloses_area, part.views)):
            raise InputError(f"{part.name}: the part needs a view whose outline encloses an area")
        if not all(map(leaves_enough, part.views)):
            raise InputError(f"{part.name}: {TOO_LITTLE_LEFT}")
    if training.previous and not is_current(name, training.previous):
        training = replace(training, previous=None)
    artefact = (Catalogue if name == SHAPES else proposer_class(name)).train(parts, training)
    return replace(artefact, facts=artefact.facts | {"recipe": RECIPES.get(name, 1)})


def is_current(name: str, artefact: Artefact) -> bool:
    return artefact.facts.get("recipe", 1) == RECIPES.get(name, 1)


def _encloses_area(view: Outline) -> bool:
    rim = view.rings[0]
    return len(rim) > 2 and cv2.contourArea(np.subtract(rim, rim[0]).astype(np.float32)) > 0


class Index:
    def __init__(self, artefacts: Mapping[str, Artefact]) -> None:
        self.artefacts = dict(artefacts)
        self.catalogue = Catalogue(self._current(SHAPES))
        self._proposers: dict[str, Proposer] = {}
        self._patterns: dict[int, Pattern] = {}
        if len(self.catalogue.shapes.zoned) and "fragments" in self.artefacts:
            self.catalogue.kin = Kin(self._current("fragments"), self.catalogue.shapes)

    @classmethod
    def train(cls, parts: Sequence[Part], method: str = "auto", training: Training = _DEFAULT_TRAINING) -> "Index":
        return cls._trained(parts, dict.fromkeys(artefact_names(method)), training)

    def updated(
        self, add: Sequence[Part] = (), remove: Collection[str] = (), training: Training = _DEFAULT_TRAINING
    ) -> "Index":
        """Another index, which reuses this one's work. An added part replaces any that has its name."""
        if strange := set(remove).difference(self.part_names):
            raise InputError(f"the index has no part named {min(strange)!r}")
        leaving = {*remove, *(part.name for part in add)}
        staying = [part for part in stored_parts(self.artefacts[SHAPES]) if part.name not in leaving]
        return self._trained([*staying, *add], self.artefacts, training)

    @classmethod
    def _trained(cls, parts: Sequence[Part], previous: Mapping[str, Artefact | None], training: Training) -> "Index":
        def step(number: int, name: str) -> Training:
            def progress(stage: str, done: float) -> None:
                training.progress(stage, (number + done) / len(previous))

            return replace(training, progress=progress, previous=previous[name])

        return cls({name: train_artefact(name, parts, step(number, name)) for number, name in enumerate(previous)})

    @classmethod
    def load(cls, path: str | Path) -> "Index":
        whole = Artefact.load(path)
        if SHAPES not in whole.facts:
            raise InputError(f"{Path(path).name}: this is only a piece of an index; give one that `webrec train` saved")
        artefacts = {name: Artefact({}, facts) for name, facts in whole.facts.items()}
        for key, array in whole.arrays.items():
            name, _, field = key.partition("/")
            artefacts[name].arrays[field] = array
        names = (name for name in artefacts if not name.endswith(_BASE))
        return cls({name: replace(artefacts[name], base=artefacts.get(name + _BASE)) for name in names})

    def save(self, path: str | Path) -> None:
        bases = {name + _BASE: artefact.base for name, artefact in self.artefacts.items() if artefact.base}
        pieces = (self.artefacts | bases).items()
        arrays = {f"{name}/{field}": array for name, piece in pieces for field, array in piece.arrays.items()}
        Artefact(arrays, {name: piece.facts for name, piece in pieces}).save(path)

    @property
    def part_names(self) -> list[str]:
        return self.catalogue.names

    @property
    def warnings(self) -> list[dict[str, Any]]:
        """What training has to say about the parts, each as `{"parts": [name, ...], "message": text}`."""
        return [warning for artefact in self.artefacts.values() for warning in artefact.facts.get("warnings", [])]

    def proposers(self, method: str) -> dict[str, Proposer]:
        for name in proposers_of(method):
            if name not in self.artefacts:
                raise InputError(f"the index was not trained for the method {name!r}; train it with that method")
            if name not in self._proposers:
                self._proposers[name] = proposer_class(name)(self._current(name))
        return {name: self._proposers[name] for name in proposers_of(method)}

    def patterns(self, only: Collection[str] | None = None) -> list[Pattern]:
        """Each is prepared when it is first sought, in a few milliseconds, so no artefact holds them."""
        catalogue, patterns = self.catalogue, []
        for view in catalogue.pattern_views.tolist():
            if only is None or catalogue.name_of(view) in only:
                if view not in self._patterns and (face := catalogue.shapes.face(view)):
                    self._patterns[view] = Pattern(view, face, catalogue.shapes.zones(view))
                patterns.append(self._patterns[view])
        return patterns

    def _current(self, name: str) -> Artefact:
        if not is_current(name, self.artefacts[name]):
            self.artefacts[name] = train_artefact(name, stored_parts(self.artefacts[SHAPES]))
        return self.artefacts[name]
