"""The pages of the five-lines method."""

from typing import Any

import numpy as np
from django.http import Http404, QueryDict

from recognition import Part
from recognition.indexing import Artefact
from webrec.panels.passes import Found, Pass
from webrec.web.plots import Axes

SHADES = 10  # of relevance, as static/css/five-lines.css has
SERIES = 6


def part_panel(part: Part, artefact: Artefact | None, query: QueryDict) -> dict[str, Any]:
    from recognition.five_lines import view_polygons

    views = view_polygons(part)
    return {"views": views, "findable": any(view.groups for view in views)}


def training_panel(artefact: Artefact, query: QueryDict) -> dict[str, Any]:
    from recognition.five_lines import ANGLE_RANGE, RING_DEVIATIONS, indexing_space

    polygons = artefact.facts["polygons"]
    unfit = [name for warning in artefact.facts["warnings"] for name in warning["parts"]]
    if not polygons:
        return {"unfit": unfit}
    numbers = {str(number): number for number in range(len(polygons))}
    number = numbers.get(query.get("polygon", "0"))
    if number is None:
        raise Http404
    space = indexing_space(artefact, number)
    plane = Axes("arctan I₁ (degrees)", "arctan I₂ (degrees)", ANGLE_RANGE, ANGLE_RANGE)
    highest = max(space.between, space.scatters.max(), *(each.scatter for each in space.chosen))
    bars = Axes("class", "degrees", (0, space.class_count + 1), (0, 1.1 * highest))
    classes = [
        {
            "data": each,
            "series": place % SERIES,
            "invariants": [_ratio(value) for value in each.invariants],
            "mean": plane.place(each.mean),
            "dots": _dots(plane.place(each.samples)),
            "ring": plane.place(each.ring),
            "bar": bars.place(np.array([(each.position, 0), (each.position, each.scatter)])),
        }
        for place, each in enumerate(space.chosen)
    ]
    tops = np.c_[space.positions, space.scatters]
    return {
        "unfit": unfit,
        "polygons": polygons,
        "number": number,
        "polygon": polygons[number],
        "space": space,
        "classes": classes,
        "deviations": RING_DEVIATIONS,
        "plane": plane,
        "all_dots": _dots(plane.place(space.means)),
        "bars": bars,
        "all_bars": bars.place(np.stack([tops * [1, 0], tops], axis=1)),
        "between": bars.place(np.array([(x, space.between) for x in bars.x_range])),
    }


def scene_panel(shown: Pass, wanted: Found, query: QueryDict) -> dict[str, Any]:
    own = shown.steps
    shades: list[list[Any]] = [[] for _ in range(SHADES)]
    most = max(own["relevance"], default=0) or 1
    for segment, relevance in zip(own["segments"], own["relevance"], strict=True):
        shades[min(int(relevance / most * SHADES), SHADES - 1)].append(segment)
    searches = [
        search
        | {key: ", ".join(map(_ratio, search[key])) for key in ("invariants", "class_invariants")}
        | {"found": shown.found.get(search.get("hypothesis")), "box": shown.in_scene(search["box"])}
        for search in own["searches"]
    ]
    start = next((place for place, search in enumerate(searches) if search["found"] == wanted), 0)
    return {"start": start, "trace": own, "shades": shades, "most_relevance": most, "searches": searches}


def _dots(points: np.ndarray) -> np.ndarray:
    """Lines of no length, which round caps make visible."""
    return np.stack([points, points], axis=1)


def _ratio(value: float) -> str:
    return "∞" if abs(value) >= 1000 else f"{round(value, 3) + 0:.3g}"
