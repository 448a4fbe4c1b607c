"""What the user knows about a scene and its parts. Lengths are in millimetres."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recognition.errors import InputError
from recognition.measuring.limits import (
    BAR,
    BARS,
    CLOSEST_POINTS,
    DENSITIES,
    DISTANCES,
    FOCAL_LENGTHS,
    THICKNESSES,
    TOLERANCES,
    require_within,
)

if TYPE_CHECKING:
    from recognition.measuring.calibration.stations import Station


@dataclass(frozen=True)
class Spec:
    """Only a part with a tolerance is checked against its drawing."""

    thickness: float | None = None
    tolerance: float | None = None  # how far an edge may lie from where it is drawn

    def __post_init__(self) -> None:
        require_within("the thickness", self.thickness, THICKNESSES)
        require_within("the tolerance", self.tolerance, TOLERANCES)

    def over(self, default: "Spec") -> "Spec":
        thickness = default.thickness if self.thickness is None else self.thickness
        return Spec(thickness, self.tolerance or default.tolerance)


@dataclass(frozen=True)
class Ruler:
    """Two points on the table, in the scene's pixels, and the distance between them."""

    start: tuple[float, float]
    end: tuple[float, float]
    mm: float

    def __post_init__(self) -> None:
        require_within("the distance between the points", self.mm, (0.01, DISTANCES[1]))
        if not CLOSEST_POINTS <= math.dist(self.start, self.end) < math.inf:
            raise InputError(f"the two points must be at least {CLOSEST_POINTS} pixels apart")


@dataclass(frozen=True)
class Measuring:
    """Give at most one of `px_per_mm`, `ruler` and `station`. With none, the scale comes from markers, if any show."""

    px_per_mm: float | None = None
    ruler: Ruler | None = None
    station: "Station | None" = None
    distance: float | None = None  # from the camera's lens straight down to the table
    focal_length: float | None = None  # as for 35 mm film. It gives the distance where nothing better does
    bar: float = BAR  # what the markers' line really measures
    spec: Spec = Spec()  # of the parts that have none of their own
    # Specs by part name, or a function that fetches them for the names that were found.
    specs: Mapping[str, Spec] | Callable[[Collection[str]], Mapping[str, Spec]] | None = None

    def __post_init__(self) -> None:
        if sum(source is not None for source in (self.px_per_mm, self.ruler, self.station)) > 1:
            raise InputError("give only one scale: pixels per millimetre, two points or a station")
        require_within("pixels per millimetre", self.px_per_mm, DENSITIES)
        require_within("the camera's distance", self.distance, DISTANCES)
        require_within("the focal length", self.focal_length, FOCAL_LENGTHS)
        require_within("the length of the printed bar", self.bar, BARS)

    def specs_of(self, names: Collection[str]) -> dict[str, Spec]:
        own = (self.specs(names) if callable(self.specs) else self.specs) if names and self.specs else {}
        return {name: own[name].over(self.spec) if name in own else self.spec for name in names}
