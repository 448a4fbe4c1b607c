"""What the picture under a shaded view tells, and its lines cannot: where there is material."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import shapely

from recognition.reading.drawings.doubts import Doubts
from recognition.reading.drawings.nesting import Loop, every_loop
from recognition.reading.drawings.strokes import Dimension

_SOLID = 0.95  # the share of an area that is shaded, if it is material
_BLUR = 0.5  # points by which a picture may spill over a line


class Shading:
    def __init__(self, areas: Sequence[shapely.Polygon]) -> None:
        self.areas = shapely.STRtree(areas)
        self.pockets: list[shapely.Polygon] = []  # those that were last closed

    def share(self, area: shapely.Geometry) -> float:
        near = self.areas.geometries[self.areas.query(area)]
        return float(shapely.area(shapely.intersection(near, area)).sum() / area.area) if area.area else 0.0

    def close_pockets(self, outermost: Sequence[Loop]) -> None:
        """Take out the loops that are no holes, since no paper shows through them."""
        self.pockets = []
        for part, is_hole in every_loop(outermost) if len(self.areas) else ():
            if is_hole or not part.children or not self.stands_out(_face(part)):
                continue
            waiting, part.children = deque(part.children), []
            while waiting:
                if self.share(_face(loop := waiting.popleft())) > _SOLID:
                    self.pockets.append(loop.area)
                    waiting += loop.children
                else:
                    part.children.append(loop)

    def stands_out(self, face: shapely.Geometry) -> bool:
        """Whether it is shaded and the ground is not. A photo that was traced over paints both."""
        if self.share(face) < 0.5:
            return False
        whole = face.convex_hull
        return self.share(whole.buffer(6 * _BLUR).difference(whole.buffer(2 * _BLUR))) < 0.5

    def question(self, parts: Sequence[shapely.Polygon], dimensions: list[Dimension], doubts: Doubts) -> None:
        if not len(self.areas):
            return
        kept = shapely.STRtree(parts)
        doubts.add(
            "a loop {} is shaded inside, and was taken for a pocket, boss or engraving; check that it is no hole",
            [pocket for pocket in self.pockets if len(kept.query(pocket, "intersects"))],
        )
        holes = [shapely.Polygon(hole) for part in parts if self.stands_out(part) for hole in part.interiors]
        doubts.add(
            "a hole {} is partly shaded, so less of it may go through; check the outline",
            [
                hole
                for hole in holes
                if self.share(hole.buffer(-_BLUR)) > 1 - _SOLID and not len(kept.query(hole, "contains"))
            ],
        )
        doubts.add(
            "a larger view {} is only a picture, and was left out; if it is the face, export it with edges",
            self.lone_views(parts, dimensions),
        )

    def lone_views(self, pieces: Sequence[shapely.Polygon], dimensions: list[Dimension]) -> list[shapely.Polygon]:
        """The pictures that are measured and have no lines, if they are larger than every view that has."""
        views = shapely.polygons(shapely.get_exterior_ring(self.areas.geometries))
        drawn = shapely.STRtree(pieces).query(views, "intersects")[0]
        largest = max(shapely.Polygon(piece.exterior).area for piece in pieces)
        feet = shapely.STRtree([shapely.multipoints(each[:2]) for each in dimensions])
        return [
            view
            for view in np.delete(views, drawn)
            if view.area > largest and len(feet.query(view, "dwithin", 0.03 * view.length))
        ]


def _face(loop: Loop) -> shapely.Geometry:
    return (
        loop.area.difference(shapely.union_all([child.area for child in loop.children])) if loop.children else loop.area
    )
