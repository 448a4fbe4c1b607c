"""Whether an outline is only traced from a ruled ground, such as a cutting mat, squared paper or a checked cloth.

Those hold any part whose measures suit their pitch. But their lines run on where the outline turns, or right across it.
"""

import numpy as np

from recognition.compiled.kernels import kernel
from recognition.geometry.rings import nearest_square
from recognition.tracing.edges import NX, NY, STRENGTH, Edges, X, Y
from recognition.tracing.scenes import TracedScene
from recognition.verification.correspondences import (
    COLUMNS,
    EITHER,
    RESIDUAL,
    SEARCH_RADIUS,
    Correspondences,
    find_correspondences,
)
from recognition.verification.matches import ON_A_KERF, Match

AHEAD, ASTRAY = 16.0, 5.0  # pixels along a tangent, and from there to the outline
AS_STRONG = 0.4  # of the outline's own edge. A mat has bold lines and fine ones
FEWEST_PROBES = 6
RUNNING_ON = 0.35  # of the tangents. In clutter a tenth meet an edge by chance, and on a mat eight in ten
CROSSING = 0.4  # of the ground's edges that reach it. A part hides them all
LEAST_TABLE = 0.1  # as the feature "face is table", which spares most matches the test
SAME_COLOUR, UNEVEN_LIGHT = 10.0, 0.2  # grey levels, and more as a share of the brightness


def is_ruled(match: Match, scene: TracedScene) -> bool:
    """Tiles that lie side by side have such lines too, but not the colour of most of the picture."""
    if match.evidence["face is table"] < LEAST_TABLE:
        return False
    pairs, edges = match.correspondences, scene.edges
    runs_on = _share_running_on(pairs, match.paired, edges) > RUNNING_ON
    crossed = _share_crossing(pairs, edges, AS_STRONG * float(np.median(pairs[match.paired, STRENGTH]))) > CROSSING
    # A scratch in a sheet crosses a kerf too.
    return (runs_on or (crossed and match.evidence["on ridges"] < ON_A_KERF)) and _has_the_tables_colour(
        match, scene.channels
    )


def _has_the_tables_colour(match: Match, channels: np.ndarray) -> bool:
    depths = np.linspace(0.2, 0.8, 5)[:, None, None] * match.width
    inside = (match.points - depths * match.correspondences[:, NX : NY + 1]).reshape(-1, 2)
    columns, rows = inside.clip(0, np.subtract(channels.shape[:0:-1], 1)).astype(int).T
    face, table = np.median(channels[:, rows, columns], axis=1), np.median(channels[:, ::13, ::13], axis=(1, 2))
    return bool((np.abs(face - table) < SAME_COLOUR + UNEVEN_LIGHT * table * (np.arange(len(table)) == 0)).all())


@kernel
def _share_running_on(pairs: Correspondences, inliers: np.ndarray, edges: Edges) -> float:
    """Of the inliers' tangents that leave the outline, those that still lie on an edge."""
    xs, ys = pairs[:, X].copy(), pairs[:, Y].copy()
    probes, least, count = np.empty((2 * len(inliers), COLUMNS), np.float32), np.empty(2 * len(inliers)), 0
    for row in inliers:
        nx, ny, residual = pairs[row, NX], pairs[row, NY], pairs[row, RESIDUAL]
        for ahead in (-AHEAD, AHEAD):
            x, y = xs[row] + residual * nx - ahead * ny, ys[row] + residual * ny + ahead * nx
            if nearest_square(xs, ys, x, y) > ASTRAY**2:
                probes[count, X], probes[count, Y], probes[count, NX], probes[count, NY] = x, y, nx, ny
                probes[count, SEARCH_RADIUS], least[count] = 1.5, AS_STRONG * pairs[row, STRENGTH]
                count += 1
    find_correspondences(edges, 0.95, EITHER, probes[:count])
    running_on = 0
    for probe in range(count):
        running_on += probes[probe, STRENGTH] > least[probe]
    return running_on / max(count, FEWEST_PROBES)


@kernel
def _share_crossing(pairs: Correspondences, edges: Edges, least: float) -> float:
    """Of the edges that run into the outline from outside, those that go on inside."""
    outside, inside = np.empty_like(pairs), np.empty_like(pairs)
    for probes, offset, search_radius in ((outside, ASTRAY, 1.0), (inside, -ASTRAY, 3.0)):
        for row in range(len(pairs)):
            x, y, nx, ny = pairs[row, X], pairs[row, Y], pairs[row, NX], pairs[row, NY]
            probes[row, X], probes[row, Y], probes[row, NX], probes[row, NY] = x + offset * nx, y + offset * ny, -ny, nx
            probes[row, SEARCH_RADIUS] = search_radius
        find_correspondences(edges, 0.95, EITHER, probes)
    arriving = crossing = 0
    for row in range(len(pairs)):
        if outside[row, STRENGTH] > least:
            arriving, crossing = arriving + 1, crossing + (inside[row, STRENGTH] > least)
    return crossing / max(arriving, FEWEST_PROBES)
