"""The cascade, which drops wrong hypotheses in microseconds and pulls the others onto their edges.

Each stage finds correspondences for a few probes, asks a small classifier, and takes one Gauss-Newton step.
`make fit` fits the classifiers.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.compiled.threads import shared_out
from recognition.geometry.poses import measure_pose
from recognition.geometry.transforms import HOMOGRAPHY, SIMILARITY
from recognition.indexing.shapes import PROBES
from recognition.proposing import Hypotheses
from recognition.tracing.edges import NX, NY, Edges, X, Y
from recognition.verification.cascade_features import (
    BY_NAME,
    CASCADE_FEATURES,
    COLOUR_PROBES,
    note_colours,
    note_neighbours,
    note_pose,
    note_probes,
)
from recognition.verification.correspondences import (
    COLUMNS,
    EDGE,
    EITHER,
    SEARCH_RADIUS,
    Correspondences,
    Picture,
    correspond_to_sighted,
    find_correspondences,
    project_and_correspond,
    project_samples,
    sight_edges,
)
from recognition.verification.icp import gauss_newton_step, is_plausible, make_scratch
from recognition.verification.weights import read_weights


class Stage(NamedTuple):
    probes: int
    search_radius: float  # in pixels
    growth: float  # of that radius, for each pixel from the anchor
    least_cosine: float  # between the normals of a probe and its edge
    least_share: float  # of the probes on edges. Half an outline may be hidden, and the rest is never found whole


STAGES = (
    Stage(32, 1.8, 0.045, 0.90, 0.22),
    Stage(64, 1.6, 0.025, 0.92, 0.22),
    Stage(64, 1.2, 0.010, 0.93, 0.25),
    Stage(128, 0.8, 0.005, 0.93, 0.23),
)
LIKELIEST = 200  # hypotheses of a batch are screened in turn. The rest are screened in one go
CONVINCING = 7.0  # a margin at the last stage that few wrong hypotheses reach
SALIENT_STAGES = 2  # with their wide search, the first stages would find some edge of any texture
WIDEST_SEARCH = 22.0
SMALL_ANCHOR = 12.0  # pixels. The smaller the patch that a pose was fitted to, the further off it is elsewhere
SMALL_PART = 4.0  # pixels. Texture fits a small outline easily, so the least share grows by this over the radius
CLEAR = 0.75  # share of an outline on edges
# Shares that must lie on edges that no sure match explains. A clear match may be the better reading of those edges.
LEAST_FRESH, LEAST_FRESH_IF_CLEAR = 0.2, 0.1
CASCADE_FILE = Path(__file__).with_name("cascade.json")
_FEATURE_COUNT = len(CASCADE_FEATURES)


class Cascade(NamedTuple):
    """A small network for each stage of the screening. Each array has a row for each stage."""

    weights: np.ndarray  # (stages, features, hidden units)
    biases: np.ndarray
    gains: np.ndarray
    least: np.ndarray  # the sum below which a hypothesis is dropped


NO_CASCADE = Cascade(*(np.zeros((0,) * axes, np.float32) for axes in (3, 2, 2, 1)))


@kernel
def margin(cascade: Cascade, stage: int, features: np.ndarray) -> float:
    """Roughly by how much the log odds that a hypothesis is right exceed those that the stage asks for."""
    weights, biases, gains, least = cascade
    total, at = -least[stage], np.uint64(stage)
    for unit in range(weights.shape[2]):
        level = biases[at, unit]
        for feature in range(_FEATURE_COUNT):
            level += weights[at, feature, unit] * features[feature]
        total += gains[at, unit] * max(level, np.float32(0))
    return float(total)


@cache
def fitted_cascade(file: Path = CASCADE_FILE) -> Cascade:
    def shapes(units: int) -> dict[str, tuple[int, ...]]:
        stages, by_unit = len(STAGES), (len(STAGES), units)
        return {"weights": (stages, _FEATURE_COUNT, units), "biases": by_unit, "gains": by_unit, "least": (stages,)}

    arrays = read_weights(file, CASCADE_FEATURES, shapes)
    return Cascade(**{name: array.astype(np.float32) for name, array in arrays.items()})


class Conditions(NamedTuple):
    """What hypotheses are screened against."""

    probes: np.ndarray
    chiralities: np.ndarray  # for each view the one chirality that it may show, 0 for either, or 2 for none
    picture: Picture
    orientation_maps: np.ndarray  # of the salient edges that are still open
    claimed: np.ndarray  # for each edge
    table_from_scene: np.ndarray  # all zeros while it is not known
    busy: float  # the logarithm of the chains of edges in a megapixel
    extra_share: float  # is asked of every outline beyond the least share of each stage
    least_crosswise: float  # how well the edges across its main direction must do, against all its edges
    cascade: Cascade


class Guesses(NamedTuple):
    """Hypotheses as kernels take them."""

    views: np.ndarray
    poses: np.ndarray  # scene_from_unit
    anchors: np.ndarray
    dof: int


class Screening:
    """One batch on its way through the cascade. Its `poses` are `scene_from_unit`, and are refined in place."""

    def __init__(self, batch: Hypotheses, placing: np.ndarray) -> None:
        self.views, self._dof = np.ascontiguousarray(batch.views, np.int32), int(batch.kind)
        self.poses = _scene_from_unit(placing, self.views, np.ascontiguousarray(batch.scene_from_model, float))
        self._anchors = np.ascontiguousarray(batch.anchors, float)
        self.shares, self._margins = np.zeros(len(self.views)), np.zeros(len(self.views))
        self._done = 0

    def next_convincing(self, conditions: Conditions) -> int | None:
        """Screen the likeliest until one is convincing, and give its row. It is no longer among the `survivors`."""
        rows = slice(self._done, min(len(self.views), LIKELIEST))
        if rows.start == rows.stop:
            return None
        shares, margins = self.run(rows, conditions, CONVINCING)
        self._done += len(shares)
        self.shares[rows.start : self._done], self._margins[rows.start : self._done] = shares, margins
        if not shares[-1] or margins[-1] < CONVINCING:
            return None
        self.shares[self._done - 1] = 0
        return self._done - 1

    def survivors(self, conditions: Conditions) -> list[int]:
        """Screen the rest, on both cores, and give the rows of all that have passed, the widest margin first."""
        if (done := self._done) < len(self.views):
            self.shares[done:], self._margins[done:] = shared_out(
                lambda rows: self.run(slice(done + rows.start, done + rows.stop), conditions), len(self.views) - done
            )
        passed = self.shares.nonzero()[0]
        return passed[np.argsort(-self._margins[passed], kind="stable")].tolist()

    def run(
        self, rows: slice, conditions: Conditions, enough: float = np.inf, features: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        guesses = Guesses(self.views[rows], self.poses[rows], self._anchors[rows], self._dof)
        return screen(guesses, conditions, enough, blank_features(1) if features is None else features)


@kernel
def _scene_from_unit(placing: np.ndarray, views: np.ndarray, scene_from_model: np.ndarray) -> np.ndarray:
    poses = np.empty((len(views), 3, 3))
    for guess, view in enumerate(views):
        x, y, length = placing[view]
        for row in range(3):
            across, down, shift = scene_from_model[guess, row]
            poses[guess, row, 0], poses[guess, row, 1] = across * length, down * length
            poses[guess, row, 2] = shift + across * x + down * y
    return poses


def blank_features(hypotheses: int) -> np.ndarray:
    return np.zeros((hypotheses, len(STAGES), len(CASCADE_FEATURES)), np.float32)


@kernel
def screen(
    guesses: Guesses, conditions: Conditions, enough: float, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Refine the poses in place. Return each one's share of outline on edges, 0 if dropped, and its last margin.

    It stops after the first margin that is `enough`, so the answer may be shorter than the batch.
    `features` (hypotheses or 1, stages, CASCADE_FEATURES) is filled in as far as each gets.
    """
    shares, margins = np.zeros(len(guesses.views)), np.zeros(len(guesses.views))
    # Column after column, so that the probes are worked on side by side in vector registers.
    pairs = _columns(STAGES[0]), _columns(STAGES[1]), _columns(STAGES[2]), _columns(STAGES[3])
    sighted, sides = np.empty(PROBES, np.uint64), np.empty((COLOUR_PROBES + 1, 2, 3))
    scratch = pairs, sighted, sides, np.empty((3, 3)), make_scratch(PROBES)
    done = _screen_in_turn(guesses, conditions, enough, features, scratch, (shares, margins))
    return shares[:done], margins[:done]


@kernel
def _columns(stage: Stage) -> np.ndarray:
    return np.empty((COLUMNS, stage.probes), np.float32).T


@inner_kernel
def _screen_in_turn(
    guesses: Guesses, conditions: Conditions, enough: float, features: np.ndarray, scratch: tuple, answer: tuple
) -> int:
    (views, poses, anchors, dof), (shares, margins) = guesses, answer
    pairs, sighted, sides, on_table, step_scratch = scratch
    picture, edges, cascade = conditions.picture, conditions.picture.edges, conditions.cascade
    height, width = edges.edge_at.shape
    for guess in range(len(views)):
        pose, chirality, points = poses[guess], conditions.chiralities[views[guess]], conditions.probes[views[guess]]
        radius, _, _, own_chirality = measure_pose(pose)
        if (chirality != 0 and chirality != own_chirality) or not is_plausible(pose, max(height, width)):
            continue
        x, y, near = np.float32(anchors[guess, 0]), np.float32(anchors[guess, 1]), np.float32(anchors[guess, 2] / 2)
        doubt = min(0.7 + SMALL_ANCHOR / (anchors[guess, 2] + 1), 1.7)
        for stage in range(len(STAGES)):
            count, search_radius, growth, least_cosine, least_share = STAGES[stage]
            some, least = pairs[stage], (least_share + conditions.extra_share + SMALL_PART / radius) * count
            project_samples(points, pose, some)
            _set_search_radii(some, x, y, near, np.float32(search_radius), np.float32(doubt * growth))
            if stage >= SALIENT_STAGES:
                paired = find_correspondences(edges, least_cosine, EITHER, some)
            elif sight_edges(conditions.orientation_maps, height, width, some, sighted) >= least:
                paired = correspond_to_sighted(edges, least_cosine, some, sighted)
            else:
                break
            if paired < least:
                break
            share, fresh, crosswise = _tally(points, some, conditions.claimed)
            if not _is_enough(share, fresh) or crosswise < conditions.least_crosswise * share:
                break
            if len(cascade.least):
                noted = features[min(guess, len(features) - 1), stage]
                of = noted.view(BY_NAME)[0]
                of["share"], of["fresh"], of["crosswise"] = share, fresh, crosswise / share
                of["extra dof"], of["busy"] = dof / 2 - 2, conditions.busy
                note_pose(of, pose, near, conditions.table_from_scene, on_table)
                note_probes(of, some, picture, anchors[guess])
                note_neighbours(of, some, edges.table)
                note_colours(of, some, picture.channels, sides)
                margins[guess] = margin(cascade, stage, noted)
                if margins[guess] < 0:
                    break
            damping = 0.02 if dof == SIMILARITY else 0.004
            gauss_newton_step(pose, points, some, min(dof + 2 * stage, HOMOGRAPHY), 0.0, 0.0, damping, step_scratch)
            if not is_plausible(pose, max(height, width)):
                break
        else:
            shares[guess] = share
            if margins[guess] >= enough:
                return guess + 1
    return len(views)


@kernel
def _set_search_radii(
    pairs: Correspondences, x: np.float32, y: np.float32, near: np.float32, base: np.float32, growth: np.float32
) -> None:
    for row in range(len(pairs)):
        dx, dy = pairs[row, X] - x, pairs[row, Y] - y
        pairs[row, SEARCH_RADIUS] = min(
            base + growth * max(np.sqrt(dx * dx + dy * dy), near), np.float32(WIDEST_SEARCH)
        )


@kernel
def is_fresh(probes: np.ndarray, pose: np.ndarray, edges: Edges, claimed: np.ndarray, doubt: float) -> bool:
    """Whether a screened pose still explains anything new, now that more edges are claimed."""
    pairs = np.empty((PROBES // 2, COLUMNS), np.float32)
    project_and_correspond(
        probes, pose, edges, doubt * STAGES[-2].search_radius, STAGES[-1].least_cosine, EITHER, pairs
    )
    share, fresh, _ = _tally(probes, pairs, claimed)
    return _is_enough(share, fresh)


@kernel
def _is_enough(share: float, fresh: float) -> bool:
    return fresh >= (LEAST_FRESH_IF_CLEAR if share >= CLEAR else LEAST_FRESH)


@kernel
def _tally(probes: np.ndarray, pairs: Correspondences, claimed: np.ndarray) -> tuple[float, float, float]:
    """The shares of the probes that are paired and freshly paired, and of the outline across their main direction."""
    paired = fresh = 0
    all_cos = all_sin = cos = sin = np.float32(0)
    for row in range(len(pairs)):
        found = pairs[row, EDGE] >= 0
        nx, ny, weight = probes[row, NX], probes[row, NY], np.float32(found)
        doubled_cos, doubled_sin = nx * nx - ny * ny, (nx + nx) * ny
        all_cos, all_sin = all_cos + doubled_cos, all_sin + doubled_sin
        cos, sin = cos + weight * doubled_cos, sin + weight * doubled_sin
        paired, fresh = paired + found, fresh + (found & (claimed[np.uint32(max(pairs[row, EDGE], 0))] == 0))
    crosswise = (paired - np.sqrt(cos**2 + sin**2)) / (len(pairs) - np.sqrt(all_cos**2 + all_sin**2) + 1e-9)
    return paired / len(pairs), fresh / len(pairs), crosswise
