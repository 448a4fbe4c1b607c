"""What a method has to offer: it learns from parts, and proposes (view, pose) pairs to the shared verifier.

`Search` is all that a method knows of the verifier, and `Proposer` all that the verifier knows of a method.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from recognition.geometry.outlines import Part
from recognition.geometry.transforms import PoseKind
from recognition.indexing.artefacts import Artefact, Training

if TYPE_CHECKING:
    from recognition.tracing.scenes import TracedScene

# Describes a proposer's work as JSON. It gets the numbers of the hypotheses that became detections in the end.
Steps = Callable[[Collection[int]], dict[str, Any]]


@dataclass(frozen=True)
class Hypotheses:
    """A batch of guesses, likeliest first."""

    views: np.ndarray  # (n,) numbers, as `numbered_views` gives them
    scene_from_model: np.ndarray  # (n, 3, 3)
    anchors: np.ndarray  # (n, 3): x, y and radius of the patch of the scene that each pose was fitted to
    kind: PoseKind = PoseKind.SIMILARITY


class Search(Protocol):
    """The state of one recognition, as a proposer sees it. It changes after each batch that is yielded."""

    # How many hypotheses it has been given. They are numbered from 0, so this is the number of the next.
    tested: int

    # A proposer sets this if it leaves likely parts of the scene unsearched, to keep its time bounded.
    cut_short: bool

    # The share of its usual allowances that a proposer should spend. It is less once a reduced copy has been searched.
    effort: float

    @property
    def found(self) -> int:
        """How many parts have been found for sure."""

    def explained(self, points: np.ndarray, flawlessly: bool = False) -> np.ndarray:
        """Which scene points (n, 2) lie on the outline of a part found for sure, and if asked, without a flaw."""

    def table_from_scene(self) -> np.ndarray | None:
        """The homography that undoes the camera's slant, once a sure match has shown that there is one."""

    def record(self, steps: Steps) -> None:
        """Have the proposer's steps put in the trace, if one was asked for."""


class Proposer(Protocol):
    def __init__(self, artefact: Artefact) -> None: ...

    @staticmethod
    def train(parts: Sequence[Part], training: Training) -> Artefact: ...

    def propose(self, scene: "TracedScene", search: Search) -> Iterator[Hypotheses]:
        """Yield batches. Each is verified before the next is asked for, so what it explains can be skipped."""
