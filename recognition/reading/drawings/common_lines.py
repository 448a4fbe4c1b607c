"""Whether a line across a shape is a bend in one part, or the cut that two parts share."""

import numpy as np
import shapely

from recognition.reading.drawings.congruence import group_identical
from recognition.reading.drawings.doubts import Doubts
from recognition.reading.drawings.loops import Traced
from recognition.reading.drawings.neighbours import ends_of, near_pairs
from recognition.reading.drawings.nesting import is_circle, is_rectangle
from recognition.reading.drawings.networks import Network
from recognition.reading.drawings.surroundings import Surroundings, middles


def split_networks(
    traced: Traced, drawn: Surroundings, shows_views: bool, wanted: bool | None, doubts: Doubts
) -> list[shapely.Polygon]:
    """All the areas, with each network as one part or as several. `wanted` overrules the guess."""
    areas, plain, bends, guesses, scraps = list(traced.plain), shapely.STRtree(traced.plain), [], [], []
    for network in traced.networks:
        faces = _Faces(network, plain, drawn)
        split, sure = (wanted, True) if wanted is not None else faces.are_parts(shows_views)
        if split and len(faces.parts) > 1:
            areas += [shapely.Polygon(part.exterior) for part in faces.parts]
            scraps += list(faces.scraps)
            guesses += [] if sure else list(network.chords)
        else:
            areas += [network.outline, *network.windows]
            bends += [] if sure else list(network.chords)
    doubts.add("a line across a part {} was taken for a bend; if parts share that cut, set common lines", bends)
    doubts.add("a line {} was taken for a cut that parts share; if it is a bend, turn common lines off", guesses)
    doubts.add("a shape between parts {} was taken for scrap; check that it is no part", scraps)
    return areas


class _Faces:
    def __init__(self, network: Network, plain: shapely.STRtree, drawn: Surroundings) -> None:
        self.network, self.plain, self.drawn = network, plain, drawn
        self.around = plain.geometries[plain.query(network.outline, "covered_by")]
        holes = [plain.geometries[plain.query(face, "contains_properly")] for face in network.faces]
        shapes = [
            shapely.Polygon(face.exterior, [hole.exterior for hole in within])
            for face, within in zip(network.faces, holes, strict=True)
        ]
        shapely.prepare(rim := network.outline.exterior)
        may_be_part = shapely.dwithin(rim, network.faces, drawn.tolerance) | [len(each) > 0 for each in holes]
        if len(shapes) > 2 and is_rectangle(network.outline):  # parts may lie against the edge of their sheet
            spans_all = shapely.area(shapely.envelope(shapes)) > 0.999 * network.outline.area
            may_be_part &= ~(spans_all & (shapely.get_num_interior_rings(shapes) == 0))
        groups = group_identical(shapes)
        self.groups = [group for group in groups if may_be_part[group].any()]
        self.parts = [shapes[number] for group in self.groups for number in group]
        self.scraps = [shapes[number] for group in groups if not may_be_part[group].any() for number in group]

    def are_parts(self, shows_views: bool) -> tuple[bool, bool]:
        """The verdict, and whether it is sure."""
        network, drawn = self.network, self.drawn
        pen, *pens = drawn.pens([network.outline.exterior, *network.chords])
        one_pen, pierced = pen in pens, all(part.interiors for part in self.parts)
        if len(self.around) % 2 and (is_circle(network.outline) or not self.lies_on_stock()):
            return False, True  # it is a hole, whatever crosses it
        met = self.plain.geometries[self.plain.query(network.chords, "dwithin", drawn.tolerance)[1]]
        meets_a_hole = shapely.contains(network.outline, met).any()
        if (
            len(self.parts) < 2
            or meets_a_hole
            or self.has_bend_zone()
            or (self.is_symmetric() and not (self.is_doubled() or self.is_tiled()))
        ):
            return False, shows_views or not one_pen
        repeats = all(len(group) > 1 for group in self.groups)
        if repeats and (pierced or (one_pen and len(self.groups) == 1 and not shows_views)):
            return True, pierced or self.meet_within() or self.lies_on_stock()
        if shows_views or not one_pen:
            return False, True
        if self.is_doubled():
            return True, True
        signs = self.meet_within() + self.lies_on_stock() + any(len(group) > 2 for group in self.groups) / 2
        return signs >= 1, signs > 1

    def is_doubled(self) -> bool:
        """The lines within are drawn more often than the edge, so each part was drawn whole."""
        edge, *within = self.drawn.strokes_through(middles(np.r_[[self.network.outline.exterior], self.network.chords]))
        return min(within, default=0) > edge

    def has_bend_zone(self) -> bool:
        """A plain strip between two much larger faces lies between the tangent lines of a bend."""
        parts = np.array(self.parts, object)
        sizes, plain = shapely.area(parts), shapely.get_num_interior_rings(parts) == 0
        strip, beside = near_pairs(parts[plain], parts, self.drawn.tolerance)
        larger = np.bincount(strip[sizes[beside] > 3 * sizes[plain][strip]], minlength=plain.sum())
        return bool((larger >= 2).any()) and not self.lies_on_stock()

    def is_symmetric(self) -> bool:
        """Two or four faces that mirror each other are more often one part, with a bend or centre lines."""
        if len(self.parts) not in (2, 4) or self.lies_on_stock():
            return False
        edges = shapely.boundary(shapely.multipolygons(self.parts))
        points = shapely.get_coordinates(edges) @ (1, 1j)
        shapely.prepare(edges)
        for start, end in ends_of(self.network.chords[:4]) @ (1, 1j):
            folded = start + (points - start).conj() * np.sign(end - start) ** 2
            if not shapely.dwithin(edges, shapely.points(folded.real, folded.imag), self.drawn.tolerance).all():
                return False
        return True

    def is_tiled(self) -> bool:
        """Four faces have their holes in the same places, while centre lines would have them mirrored."""
        if len(self.parts) != 4 or not all(part.interiors for part in self.parts):
            return False
        holes = [shapely.multilinestrings(part.interiors).centroid for part in self.parts]
        places = shapely.get_coordinates(holes) - shapely.bounds(self.parts)[:, :2]
        return bool(np.ptp(places, axis=0).max() < self.drawn.tolerance)

    def meet_within(self) -> bool:
        """Whether three faces meet away from the edge, which those of a bent part cannot."""
        tips = shapely.points(ends_of(self.network.chords).reshape(-1, 2))
        tips = tips[~shapely.dwithin(self.network.outline.exterior, tips, self.drawn.tolerance)]
        return bool((np.bincount(near_pairs(tips, np.array(self.parts, object), self.drawn.tolerance)[0]) > 2).any())

    def lies_on_stock(self) -> bool:
        return len(self.around) % 2 == 1 and any(map(is_rectangle, self.around))
