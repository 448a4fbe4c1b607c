"""What a few paired probes say of a hypothesis, as the numbers from which its odds are guessed."""

import numpy as np

from recognition.compiled.kernels import inner_kernel, kernel
from recognition.geometry.poses import compose_into, measure_pose
from recognition.indexing.shapes import PROBE_ORDER, PROBES
from recognition.tracing.edges import NX, NY, STRENGTH, X, Y
from recognition.tracing.sides import colour_at, colour_distance
from recognition.verification.correspondences import (
    AMPLE_STRENGTH,
    EDGE,
    NO_EDGE,
    OUT_OF_FRAME,
    RESIDUAL,
    SEARCH_RADIUS,
    Correspondences,
    Picture,
)

CASCADE_FEATURES = (
    *("share", "fresh", "crosswise", "extra dof", "busy"),  # the screening has these at hand
    *("radius", "anisotropy", "perspective", "table known", "anchor"),
    *("outside", "beyond", "paired beyond", "aligned", "close", "strength", "salient"),
    *("neighbours", "steps", "same polarity", "strength change", "turning", "share of turning", "spacing"),
    *("contrast", "part scatter", "ground scatter", "missing", "merged", "loose"),
)
BY_NAME = np.dtype([(name, np.float32) for name in CASCADE_FEATURES])  # the same numbers as a record
BEYOND_ANCHOR = 1.2  # of its radius. Nearer, the outline lies on edges whether it is right or not
COLOUR_PROBES, COLOUR_OFFSET = 32, 3.0  # the offset is in pixels


@inner_kernel
def note_pose(
    of: np.void, pose: np.ndarray, near: np.float32, table_from_scene: np.ndarray, on_table: np.ndarray
) -> None:
    """Its size, and its slant against the table where that is known. `on_table` is scratch for a matrix."""
    known, (radius, anisotropy, perspective, _) = table_from_scene[2, 2] != 0, measure_pose(pose)
    if known:
        compose_into(table_from_scene, pose, on_table)
        _, anisotropy, perspective, _ = measure_pose(on_table)
    of["radius"], of["anchor"], of["table known"] = np.log(radius), min(float(near / radius), 1.0), known
    of["anisotropy"], of["perspective"] = np.sqrt(abs(np.log(anisotropy))), np.sqrt(perspective)


@kernel
def note_probes(of: np.void, pairs: Correspondences, picture: Picture, anchor: np.ndarray) -> None:
    """Where the probes have found edges, and how good those are."""
    edges, flags = picture.edges.table, picture.salient
    x, y, near = np.float32(anchor[0]), np.float32(anchor[1]), np.float32((BEYOND_ANCHOR * anchor[2]) ** 2)
    one, zero = np.float32(1), np.float32(0)
    outside = beyond = paired_beyond = aligned = close = strength = salient = paired = zero
    for row in range(len(pairs)):
        edge, found = np.uint32(max(pairs[row, EDGE], 0)), np.float32(pairs[row, EDGE] >= 0)
        far = np.float32((pairs[row, X] - x) ** 2 + (pairs[row, Y] - y) ** 2 > near)
        askew = np.float32(12) * (pairs[row, NX] * edges[edge, NY] - pairs[row, NY] * edges[edge, NX])
        apart = np.float32(4) * pairs[row, RESIDUAL] / pairs[row, SEARCH_RADIUS]
        outside, beyond = outside + np.float32(pairs[row, EDGE] == OUT_OF_FRAME), beyond + far
        paired, paired_beyond, salient = paired + found, paired_beyond + far * found, salient + found * flags[edge]
        aligned, close = aligned + found / (one + askew * askew), close + found / (one + apart * apart)
        strength += pairs[row, STRENGTH] / (pairs[row, STRENGTH] + np.float32(AMPLE_STRENGTH))
    count = len(pairs)
    of["outside"], of["beyond"], of["paired beyond"] = outside / count, beyond / count, paired_beyond / count
    of["aligned"], of["close"] = aligned / count, close / count
    of["strength"], of["salient"] = strength / paired, salient / paired


@kernel
def note_neighbours(of: np.void, pairs: Correspondences, edges: np.ndarray) -> None:
    """How alike the edges of neighbouring probes are, and how much the outline turns between them."""
    one, zero = np.float32(1), np.float32(0)
    steps = same_polarity = change = turning = length = zero
    linked = all_turning = np.float32(1e-3)
    before = np.uint32(PROBE_ORDER[PROBES - PROBES // len(pairs)])
    for place in range(0, PROBES, PROBES // len(pairs)):
        row = np.uint32(PROBE_ORDER[place])
        edge, other = np.uint32(max(pairs[row, EDGE], 0)), np.uint32(max(pairs[before, EDGE], 0))
        both = np.float32((pairs[row, EDGE] >= 0) & (pairs[before, EDGE] >= 0))
        turn = min(abs(pairs[row, NX] - pairs[before, NX]) + abs(pairs[row, NY] - pairs[before, NY]), one)
        polarity = pairs[row, NX] * edges[edge, NX] + pairs[row, NY] * edges[edge, NY]
        polarity *= pairs[before, NX] * edges[other, NX] + pairs[before, NY] * edges[other, NY]
        here, there = pairs[row, STRENGTH], pairs[before, STRENGTH]
        linked, same_polarity = linked + both, same_polarity + both * np.float32(polarity > 0)
        steps += both * min(
            abs(pairs[row, RESIDUAL] - pairs[before, RESIDUAL]) / pairs[row, SEARCH_RADIUS], np.float32(0.5)
        )
        change += both * abs(here - there) / (here + there + one)
        turning, all_turning = turning + both * turn, all_turning + turn
        length += abs(pairs[row, X] - pairs[before, X]) + abs(pairs[row, Y] - pairs[before, Y])
        before = row
    of["neighbours"], of["steps"] = linked / len(pairs), steps / linked
    of["same polarity"], of["strength change"] = same_polarity / linked, change / linked
    of["turning"], of["share of turning"], of["spacing"] = np.sqrt(turning), turning / all_turning, np.log(length)


@kernel
def note_colours(of: np.void, pairs: Correspondences, channels: np.ndarray, sides: np.ndarray) -> None:
    """How even the colours beside the edges are, and what lies beside the other probes. `sides` is scratch."""
    paired = 1e-3
    for side in range(2):
        for channel in range(3):
            sides[COLOUR_PROBES, side, channel] = 0
    for row in range(COLOUR_PROBES):
        found = pairs[row, EDGE] >= 0
        paired += found
        for side in range(2):
            offset = pairs[row, RESIDUAL] + (2 * side - 1) * COLOUR_OFFSET
            colour = colour_at(
                channels, pairs[row, X] + offset * pairs[row, NX], pairs[row, Y] + offset * pairs[row, NY]
            )
            for channel, value in enumerate(colour):
                sides[row, side, channel] = value
                sides[COLOUR_PROBES, side, channel] += found * value
    part, ground = _colour(sides, COLOUR_PROBES, 0, 1 / paired), _colour(sides, COLOUR_PROBES, 1, 1 / paired)
    alike = 4 + 0.35 * colour_distance(part, ground)
    contrast = part_scatter = ground_scatter = missing = merged = loose = 0.0
    for row in range(COLOUR_PROBES):
        inside, outside = _colour(sides, row, 0, 1.0), _colour(sides, row, 1, 1.0)
        found, lacking, unlike_part = pairs[row, EDGE] >= 0, pairs[row, EDGE] == NO_EDGE, colour_distance(inside, part)
        contrast, part_scatter = contrast + found * colour_distance(inside, outside), part_scatter + found * unlike_part
        ground_scatter += found * colour_distance(outside, ground)
        missing += lacking & (colour_distance(inside, ground) < alike)
        part_outside = colour_distance(outside, part) < alike
        merged += lacking & (unlike_part < alike) & part_outside
        loose += lacking & (unlike_part < alike) & ~part_outside
    of["contrast"], of["part scatter"] = np.log(contrast / paired + 2), np.log(part_scatter / paired + 2)
    of["ground scatter"] = np.log(ground_scatter / paired + 2)
    of["missing"], of["merged"], of["loose"] = missing / COLOUR_PROBES, merged / COLOUR_PROBES, loose / COLOUR_PROBES


@kernel
def _colour(sides: np.ndarray, row: int, side: int, factor: float) -> tuple[float, float, float]:
    return factor * sides[row, side, 0], factor * sides[row, side, 1], factor * sides[row, side, 2]
