"""The objects that a picture shows, and which of them the user means."""

from dataclasses import dataclass

import shapely

from recognition.geometry.outlines import Outline
from recognition.reading.options import ImportOptions, Point
from recognition.reading.photos.edges import WELL_SUPPORTED

LEAST_SHARE = 0.01  # of the largest object's area; less is dirt
LEAST_SUPPORT = 0.3  # with less of its outline on edges it is a stain or a patch of light
MOST_OBJECTS = 200
CUT_OFF_WEIGHT = 0.15  # what reaches in from the frame is more often a hand or the table's edge than the part
SHEET_KEY = "sheet"


@dataclass(frozen=True)
class Found:
    """An object in a picture, and the reasons to doubt its outline."""

    outline: Outline
    support: float = 1  # the share of it that lies on edges
    is_cut_off: bool = False
    ragged: float = 0  # the share of it that wiggles, as a cut edge seldom does
    pixel: float = 1  # the size of the pixels that it was found in
    unsure: float = 0  # the share of it that divides the part from something much like it
    hole_support: float = 1  # that of its worst hole

    @property
    def weight(self) -> float:
        """How likely it is to be what the photo was taken of."""
        doubt = min(1, self.support / WELL_SUPPORTED) ** 2 * (CUT_OFF_WEIGHT if self.is_cut_off else 1)
        return float(self.outline.polygon.area * doubt)

    def is_at(self, point: Point) -> bool:
        """A click in a hole or a bay, or just beside a thin part, means the part."""
        return bool(self.outline.polygon.convex_hull.distance(shapely.Point(point)) < 8 * self.pixel)


@dataclass(frozen=True)
class Sighting:
    """All that was found in a picture."""

    objects: list[Found]  # the likeliest first
    sheet: Found | None = None  # that they lie on
    lacks_segmenter: bool = False  # the photo called for it, and it could not be downloaded

    def by_key(self) -> dict[str, Found]:
        objects = {f"object-{number + 1}": each for number, each in enumerate(self.objects)}
        return objects | ({SHEET_KEY: self.sheet} if self.sheet else {})

    def dropped(self, options: ImportOptions) -> dict[str, str]:
        """For each key, why the object is not taken as a part, or nothing if it is."""
        found = self.by_key()
        objects = [key for key in found if key != SHEET_KEY]
        whole = [key for key in objects if not found[key].is_cut_off and _is_in_box(found[key], options)]
        wanted = whole if options.every_object and whole else objects[:1]
        if options.picks:
            wanted = [self._picked(pick) for pick in options.picks]
        reasons = dict.fromkeys(objects, "cut off") | dict.fromkeys(whole, "another object")
        reasons |= {SHEET_KEY: "the sheet under the part"} | dict.fromkeys([*wanted, *options.keep], "")
        return {key: "dropped by choice" if key in options.drop else reasons[key] for key in found}

    def _picked(self, pick: Point) -> str:
        """The key of the object nearest to a click. The sheet is meant by a click on its bare face."""
        nearest = int(shapely.distance([each.outline.polygon for each in self.objects], shapely.Point(pick)).argmin())
        on_sheet = self.sheet and self.sheet.is_at(pick) and not self.objects[nearest].is_at(pick)
        return SHEET_KEY if on_sheet else list(self.by_key())[nearest]


def _is_in_box(found: Found, options: ImportOptions) -> bool:
    return options.box is None or shapely.box(*options.box).buffer(-1).contains(found.outline.polygon)
