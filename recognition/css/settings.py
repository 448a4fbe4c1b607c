"""Every choice that the method makes, as webrec makes it and as the paper does."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Learning:
    """The shape of one network and how it is trained."""

    hidden: tuple[int, ...]
    epochs: int  # at most
    activation: Literal["relu", "logistic"] = "relu"
    solver: Literal["adam", "sgd"] = "adam"
    rate: float = 0.01
    momentum: float = 0.4  # for sgd
    batch: int = 256
    enough: float = 0.001  # the mean square error at which training stops


@dataclass(frozen=True)
class Settings:
    name: str = "default"

    # Section 4: segments
    model_samples: int = 512  # the first sigma is one of these
    scene_samples: int | None = None  # None: as close as the pixels allow, since a heap's length says nothing of scale
    flatness: float = 0.01
    levels: Literal["apexes", "stages"] = "stages"
    detail: float = 0.25  # see `levels_at_stages`
    model_segments: tuple[int, int] = (2, 48)  # the fewest and most of a level
    scene_segments: tuple[int, int] = (2, 1000)

    # Section 5: networks
    copies: int = 12  # perturbed copies of each outline
    examples: int = 800  # of each group size, the most that one part contributes
    scaling: Literal["range", "whitened"] = "whitened"  # of the moments, for clustering
    threshold: float = 0.3  # T of section 5.2.1
    classifier: Learning = Learning((64, 64), 40)
    graded: bool = True  # recognizers read the classifier's outputs as they are, not rounded to bits
    purity: float = 0.25  # a group is important to the part that has at least this share of its occurrences
    recognizers: tuple[Learning, ...] = (Learning((64,), 10), *[Learning((192,), 30)] * 3)
    bank: int = 20  # parts per set of recognizers

    # Section 6: hypotheses
    firing: float = 0.25  # the output from which a recognizer names a part
    both_ways: bool = True  # read groups backwards too, which finds parts that are turned over
    witnesses: int = 2  # how many recognizers must name a part for groups that start alike
    nearest: int = 4  # table rows to try per answer; 0 for all with the very same classes
    landmarks: int = 5  # points per segment that a pose is fitted to
    misfit: float = 0.15  # the most that they may miss by, as a share of their spread

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Settings":
        learning: dict[str, Any] = {
            "classifier": Learning(**_with_tuples(data["classifier"])),
            "recognizers": tuple(Learning(**_with_tuples(recognizer)) for recognizer in data["recognizers"]),
        }
        return cls(**_with_tuples(data) | learning)


def _with_tuples(data: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in data.items()}


DEFAULT = Settings()


def _backpropagation(hidden: int, epochs: int) -> Learning:
    return Learning((hidden,), epochs, "logistic", "sgd", rate=0.2, momentum=0.4, batch=16)


PAPER = Settings(
    name="paper",
    model_samples=256,
    scene_samples=256,
    flatness=0,
    levels="apexes",
    model_segments=(4, 8),
    scene_segments=(6, 12),
    copies=0,
    scaling="range",
    threshold=0.05,
    classifier=_backpropagation(80, 100_000),
    graded=False,
    purity=1,
    recognizers=tuple(_backpropagation(hidden, 5000) for hidden in (64, 32, 16, 8)),
    firing=0.5,
    both_ways=False,
    witnesses=1,
    nearest=0,
    landmarks=2,
    misfit=1,
)
