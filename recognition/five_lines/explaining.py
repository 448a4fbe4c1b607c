"""The trace of a scene, as JSON: segments with their relevance (Figure 3), and the best searches (Figure 4)."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from recognition.five_lines.guided_search import search_one
from recognition.five_lines.homography import diameter
from recognition.five_lines.invariants import GROUP, group_invariants
from recognition.five_lines.seeding import Round, Seeding
from recognition.indexing.artefacts import Artefact
from recognition.results import points_json

_MOST_FAILURES = 12
_MOST_SEGMENTS = 6000
_SAME_PLACE = 0.2  # of a part's diameter, between the centres of two searches that are shown as one


class Proposal(NamedTuple):
    """A guided search that was put to the verifier."""

    number: int  # of its hypothesis
    seeding: Seeding
    outcome: Round
    row: int  # in that round


def describe(
    artefact: Artefact, seedings: Sequence[Seeding], proposals: Sequence[Proposal], accepted: Collection[int]
) -> dict[str, Any]:
    """There is one seeding for each grain that was used. The finest one's segments are shown."""
    segments = seedings[-1].segments
    shown = np.argsort(-segments.relevance, kind="stable")[:_MOST_SEGMENTS]
    return {
        "segment_count": len(segments),
        "segments": points_json(segments.ends[shown]),
        "relevance": np.round(segments.relevance[shown], 3).tolist(),
        "groups_tried": sum(seeding.done[-1].tried for seeding in seedings if seeding.done),
        "searches": [_search(artefact, each) for each in _shown(proposals, accepted)],
    }


def _shown(proposals: Sequence[Proposal], accepted: Collection[int]) -> list[Proposal]:
    """The searches that led to detections, and then the best at each other place in the scene."""
    kept, centres, failures = [], np.zeros((0, 2)), 0
    for each in sorted(proposals, key=lambda each: (each.number not in accepted, -each.outcome.shares[each.row])):
        pose, failed = each.outcome.scene_from_unit[each.row], each.number not in accepted
        if not failed or (np.linalg.norm(centres - pose[:2, 2], axis=1) > _SAME_PLACE * diameter(pose)).all():
            kept.append(each)
            centres, failures = np.vstack([centres, pose[:2, 2]]), failures + failed
        if failures == _MOST_FAILURES:
            break
    return kept


def _search(artefact: Artefact, proposal: Proposal) -> dict[str, Any]:
    number, seeding, outcome, place = proposal
    classes, group, known = seeding.classes, outcome.groups[place], outcome.known[place]
    first, second = search_one(classes, seeding.scene, group, known)
    seed = seeding.scene.ends[group // 2]
    return {
        "hypothesis": number,
        "part": artefact.facts["polygons"][classes.circuits[known] // 2]["part"],
        "group_number": int(outcome.numbers[place]),
        "share": round(float(outcome.shares[place]), 3),
        "invariants": np.round(np.tan(group_invariants(seed, np.arange(GROUP)[None])[0]), 3).tolist(),
        "class_invariants": np.round(np.tan(classes.means[known]), 3).tolist(),
        "box": _box(second.recovered),
        "seed": points_json(seed),
        "zones": points_json(first.zones[GROUP:]),
        "pieces": points_json(seeding.scene.ends[first.in_zones]),
        "first_pass": points_json(first.supports[GROUP:][first.matched[GROUP:]]),
        "second_pass": points_json(second.recovered[second.matched]),
        "missing": points_json(second.recovered[~second.matched]),
    }


def _box(sides: np.ndarray) -> list[float]:
    """The left, top, width and height of a square with room for the sides and their zones."""
    low, high = sides.min((0, 1)), sides.max((0, 1))
    size = 1.3 * (high - low).max()
    return np.round([*(low + high - size) / 2, size, size], 1).tolist()
