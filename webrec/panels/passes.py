"""A scene's trace as the passes that a method made over it, and the detections that each led to."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

Found = dict[str, Any]  # an entry of the trace's `found`


@dataclass(frozen=True)
class Pass:
    reduction: int
    steps: dict[str, Any]  # the method's own record, in the pixels of the reduced copy
    found: dict[int, Found]  # its detections, by the numbers of their hypotheses

    @property
    def svg_transform(self) -> str:
        """From its pixels to the scene's."""
        return f"translate(-0.5 -0.5) scale({self.reduction}) translate(0.5 0.5)"

    def in_scene(self, box: list[float]) -> str:
        """A left, top, width and height, as a `viewBox` in the scene's pixels."""
        left, top, width, height = (self.reduction * value for value in box)
        shift = (self.reduction - 1) / 2
        return f"{left + shift:.1f} {top + shift:.1f} {width:.1f} {height:.1f}"


def is_complete(trace: dict[str, Any]) -> bool:
    """Version 0.1.0 kept only the last pass, and not which hypotheses were accepted."""
    return "passes" in trace


def found_in(trace: dict[str, Any]) -> list[Found]:
    return trace["found"] if is_complete(trace) else [each for each in trace["hypotheses"] if not each["reason"]]


def passes_of(trace: dict[str, Any], method: str) -> list[Pass]:
    if not is_complete(trace):
        return [Pass(1, trace[method], {})] if method in trace else []
    return [
        Pass(
            each["reduction"],
            each["steps"],
            {one["hypothesis"]: one for one in trace["found"] if one["pass"] == number},
        )
        for number, each in enumerate(trace["passes"], 1)
    ]


def overview(trace: dict[str, Any], method: str, query: QueryDict) -> dict[str, Any]:
    """The context of panels/scene.html. It opens at the pass of the detection that is asked for, or of the best."""
    passes, found = passes_of(trace, method), found_in(trace)
    wanted = found[choice(query, "found", len(found)) - 1] if found else {}
    number = choice(query, "pass", len(passes), wanted.get("pass") or 1)
    return {
        "complete": is_complete(trace),
        "found": found,
        "passes": passes,
        "pass_number": number,
        "pass": passes[number - 1] if passes else None,
        "wanted": wanted,
    }


def choice(query: QueryDict, name: str, count: int, default: int = 1) -> int:
    """A number from 1 to `count` that the query asks for."""
    return {str(number): number for number in range(1, count + 1)}.get(query.get(name, ""), default)
