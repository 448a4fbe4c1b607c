"""An index: the artefacts that training made from one list of parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recognition.artefacts import Artefact
from recognition.errors import InputError
from recognition.methods import proposer_class, proposers_of
from recognition.outlines import Part
from recognition.proposing import Progress, Proposer, Training
from recognition.verification.catalogue import Catalogue

SHAPES = "shapes"  # the artefact that every method needs: the parts' names and outlines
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
        if not part.views or any(not view.polygon.area > 0 for view in part.views):
            raise InputError(f"{part.name}: the part needs a view whose outline encloses an area")
    return (Catalogue if name == SHAPES else proposer_class(name)).train(parts, training)


class Index:
    def __init__(self, artefacts: Mapping[str, Artefact]) -> None:
        self.artefacts = dict(artefacts)
        self.catalogue = Catalogue(self.artefacts[SHAPES])
        self._proposers: dict[str, Proposer] = {}

    @classmethod
    def train(cls, parts: Sequence[Part], method: str = "auto", training: Training = _DEFAULT_TRAINING) -> "Index":
        names = artefact_names(method)

        def progress_of(step: int) -> Progress:
            return lambda stage, done: training.progress(stage, (step + done) / len(names))

        steps = enumerate(names)
        return cls({name: train_artefact(name, parts, replace(training, progress=progress_of(n))) for n, name in steps})

    @classmethod
    def load(cls, path: str | Path) -> "Index":
        whole = Artefact.load(path)
        if SHAPES not in whole.facts:
            raise InputError(f"{Path(path).name}: this is only a piece of an index; give one that `webrec train` saved")
        artefacts = {name: Artefact({}, facts) for name, facts in whole.facts.items()}
        for key, array in whole.arrays.items():
            name, _, field = key.partition("/")
            artefacts[name].arrays[field] = array
        return cls(artefacts)

    def save(self, path: str | Path) -> None:
        pieces = self.artefacts.items()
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
                self._proposers[name] = proposer_class(name)(self.artefacts[name])
        return {name: self._proposers[name] for name in proposers_of(method)}
