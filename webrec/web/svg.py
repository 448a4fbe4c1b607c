"""Points as the `d` attribute of an SVG path."""

from collections.abc import Iterable

Points = Iterable[Iterable[float]]


def polyline(points: Points) -> str:
    return "M" + " ".join(f"{x:.7g},{y:.7g}" for x, y in points)


def polylines(lines: Iterable[Points]) -> str:
    return "".join(polyline(line) for line in lines)


def rings(closed_lines: Iterable[Points]) -> str:
    return "".join(polyline(line) + "Z" for line in closed_lines)
