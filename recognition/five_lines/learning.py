"""Learning each part's classes from its views (section 2)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from recognition.five_lines.groups import corner_cost, turn_patterns
from recognition.five_lines.guided_search import blank_findings, search_all, search_one
from recognition.five_lines.indexing import Classes, hash_table
from recognition.five_lines.invariants import GROUP, group_invariants, wrapped
from recognition.five_lines.polygons import sides_of, unit_from_model
from recognition.five_lines.supports import Scene
from recognition.geometry.lines import segment_grid
from recognition.geometry.outlines import Part
from recognition.geometry.transforms import project
from recognition.indexing.artefacts import Artefact, Training

SIMULATED_VIEWS = 48
_STEEPEST_TILT = np.radians(60)
_CAMERA_DISTANCES = (2.5, 8.0)  # in diameters of the part
_END_NOISE = 0.004  # of the diameter: 0.8 px on a part 200 px across
_LEAST_SCATTER = 0.002  # radians; an invariant that noise does not move still differs between drawing and part
_USUAL_DIAMETER = 300.0  # pixels; a view is put at this size to be judged as a scene would be
_SAME_POLYGON = 0.75  # the share of a polygon's sides, by length, that another view of it must show
TOO_FEW_SIDES = "Too few straight sides for the five-lines method, which needs five that meet in a row; use auto."
_SAMPLES = 10


@dataclass(eq=False)
class Polygon:
    """A polygon of a part, and the same sides as each of its views shows them."""

    view: int  # the one among the part's views that the sides and the pose refer to
    unit_from_model: np.ndarray
    sides: np.ndarray  # (n, 2, 2), on a part of diameter 1
    # For each view, its own among them: (n, 2, 2) in that view's coordinates, NaN for a side that it does not show.
    seen: dict[int, np.ndarray] = field(default_factory=dict)


def polygons_of(part: Part) -> list[Polygon]:
    """Put the sides of a part's views in correspondence.

    A view that matches no other has a polygon of its own, and one with under five sides has none.
    """
    views = []
    for number, outline in enumerate(part.views):
        frame = unit_from_model(outline)
        sides = sides_of(outline, frame)
        views.append(Polygon(number, frame, sides, {number: project(np.linalg.inv(frame), sides)}))
    # The view with the usual number of sides is least likely to have lost one or split one.
    counts = [len(view.sides) for view in views]
    views = [view for view in views if len(view.sides) >= GROUP]
    polygons: list[Polygon] = []
    for view in sorted(views, key=lambda view: (-counts.count(len(view.sides)), -len(view.sides))):
        for polygon in polygons:
            if (matched := corresponding_sides(polygon.sides, view.sides)) is not None:
                polygon.seen[view.view] = project(np.linalg.inv(view.unit_from_model), matched)
                break
        else:
            polygons.append(view)
    return polygons


def corresponding_sides(sides: np.ndarray, others: np.ndarray) -> np.ndarray | None:
    """Another view's sides in the order of these, by the guided search from every pairing of their groups."""
    classes = classes_of([learn(Polygon(0, np.eye(3), sides), np.random.default_rng(0))], hashed=False)
    ends = (others + 0.5) * _USUAL_DIAMETER
    scene = Scene(ends, segment_grid(ends), 1.0, np.zeros((len(ends), 2, 1)))
    findings = blank_findings(len(sides), len(ends))
    seeds, learnt = cyclic_groups(len(ends)), np.concatenate(_both_ways(sides))
    patterns = turn_patterns(learnt, _circuit_groups(len(sides)))
    seed, known = np.nonzero(turn_patterns(ends, seeds)[:, None] == patterns)
    shares, _ = search_all(classes, scene, 2 * seeds[seed], known, findings)
    if shares.max(initial=0) < _SAME_POLYGON:
        return None
    best = shares.argmax()
    _, findings = search_one(classes, scene, 2 * seeds[seed[best]], known[best])
    found = np.where(findings.matched[:, None, None], findings.supports / _USUAL_DIAMETER - 0.5, np.nan)
    return _both_ways(np.roll(found, known[best], axis=0))[int(known[best] >= len(sides))]


@dataclass(frozen=True, eq=False)
class Learnt:
    """The classes of one polygon: those of its forward circuit, then those of its backward one."""

    sides: np.ndarray
    means: np.ndarray
    scatters: np.ndarray
    patterns: np.ndarray
    samples: np.ndarray  # (views, k, 2) the invariants in each real view or, if there is only one, in simulated ones


def learn(polygon: Polygon, rng: np.random.Generator) -> Learnt:
    """One class for each group of five consecutive sides, in each direction.

    Its scatter is that of simulated views, plus that between the real views if there are several. Those alone would
    be too few, and cleaner than any scene.
    """
    sides, groups = np.concatenate(_both_ways(polygon.sides)), _circuit_groups(len(polygon.sides))
    means = group_invariants(sides, groups)
    deviations = wrapped(view_invariants(simulated_views(polygon.sides, SIMULATED_VIEWS, rng)) - means)
    covariances, samples = _covariances(deviations), means + deviations
    if len(polygon.seen) > 1:
        samples = view_invariants(np.array(list(polygon.seen.values())))
        means = np.angle(np.nansum(np.exp(2j * samples), axis=0)) / 2 % np.pi
        covariances += _covariances(wrapped(samples - means))
    scatters = np.linalg.cholesky(covariances + _LEAST_SCATTER**2 * np.eye(2))
    patterns = np.where(connected_groups(polygon.sides), turn_patterns(sides, groups), -1)
    return Learnt(sides, means, scatters, patterns, samples % np.pi)


def connected_groups(sides: np.ndarray) -> np.ndarray:
    """Which of a polygon's classes have all four corners connected by the rule that scenes are held to."""
    circuits, groups = np.concatenate(_both_ways(sides)) * _USUAL_DIAMETER, _circuit_groups(len(sides))
    joined = np.array([corner_cost(circuits[one], 1, circuits[other], 0, 1.0) < 1 for one, other in groups[:, :2]])
    return joined[groups[:, :-1]].all(1)


def simulated_views(sides: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The sides (count, n, 2, 2) as tilted cameras see them, with noise on their ends."""
    tilt, distance = rng.uniform(0, _STEEPEST_TILT, (count, 1, 1)), rng.uniform(*_CAMERA_DISTANCES, (count, 1, 1))
    turned = (sides[..., 0] + 1j * sides[..., 1]) * np.exp(2j * np.pi * rng.random((count, 1, 1)))
    depth = 1 + turned.imag * np.sin(tilt) / distance
    seen = np.stack([turned.real / depth, turned.imag * np.cos(tilt) / depth], axis=-1)
    return seen + rng.normal(0, _END_NOISE, seen.shape)


def view_invariants(views: np.ndarray) -> np.ndarray:
    """The invariants (views, 2 n, 2) of every class, from the sides (views, n, 2, 2) of one polygon."""
    count, sides = views.shape[:2]
    circuits = np.concatenate([views, views[:, ::-1, ::-1]], axis=1).reshape(-1, 2, 2)
    groups = _circuit_groups(sides) + 2 * sides * np.arange(count)[:, None, None]
    return group_invariants(circuits, groups.reshape(-1, GROUP)).reshape(count, -1, 2)


def classes_of(learnt: Sequence[Learnt], hashed: bool = True) -> Classes:
    """Put the classes of several polygons in one indexing space."""
    sides = np.concatenate([np.zeros((0, 2, 2)), *(one.sides for one in learnt)])
    means = np.concatenate([np.zeros((0, 2)), *(one.means for one in learnt)])
    scatters = np.concatenate([np.zeros((0, 2, 2)), *(one.scatters for one in learnt)])
    patterns = np.concatenate([np.zeros(0, int), *(one.patterns for one in learnt)])
    counts = np.repeat(np.array([len(one.sides) // 2 for one in learnt], int), 2)
    table = hash_table(means, scatters, patterns if hashed else patterns[:0])
    circuits = np.repeat(np.arange(len(counts)), counts)
    return Classes(sides, np.r_[0, np.cumsum(counts)], circuits, means, scatters, patterns, *table)


def cyclic_groups(count: int) -> np.ndarray:
    """The numbers (count, 5) of each run of five consecutive sides."""
    return (np.arange(count)[:, None] + np.arange(GROUP)) % count


def _circuit_groups(count: int) -> np.ndarray:
    return np.concatenate([cyclic_groups(count), cyclic_groups(count) + count])


def _both_ways(sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return sides, sides[::-1, ::-1]


def _covariances(deviations: np.ndarray) -> np.ndarray:
    """Of deviations (views, k, 2) from the mean, leaving out the views in which they are NaN."""
    counts, filled = np.isfinite(deviations[..., :1]).sum(0), np.nan_to_num(deviations)
    return np.einsum("vki,vkj->kij", filled, filled) / np.maximum(counts - 1, 1)[..., None]


def train(parts: Sequence[Part], training: Training) -> Artefact:
    """Every part's classes in one indexing space. The arrays are the fields of `Classes`, and besides:

    - `views` (p,) and `unit_from_model` (p, 3, 3): the view that each polygon was taken from, and its frame;
    - `samples` (k, 10, 2): each class's invariants in up to ten views, padded with NaN, for the pages.

    `facts["polygons"]` gives each polygon's part and its number of real views.
    """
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
        if len(learnt) == before and not any(view.is_pattern for view in part.views):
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
