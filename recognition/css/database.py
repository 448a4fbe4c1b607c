"""The model database of section 5, and how it lies in an artefact."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from recognition.css.classifier import SegmentClassifier
from recognition.css.recognizers import Bank
from recognition.css.settings import Settings
from recognition.css.table import GroupTable
from recognition.indexing.artefacts import Artefact


@dataclass(frozen=True, eq=False)
class Database:
    """A model is an outer contour. Views that differ only in their holes share one."""

    settings: Settings
    seed: int
    classifier: SegmentClassifier
    banks: list[Bank]
    table: GroupTable
    view_models: list[str]  # the fingerprint of each view's model
    view_parts: list[str]  # the name of each view's part

    @cached_property
    def output_views(self) -> list[np.ndarray]:
        """For each bank, the views (outputs, k) that each output stands for, padded with -1.

        An output stands for none if its model has left the catalogue.
        """
        views: dict[str, list[int]] = {}
        for view, model in enumerate(self.view_models):
            views.setdefault(model, []).append(view)
        columns = [zip_longest(*(views.get(model, [-1]) for model in bank.models), fillvalue=-1) for bank in self.banks]
        return [np.array(list(column)).T for column in columns]

    def to_artefact(self, warnings: list[dict]) -> Artefact:
        arrays = self.classifier.to_arrays() | self.table.to_arrays()
        for number, bank in enumerate(self.banks):
            arrays |= bank.to_arrays(f"bank{number}")
        facts = {
            "settings": asdict(self.settings),
            "seed": self.seed,
            "classifier": self.classifier.facts,
            "banks": [bank.to_json() for bank in self.banks],
            "view_models": self.view_models,
            "view_parts": self.view_parts,
            "warnings": warnings,
        }
        return Artefact(arrays, facts)

    @classmethod
    def from_artefact(cls, artefact: Artefact) -> "Database | None":
        """None if no part had enough inflections to be learnt."""
        arrays, facts = artefact.arrays, artefact.facts
        if "banks" not in facts:
            return None
        return cls(
            Settings.from_json(facts["settings"]),
            facts["seed"],
            SegmentClassifier.from_arrays(arrays, facts["classifier"]),
            [Bank.from_arrays(arrays, f"bank{number}", bank) for number, bank in enumerate(facts["banks"])],
            GroupTable.from_arrays(arrays),
            facts["view_models"],
            facts["view_parts"],
        )
