"""The cascade that drops wrong hypotheses in microseconds and pulls the others onto their edges."""

from typing import NamedTuple

import numpy as np

from recognition.compiling import inner_kernel, kernel
from recognition.tracing.edges import X, Y
from recognition.verification.clues import CLUES, COLOUR_PROBES, note_colours, note_neighbours, note_pose, note_probes
from recognition.verification.fitting import improve, is_plausible, make_room, measure_pose
from recognition.verification.gates import Gates, margin
from recognition.verification.pairing import (
    EDGE,
    PAIR_COLUMNS,
    REACH,
    Picture,
    pair_sighted,
    pair_up,
    pair_within,
    project_samples,
    sight_edges,
)
from recognition.verification.shapes import PROBES

# Each stage: probes, reach in pixels, further reach per pixel from the anchor, least cosine, least share paired.
# Half an outline may be hidden, and the rest is never found whole.
STAGES = (
    (32, 1.8, 0.045, 0.90, 0.22),
    (64, 1.6, 0.025, 0.92, 0.22),
    (64, 1.2, 0.010, 0.93, 0.25),
    (128, 0.8, 0.005, 0.93, 0.23),
)
SALIENT_STAGES = 2  # with their long reach, the first stages would find some edge of any texture
FARTHEST_REACH = 22.0
SMALL_ANCHOR = 12.0  # pixels. The smaller the patch that a pose was fitted to, the further off it is elsewhere
SMALL_PART = 4.0  # pixels. Texture fits a small outline easily, so the least share grows by this over the radius
CLEAR = 0.75  # share of an outline on edges. Such a match passes every gate
CLEAR_MARGIN = 100.0  # it gets this and its share as its margin, which no gate gives
# Shares that must lie on edges that no sure match explains. A clear match may be the better reading of those edges.
LEAST_FRESH, LEAST_FRESH_IF_CLEAR = 0.2, 0.1


class Conditions(NamedTuple):
    """What hypotheses are screened against."""

    probes: np.ndarray
    hands: np.ndarray  # for each view the one hand that it may show, 0 for either, or 2 for none
    picture: Picture
    bearings: np.ndarray  # of the salient edges that are still open
    claimed: np.ndarray  # for each edge
    table_from_scene: np.ndarray  # all zeros while it is not known
    busy: float  # the logarithm of the chains of edges in a megapixel
    extra_share: float  # is asked of every outline beyond the least share of each stage
    least_crosswise: float  # how well the edges across its main direction must do, against all its edges
    gates: Gates


def room_for_clues(hypotheses: int) -> np.ndarray:
    return np.zeros((hypotheses, len(STAGES), len(CLUES)), np.float32)


@kernel
def screen(
    views: np.ndarray,
    poses: np.ndarray,
    anchors: np.ndarray,
    freedom: int,
    conditions: Conditions,
    enough: float,
    clues: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Refine `poses` in place. Return each one's share of outline on edges, 0 if dropped, and its margin at the gate.

    It stops after the first margin that is `enough`, so the answer may be shorter than the batch.
    `clues` (hypotheses or 1, stages, CLUES) is filled in as far as each gets.
    """
    shares, margins = np.zeros(len(views)), np.zeros(len(views))
    # Column after column, so that the probes are worked on side by side in vector registers.
    pairs = (_columns(STAGES[0][0]), _columns(STAGES[1][0]), _columns(STAGES[2][0]), _columns(STAGES[3][0]))
    room = pairs, np.empty(PROBES, np.uint64), np.empty((COLOUR_PROBES + 1, 2, 3)), np.empty((3, 3)), make_room(PROBES)
    done = _screen_in_turn(views, poses, anchors, freedom, conditions, enough, clues, room, shares, margins)
    return shares[:done], margins[:done]


@kernel
def _columns(count: int) -> np.ndarray:
    return np.empty((PAIR_COLUMNS, count), np.float32).T


@inner_kernel
def _screen_in_turn(
    views: np.ndarray,
    poses: np.ndarray,
    anchors: np.ndarray,
    freedom: int,
    conditions: Conditions,
    enough: float,
    clues: np.ndarray,
    room: tuple,
    shares: np.ndarray,
    margins: np.ndarray,
) -> int:
    probes, hands, picture, bearings, claimed, table_from_scene, busy, extra_share, least_crosswise, gates = conditions
    pairs, sighted, sides, on_table, fitting_room = room
    planes, table, number_at, _ = picture
    height, width = number_at.shape
    for guess in range(len(views)):
        pose, hand, points = poses[guess], hands[views[guess]], probes[views[guess]]
        radius, _, _, own_hand = measure_pose(pose)
        if (hand != 0 and hand != own_hand) or not is_plausible(pose, max(height, width)):
            continue
        x, y, near = np.float32(anchors[guess, 0]), np.float32(anchors[guess, 1]), np.float32(anchors[guess, 2] / 2)
        doubt = min(0.7 + SMALL_ANCHOR / (anchors[guess, 2] + 1), 1.7)
        for stage in range(len(STAGES)):
            count, reach, growth, least_cosine, least_share = STAGES[stage]
            some, least = pairs[stage], (least_share + extra_share + SMALL_PART / radius) * count
            project_samples(points, pose, some)
            _set_reaches(some, x, y, near, np.float32(reach), np.float32(doubt * growth))
            if stage >= SALIENT_STAGES:
                paired = pair_up(table, number_at, least_cosine, some)
            elif sight_edges(bearings, height, width, some, sighted) >= least:
                paired = pair_sighted(table, number_at, least_cosine, some, sighted)
            else:
                break
            if paired < least:
                break
            share, fresh, crosswise = _tally(points, some, claimed)
            if not _is_enough(share, fresh) or crosswise < least_crosswise * share:
                break
            margins[guess] = CLEAR_MARGIN + share
            if share < CLEAR and len(gates.least):
                noted = clues[min(guess, len(clues) - 1), stage]
                noted[0], noted[1], noted[2], noted[3], noted[4] = (
                    share,
                    fresh,
                    crosswise / share,
                    freedom / 2 - 2,
                    busy,
                )
                note_pose(pose, near, table_from_scene, on_table, noted)
                note_probes(some, picture, anchors[guess], noted)
                note_neighbours(some, table, noted)
                note_colours(some, planes, sides, noted)
                margins[guess] = margin(gates, stage, noted)
                if margins[guess] < 0:
                    break
            damping = 0.02 if freedom == 4 else 0.004
            improve(pose, points, some, min(freedom + 2 * stage, 8), 0.0, 0.0, damping, fitting_room)
            if not is_plausible(pose, max(height, width)):
                break
        else:
            shares[guess] = share
            if margins[guess] >= enough:
                return guess + 1
    return len(views)


@kernel
def _set_reaches(
    pairs: np.ndarray, x: np.float32, y: np.float32, near: np.float32, reach: np.float32, growth: np.float32
) -> None:
    for row in range(len(pairs)):
        dx, dy = pairs[row, X] - x, pairs[row, Y] - y
        pairs[row, REACH] = min(reach + growth * max(np.sqrt(dx * dx + dy * dy), near), np.float32(FARTHEST_REACH))


@kernel
def is_fresh(
    probes: np.ndarray, pose: np.ndarray, table: np.ndarray, number_at: np.ndarray, claimed: np.ndarray, doubt: float
) -> bool:
    """Whether a screened pose still explains anything new, now that more edges are claimed."""
    pairs = np.empty((PROBES // 2, PAIR_COLUMNS), np.float32)
    pair_within(probes, pose, table, number_at, doubt * STAGES[-2][1], STAGES[-1][3], pairs)
    share, fresh, _ = _tally(probes, pairs, claimed)
    return _is_enough(share, fresh)


@kernel
def _is_enough(share: float, fresh: float) -> bool:
    return fresh >= (LEAST_FRESH_IF_CLEAR if share >= CLEAR else LEAST_FRESH)


@kernel
def _tally(probes: np.ndarray, pairs: np.ndarray, claimed: np.ndarray) -> tuple[float, float, float]:
    """The shares of the probes that are paired and freshly paired, and of the outline across their main direction."""
    paired = fresh = 0
    all_cos = all_sin = cos = sin = np.float32(0)
    for row in range(len(pairs)):
        found = pairs[row, EDGE] >= 0
        nx, ny, weight = probes[row, 2], probes[row, 3], np.float32(found)
        doubled_cos, doubled_sin = nx * nx - ny * ny, (nx + nx) * ny
        all_cos, all_sin = all_cos + doubled_cos, all_sin + doubled_sin
        cos, sin = cos + weight * doubled_cos, sin + weight * doubled_sin
        paired, fresh = paired + found, fresh + (found & (claimed[np.uint32(max(pairs[row, EDGE], 0))] == 0))
    crosswise = (paired - np.sqrt(cos**2 + sin**2)) / (len(pairs) - np.sqrt(all_cos**2 + all_sin**2) + 1e-9)
    return paired / len(pairs), fresh / len(pairs), crosswise
