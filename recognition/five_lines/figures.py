"""The data behind the method's pages: a part's polygon in each view, and the indexing space (Figure 2)."""

from dataclasses import dataclass

import numpy as np

from recognition.five_lines.invariants import GROUP, wrapped
from recognition.five_lines.learning import connected_groups, polygons_of, stored_classes
from recognition.five_lines.polygons import straight_sides, unit_from_model
from recognition.geometry.outlines import Part
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact

# Angles are plotted from here, so that the degenerate values, 0 and 90 degrees, lie clear of the plot's edges.
ANGLE_RANGE = (-45.0, 135.0)
RING_DEVIATIONS = 2
_MOST_CLASSES = 1500  # more are thinned evenly; a plot could not show them


@dataclass(frozen=True, eq=False)
class NumberedSide:
    number: int  # from 1; the same side has the same number in every view of its polygon
    ends: np.ndarray  # (2, 2)
    middle: np.ndarray


@dataclass(frozen=True, eq=False)
class ViewPolygon:
    """A view as it is seen on screen, centred and with a diameter of 1."""

    rings: list[np.ndarray]
    sides: list[NumberedSide]
    reference: int | None  # the view whose polygon this one shows; None with under five sides
    groups: int  # of five connected sides, in that polygon


def view_polygons(part: Part) -> list[ViewPolygon]:
    polygons, shown = {view: polygon for polygon in polygons_of(part) for view in polygon.seen}, []
    for number, outline in enumerate(part.views):
        screen_from_model = unit_from_model(outline)
        rings = [project(screen_from_model, ring) for ring in outline.rings]
        if polygon := polygons.get(number):
            sides = numbered_sides(project(screen_from_model, polygon.seen[number]))
            shown.append(ViewPolygon(rings, sides, polygon.view, int(connected_groups(polygon.sides).sum()) // 2))
        else:
            shown.append(ViewPolygon(rings, numbered_sides(straight_sides(rings[0])), None, 0))
    return shown


def numbered_sides(sides: np.ndarray) -> list[NumberedSide]:
    """Those of the sides (n, 2, 2) that are not NaN."""
    seen = np.flatnonzero(np.isfinite(sides).all((1, 2)))
    return [NumberedSide(int(side) + 1, sides[side].round(4), sides[side].mean(0).round(4)) for side in seen]


@dataclass(frozen=True, eq=False)
class PlottedClass:
    """Places are the arctangents of the invariants, in degrees."""

    sides: tuple[int, int]  # the numbers of its first and last
    invariants: np.ndarray  # (2,) the paper's values
    mean: np.ndarray  # (2,)
    samples: np.ndarray  # (n, 2)
    ring: np.ndarray  # (n, 2) the ellipse of its scatter
    scatter: float  # the root mean square distance from the mean
    position: float  # among all the classes, from 1


@dataclass(frozen=True, eq=False)
class IndexingSpace:
    """The forward classes, as in the paper. The index holds as many again for the other direction."""

    class_count: int
    means: np.ndarray  # (k, 2) in degrees, of all classes or an even sample
    scatters: np.ndarray  # (k,)
    positions: np.ndarray  # (k,)
    between: float  # the mean distance between two classes
    sides: list[NumberedSide]  # of the chosen polygon
    chosen: list[PlottedClass]  # its classes

    @property
    def within(self) -> float:
        return float(np.median(self.scatters))


def indexing_space(artefact: Artefact, polygon: int) -> IndexingSpace:
    classes = stored_classes(artefact)
    forward = np.flatnonzero((classes.circuits % 2 == 0) & (classes.patterns >= 0))
    step = len(forward) // _MOST_CLASSES + 1
    means = classes.means[forward[::step]]
    distances = np.linalg.norm(wrapped(means[:, None] - means), axis=2)
    first, beyond = classes.circuit_starts[2 * polygon : 2 * polygon + 2]
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = RING_DEVIATIONS * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    chosen = []
    for place in np.flatnonzero((forward >= first) & (forward < beyond)):
        known = forward[place]
        mean, scatter = classes.means[known], classes.scatters[known]
        samples = artefact.arrays["samples"][known]
        chosen.append(
            PlottedClass(
                sides=(int(known - first + 1), int((known - first + GROUP - 1) % (beyond - first) + 1)),
                invariants=np.tan(mean),
                mean=_plotted(mean),
                samples=_plotted(samples[np.isfinite(samples).all(1)]),
                ring=_plotted(mean) + np.degrees(circle @ scatter.T),
                scatter=float(np.degrees(np.linalg.norm(scatter))),
                position=float(place + 1),
            )
        )
    return IndexingSpace(
        class_count=len(forward),
        means=_plotted(means),
        scatters=np.degrees(np.linalg.norm(classes.scatters[forward[::step]], axis=(1, 2))),
        positions=np.arange(1, len(forward) + 1, step),
        between=float(np.degrees(distances.sum() / max(len(means) * (len(means) - 1), 1))),
        sides=numbered_sides(classes.sides[first:beyond]),
        chosen=chosen,
    )


def _plotted(angles: np.ndarray) -> np.ndarray:
    return (np.degrees(angles) - ANGLE_RANGE[0]) % 180 + ANGLE_RANGE[0]
