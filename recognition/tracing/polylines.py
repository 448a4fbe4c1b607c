"""Many curves in a few arrays, and the ways to choose among them."""

from dataclasses import dataclass

import numpy as np

from recognition.compiled.kernels import kernel

SHORTEST_CURVE = 12  # points: a hole of four pixels
SHORTEST_REST = 20  # points; less of a curve is not worth keeping
CROSSING = 10  # points. Where a found part's outline only crosses a curve, the curve is left whole


@dataclass(frozen=True, eq=False)
class Curves:
    """Polylines with points a pixel or two apart, the likeliest to bound an object first."""

    points: np.ndarray  # (m, 2), curve after curve
    starts: np.ndarray  # (k + 1,)
    closed: np.ndarray  # (k,)

    def __len__(self) -> int:
        return len(self.closed)

    def __getitem__(self, number: int) -> np.ndarray:
        return self.points[self.starts[:-1][number] : self.starts[1:][number]]

    def chosen(self, numbers: np.ndarray) -> "Curves":
        return Curves(*_gather(self.points, self.starts, numbers), self.closed[numbers])

    def joined(self, other: "Curves") -> "Curves":
        starts = np.concatenate([self.starts, other.starts[1:] + self.starts[-1]])
        return Curves(np.concatenate([self.points, other.points]), starts, np.concatenate([self.closed, other.closed]))

    def first(self, points: int) -> "Curves":
        """The most relevant curves, until they hold this many points."""
        count = min(int(self.starts.searchsorted(points)), len(self))
        return Curves(self.points[: self.starts[count]], self.starts[: count + 1], self.closed[:count])

    def without(self, explained: np.ndarray) -> "Curves":
        """What is left once the stretches of `explained` points are cut out."""
        return Curves(*_cut_out(self.points, self.starts, self.closed, explained))


@kernel
def _gather(points: np.ndarray, starts: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new_starts = np.zeros(len(numbers) + 1, np.int64)
    for place, curve in enumerate(numbers):
        new_starts[place + 1] = new_starts[place] + starts[curve + 1] - starts[curve]
    new_points = np.empty((new_starts[-1], 2))
    for place, curve in enumerate(numbers):
        for step in range(starts[curve + 1] - starts[curve]):
            for axis in range(2):
                new_points[new_starts[place] + step, axis] = points[starts[curve] + step, axis]
    return new_points, new_starts


@kernel
def _cut_out(
    points: np.ndarray, starts: np.ndarray, closed: np.ndarray, explained: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    capacity = len(closed) + len(points) // SHORTEST_REST + 1
    kept, new_starts, new_closed = np.empty_like(points), np.zeros(capacity + 1, np.int64), np.zeros(capacity, np.bool_)
    count = 0
    for curve in range(len(closed)):
        first, size = starts[curve], starts[curve + 1] - starts[curve]
        cut = run = 0  # the end of a stretch to cut out, where a loop can be opened
        for step in range(size):
            run = (run + 1) * explained[first + step]
            cut = step + 1 if run >= CROSSING else cut
        origin, filled, run, fresh = cut * closed[curve], new_starts[count], 0, 0
        for step in range(size + 1):
            if step < size:
                row = first + origin + step - size * (origin + step >= size)
                kept[filled, 0], kept[filled, 1] = points[row, 0], points[row, 1]
                filled, run, fresh = filled + 1, (run + 1) * explained[row], fresh + (not explained[row])
            if run >= CROSSING or step == size:
                if fresh >= (SHORTEST_REST if cut else SHORTEST_CURVE):
                    new_closed[count] = closed[curve] and not cut
                    count += 1
                    new_starts[count] = filled - (run // 2 if cut else 0)
                filled, fresh = new_starts[count], 0
    return kept[: new_starts[count]], new_starts[: count + 1], new_closed[:count]
