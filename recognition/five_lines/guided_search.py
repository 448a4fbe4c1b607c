"""The two-pass search for the sides that a seed group lacks (section 4, Figure 4).

The first pass walks on round the polygon. It predicts each line from the four before it and their class's
invariants, and takes the best supported line in the zone that their scatter allows. The second pass knows each
side's neighbours, so it fixes the end points, drops what lies beyond them and groups the broken pieces.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.five_lines.homography import diameter, fit_homography, project_side
from recognition.five_lines.indexing import Classes
from recognition.five_lines.invariants import GROUP, coefficients, fifth_line
from recognition.five_lines.supports import ON_LINE, Scene, Zone, best_support, pieces_in_zone, strays
from recognition.geometry.lines import Line, crossing_along, line_along, place_along, position_along, span_along
from recognition.geometry.poses import measure_pose

_ZONE_DEVIATIONS = 2.0
# Shares of the part's diameter in the scene.
_NARROWEST_ZONE = 0.02
_WIDEST_ZONE = 0.08  # reached where the four known lines are degenerate and so say little about the fifth
_SEED_SLACK = 0.02  # how far a seed segment may lie from its fitted side


class Findings(NamedTuple):
    """One search's state. Sides are numbered from the first of the seed group, and rows beyond the last are unused."""

    sides: np.ndarray  # (n, 2, 2) the model's
    zones: np.ndarray  # (n, 4, 2) corners of where the first pass looked
    supports: np.ndarray  # (n, 2, 2) the stretch of line that was found, or else predicted
    matched: np.ndarray  # (n,) whether it was found
    recovered: np.ndarray  # (n, 2, 2) after the second pass, from corner to corner
    scene_from_unit: np.ndarray  # (3, 3)
    in_zones: np.ndarray  # (segments,) whether each lay in a zone, with the right direction
    surface: np.ndarray  # (3,) the mean colour inside the seed group
    pieces: np.ndarray  # scratch for segment numbers


def blank_findings(most_sides: int, segments: int) -> Findings:
    sides, supports, recovered = np.zeros((3, most_sides, 2, 2))
    zones, matched = np.zeros((most_sides, 4, 2)), np.zeros(most_sides, bool)
    in_zones, pieces = np.zeros(segments, bool), np.zeros(segments, np.int64)
    return Findings(sides, zones, supports, matched, recovered, np.eye(3), in_zones, np.zeros(3), pieces)


def search_one(classes: Classes, scene: Scene, group: np.ndarray, known: int) -> tuple[Findings, Findings]:
    """The state of one search after each pass, for a group and class that `search_all` found fitting."""
    findings = blank_findings(np.diff(classes.circuit_starts)[classes.circuits[known]], len(scene.ends))
    start_from(classes, scene, group, known, findings)
    first_pass(classes, scene, known, len(findings.sides), findings)
    after_first = copy.deepcopy(findings)
    second_pass(scene, len(findings.sides), findings)
    return after_first, findings


@kernel
def search_all(
    classes: Classes, scene: Scene, groups: np.ndarray, known: np.ndarray, findings: Findings
) -> tuple[np.ndarray, np.ndarray]:
    """Search from each group (n, 5) as its class (n,). Returns the share of the sides' length found, and the pose."""
    shares, poses = np.zeros(len(groups)), np.zeros((len(groups), 3, 3))
    for place in range(len(groups)):
        count = start_from(classes, scene, groups[place], known[place], findings)
        if count:
            first_pass(classes, scene, known[place], count, findings)
            shares[place] = second_pass(scene, count, findings)
            for entry in range(9):
                poses[place, entry // 3, entry % 3] = findings.scene_from_unit[entry // 3, entry % 3]
    return shares, poses


@kernel
def start_from(classes: Classes, scene: Scene, group: np.ndarray, known: int, findings: Findings) -> int:
    """Match a group to its class's sides. Returns the polygon's number of sides, or 0 if no camera could see it so."""
    circuit = classes.circuits[known]
    count = classes.circuit_starts[circuit + 1] - classes.circuit_starts[circuit]
    for side in range(count):
        findings.matched[side] = side < GROUP
        model = _side_after(classes, known, side)
        for end in range(2):
            for axis in range(2):
                findings.sides[side, end, axis] = classes.sides[model, end, axis]
                if side < GROUP:
                    findings.supports[side, end, axis] = scene.ends[group[side] // 2, end ^ group[side] % 2, axis]
    if not _refit(findings, count):
        return 0
    slack = _SEED_SLACK * diameter(findings.scene_from_unit) + scene.grain
    for side in range(GROUP):
        expected, length = _expected(findings, side)
        seen = findings.supports[side]
        start, stop = span_along(expected, seen)
        if strays(expected, seen) > slack or min(stop, length) - max(start, 0) < 0.5 * (stop - start):
            return 0
    findings.surface[:] = 0
    inside = _inner_flank(findings, count)
    for end in group:
        for channel in range(scene.flanks.shape[2]):
            findings.surface[channel] += scene.flanks[end // 2, inside ^ end % 2, channel] / GROUP
    return count


@kernel
def first_pass(classes: Classes, scene: Scene, known: int, count: int, findings: Findings) -> None:
    """Find the support line of each further side. One that is missing is taken as predicted, and the walk goes on."""
    inside = _inner_flank(findings, count)
    for side in range(GROUP, count):
        expected, length = _expected(findings, side)
        zone = _search_zone(classes, _side_after(classes, known, side - 4), side, expected, length, findings)
        pieces = pieces_in_zone(scene, expected, length, zone, findings.pieces)
        for piece in pieces:
            findings.in_zones[piece] = True
        if best_support(scene, expected, length, pieces, inside, findings.surface, findings.supports[side]) > 0:
            findings.matched[side] = True
            if _refit(findings, count):
                continue
            findings.matched[side] = False
            _refit(findings, count)
        place_along(expected, 0.0, length, findings.supports[side])


@kernel
def second_pass(scene: Scene, count: int, findings: Findings) -> float:
    """Fix each side between its neighbours and group its pieces. Returns the share of the sides' length they cover."""
    slack = ON_LINE * scene.grain + 0.5 * _NARROWEST_ZONE * diameter(findings.scene_from_unit)
    inside = _inner_flank(findings, count)
    covered = whole = 0.0
    for side in range(count):
        expected, length = _expected(findings, side)
        pieces = pieces_in_zone(scene, expected, length, (-slack, slack, -slack, slack), findings.pieces)
        support = best_support(scene, expected, length, pieces, inside, findings.surface, findings.supports[side])
        findings.matched[side] = support > 0
        if not findings.matched[side]:
            place_along(expected, 0.0, length, findings.supports[side])
        covered += support * length
        whole += length
    # The seed group chose the class, so only a further side can confirm it.
    if findings.matched[:count].sum() < min(count, GROUP + 1) or not _refit(findings, count):
        return 0.0
    for side in range(count):
        _fix_end_points(findings, side, count, slack)
    return covered / whole


@kernel
def _search_zone(classes: Classes, known: int, side: int, expected: Line, length: float, findings: Findings) -> Zone:
    """Where equation 3 puts the next line as the invariants vary, widened to hold the side that the pose expects."""
    l1, l2 = coefficients(findings.supports[side - 4]), coefficients(findings.supports[side - 3])
    l3, l4 = coefficients(findings.supports[side - 2]), coefficients(findings.supports[side - 1])
    x, y, across, down = expected
    size, scatter = diameter(findings.scene_from_unit), classes.scatters[known]
    narrowest, widest = _NARROWEST_ZONE * size, _WIDEST_ZONE * size
    start_low = start_high = stop_low = stop_high = 0.0
    for u, v in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        first = classes.means[known, 0] + _ZONE_DEVIATIONS * u * scatter[0, 0]
        second = classes.means[known, 1] + _ZONE_DEVIATIONS * (u * scatter[1, 0] + v * scatter[1, 1])
        a, b, c = fifth_line(l1, l2, l3, l4, first, second)
        start = (a * x + b * y + c) / (a * down - b * across)
        stop = start + length * (a * across + b * down) / (a * down - b * across)
        if not math.isfinite(start + stop):
            start, stop = widest * (u + v), widest * (u + v)
        start_low, start_high = min(start_low, start), max(start_high, start)
        stop_low, stop_high = min(stop_low, stop), max(stop_high, stop)
    zone = (
        max(start_low - narrowest, -widest),
        min(start_high + narrowest, widest),
        max(stop_low - narrowest, -widest),
        min(stop_high + narrowest, widest),
    )
    for corner, (along, offset) in enumerate(((0.0, zone[0]), (0.0, zone[1]), (length, zone[3]), (length, zone[2]))):
        findings.zones[side, corner, 0] = x + along * across - offset * down
        findings.zones[side, corner, 1] = y + along * down + offset * across
    return zone


@kernel
def _fix_end_points(findings: Findings, side: int, count: int, slack: float) -> None:
    """End a side where its neighbours' lines cross it, or as the model does at a rounded or doubtful corner."""
    project_side(findings.scene_from_unit, findings.sides[side], findings.recovered[side])
    line, ends = line_along(findings.supports[side]), findings.recovered[side]
    start, stop = span_along(line, ends)
    before, after = line_along(findings.supports[(side - 1) % count]), line_along(findings.supports[(side + 1) % count])
    place_along(line, _corner(line, before, start, slack), _corner(line, after, stop, slack), ends)


@kernel
def _corner(line: Line, neighbour: Line, expected: float, slack: float) -> float:
    crossing = crossing_along(line, neighbour)
    return crossing if abs(crossing - expected) < slack else expected


@kernel
def _expected(findings: Findings, side: int) -> tuple[Line, float]:
    """The line and length that the homography fitted so far gives a side."""
    ends = findings.recovered[side]
    project_side(findings.scene_from_unit, findings.sides[side], ends)
    line = line_along(ends)
    return line, position_along(line, ends[1, 0], ends[1, 1])


@kernel
def _inner_flank(findings: Findings, count: int) -> int:
    """1 if the part lies to the right of its sides in the scene, 0 if to their left."""
    area = 0.0
    for side in range(count):
        here, before = findings.sides[side], findings.sides[(side - 1) % count]
        area += (
            before[1, 0] * here[0, 1] - before[1, 1] * here[0, 0] + here[0, 0] * here[1, 1] - here[0, 1] * here[1, 0]
        )
    return int((area > 0) == (measure_pose(findings.scene_from_unit).chirality > 0))


@kernel
def _refit(findings: Findings, count: int) -> bool:
    return fit_homography(findings.sides[:count], findings.supports, findings.matched, findings.scene_from_unit)


@kernel
def _side_after(classes: Classes, known: int, steps: int) -> int:
    first, beyond = classes.circuit_starts[classes.circuits[known]], classes.circuit_starts[classes.circuits[known] + 1]
    return first + (known - first + steps) % (beyond - first)
