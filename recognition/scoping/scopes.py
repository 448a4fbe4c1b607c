"""What a search is narrowed to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from recognition.errors import InputError
from recognition.results import Detection, Rejection, Result, points_json

SMALLEST_REGION = 16  # pixels a side
MOST_FINDS = 1_000_000


@dataclass(frozen=True)
class Scope:
    region: Sequence[float] | None = None  # left, top, right and bottom, in which a find's centre lies
    angles: Sequence[float] | None = None  # degrees, from the first clockwise to the second
    max_finds: int | None = None

    def __post_init__(self) -> None:
        if self.region is not None:
            left, top, right, bottom = region = _numbers(self.region, 4, 1e6)
            if not (right - left >= SMALLEST_REGION and bottom - top >= SMALLEST_REGION):
                raise InputError(
                    "the region is not valid; give its left, top, right and bottom, "
                    f"at least {SMALLEST_REGION} pixels apart"
                )
            object.__setattr__(self, "region", region)
        if self.angles is not None:
            first, last = angles = _numbers(self.angles, 2, 720)
            if not (-360 < last - first <= 360 and first != last):
                raise InputError("the angles are no range; give from and to in degrees, such as -30 30 or 350 10")
            object.__setattr__(self, "angles", angles)
        if (most := self.max_finds) is not None and not (isinstance(most, Integral) and 1 <= int(most) <= MOST_FINDS):
            raise InputError(f"the largest number of finds must be a whole number from 1 to {MOST_FINDS:,}")

    def to_json(self) -> dict[str, Any]:
        """Only what is given. `Scope(**data)` takes it back."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def phrase(self) -> str:
        """For a note on a result. It is empty if nothing is left out."""
        words = {"region": "in a region", "angles": "from {0[0]:g}° to {0[1]:g}°", "max_finds": "for {} at most"}
        given = [words[name].format(value) for name, value in self.to_json().items()]
        return f"the search was only {', '.join(given)}" if given else ""

    @property
    def span(self) -> float:
        """Of the angles."""
        return (self.angles[1] - self.angles[0]) % 360 or 360 if self.angles else 360

    def off_middle(self, angle: float) -> float:
        """Degrees clockwise from the middle of the range, from -180 to 180."""
        return math.remainder(angle - (self.angles or [0])[0] - self.span / 2, 360)

    def holds(self, point: Sequence[float]) -> bool:
        left, top, right, bottom = self.region or (-math.inf, -math.inf, math.inf, math.inf)
        return left <= point[0] <= right and top <= point[1] <= bottom

    def admits(self, detection: Detection, origin: tuple[int, int] = (0, 0)) -> bool:
        """`origin` is where its pixels begin in the photo."""
        centre = detection.centre[0] + origin[0], detection.centre[1] + origin[1]
        return self.holds(centre) and abs(self.off_middle(detection.angle)) <= self.span / 2

    def narrowed(self, result: Result) -> Result:
        """Parts in the region that are left out become rejections, so that the result says why."""
        if self == EVERYTHING:
            return result
        kept = [each for each in result.detections if self.admits(each)][: self.max_finds]
        dropped = [each for each in result.detections if each not in kept]
        refused = (self._rejection(each) for each in dropped if self.holds(each.centre))
        if trace := result.trace:
            gone = [points_json(each.outline.rings[0]) for each in dropped]
            trace = trace | {"found": [each for each in trace["found"] if each["outline"][0] not in gone]}
        return replace(
            result,
            detections=tuple(kept),
            unknown=tuple(each for each in result.unknown if self.holds(each.outline.centre)),
            rejected=(*refused, *(each for each in result.rejected if self.holds(each.outline.centre))),
            trace=trace,
        )

    def _rejection(self, found: Detection) -> Rejection:
        reason = f"its angle of {found.angle:.1f}° is outside the range"
        if self.admits(found):
            reason = f"it is not among the best {self.max_finds}"
        return Rejection(found.part, found.score, found.outline, reason)


def _numbers(values: Any, count: int, limit: float) -> tuple[float, ...]:
    """All NaN unless they are so many numbers within the limit."""
    try:
        numbers = tuple(float(+value) for value in values)
    except (TypeError, ValueError, OverflowError):
        numbers = ()
    return numbers if len(numbers) == count and all(abs(each) <= limit for each in numbers) else (math.nan,) * count


EVERYTHING = Scope()
