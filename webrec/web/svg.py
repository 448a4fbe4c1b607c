"""Points as the `d` attribute of an SVG path, and affine maps as a `transform`."""

from collections.abc import Iterable

Points = Iterable[Iterable[float]]


def polyline(points: Points) -> str:
    return "M" + " ".join(f"{x:.7g},{y:.7g}" for x, y in points)


def polylines(lines: Iterable[Points]) -> str:
    return "".join(polyline(line) for line in lines)


def rings(closed_lines: Iterable[Points]) -> str:
    return "".join(polyline(line) + "Z" for line in closed_lines)


def matrix(affine: Points) -> str:
    (a, c, e), (b, d, f), _ = affine
    return f"matrix({', '.join(f'{value:.12g}' for value in (a, b, c, d, e, f))})"
