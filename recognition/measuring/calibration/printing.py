"""The printed markers in a scene: they are neither parts nor unknown objects, and a sheet is a ground of its own."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from recognition.geometry.outlines import Outline
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration import sheets
from recognition.measuring.probing import colours_at, fill
from recognition.tracing.scenes import TracedScene
from recognition.verification.matches import Match
from recognition.verification.unknowns import find_unknown_outlines, off_the_ground

WORKING_SIDE = 1000  # pixels across the sheet, at most


class Print:
    def __init__(self, scale: Scale | None, bar: float) -> None:
        self._centres = np.array([corners.mean(0) for corners in scale.markers] if scale else []).reshape(-1, 2)
        self._free_area: np.ndarray | None = None
        # Where markers and their label are, read or not.
        self.areas = [shapely.Polygon(corners) for corners in scale.markers] if scale else []
        if scale and scale.sheet in sheets.SHEETS:
            page = sheets.SHEETS[scale.sheet]
            corners = np.array([page.free_area, page.label_area, *map(page.corners, page.places)]) * bar / sheets.BAR
            self._free_area, *printed = scale.to_scene(corners)
            self.areas = [shapely.make_valid(shapely.Polygon(area)) for area in printed]

    def explains(self, outline: Outline) -> bool:
        """Whether a shape is a marker, or the paper round one."""
        if not self.areas:
            return False
        shape = shapely.make_valid(outline.polygon)
        on_print = shapely.area(shapely.intersection(shape, self.areas)).sum()
        holds = shapely.contains_xy(shapely.Polygon(outline.rings[0]), self._centres).sum()
        # A large part with a window may show a marker or two through it.
        return bool(on_print > 0.6 * shape.area or holds > 2 or shapely.contains_xy(shape, self._centres).any())

    def strangers_on_the_sheet(self, pixels: np.ndarray, found: Sequence[Match]) -> list[Outline]:
        """Unknown objects are found only on plain ground, so all but the blank middle is painted over."""
        if self._free_area is None:
            return []
        factor = max(round(np.ptp(self._free_area, axis=0).max() / WORKING_SIDE), 1)
        small_from_scene = np.linalg.inv(similarity(factor, 0, ((factor - 1) / 2,) * 2))
        small = TracedScene(pixels).reduced(factor).pixels if factor > 1 else pixels.copy()
        area = project(small_from_scene, self._free_area)
        rim = shapely.get_coordinates(shapely.segmentize(shapely.LinearRing(area), 20))
        rim = rim[((rim >= 0) & (rim < small.shape[1::-1])).all(1)]
        if len(rim) < 8:
            return []
        outside = np.ones(small.shape[:2], np.uint8)
        fill(outside, [area], 0)
        cv2.copyTo(_paper(small, rim), outside, small)
        scene = TracedScene(small)
        outlines = find_unknown_outlines(scene, off_the_ground(scene), [match.enlarged(1 / factor) for match in found])
        # A shadow across the sheet is no object, and shows as one where the paint cuts it off.
        inside = shapely.Polygon(area).buffer(-2)
        within = (each for each in outlines if shapely.contains_xy(inside, each.rings[0]).mean() > 0.85)
        return [outline.transformed(np.linalg.inv(small_from_scene)) for outline in within]


def _paper(picture: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """A blank picture whose colour near each point of the rim is the paper's there."""
    (height, width), cells = picture.shape[:2], 16
    grid = (np.mgrid[:cells, :cells].reshape(2, -1).T[:, ::-1] + 0.5) / cells * (width, height)
    nearest = np.argsort(np.linalg.norm(grid[:, None] - rim, axis=2), axis=1)[:, :15]
    colours = np.median(colours_at(picture, rim)[nearest], axis=1).astype(np.uint8)
    return cv2.resize(colours.reshape(cells, cells, -1), (width, height))
