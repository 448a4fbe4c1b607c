"""A drawing as plain polylines, whatever format it came in."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.options import Point

MAX_DRAWING_BYTES = 200_000_000
MAX_ENTITIES = 250_000  # with every use of a block counted
MAX_POINTS = 20_000_000
MAX_NESTING = 64  # of blocks, groups and `use`
LETTER_WIDTH = 0.65  # of a text's height, roughly
CAP_HEIGHT = 0.72  # of a font's size, in the common fonts

# A side of such a polygon strays from its circle by less than a ten-thousandth of the radius.
_FINEST_STEPS_PER_TURN = 240

Box = tuple[float, float, float, float]  # least x and y, then greatest


class Stroke(NamedTuple):
    points: np.ndarray  # (n, 2); a closed stroke ends on its first point
    layer: str
    colour: str  # "#rrggbb"
    dashed: bool = False
    width: float = 0.0  # of the pen; 0 for a hairline, or if it is not known
    filled: bool = False  # with other paint than white


class Fill(NamedTuple):
    """A painted area that has no line round it, with its fill rule and clips applied."""

    area: shapely.Geometry  # a valid polygon or multipolygon
    layer: str
    colour: str


class Lettering(NamedTuple):
    """How a text is set, for drawing it. The vectors are as long as its capitals are high."""

    anchor: np.ndarray  # on the baseline
    along: np.ndarray
    up: np.ndarray
    layer: str
    colour: str
    share_before: float = 0.0  # of the text's length, before the anchor
    fitted: bool = False  # `along` is the whole baseline


class Label(NamedTuple):
    """A run of text on one line, from the start of its baseline."""

    x: float
    y: float
    text: str
    height: float = 0.0  # the font's size; 0 if it is not known
    angle: float = 0.0  # of the baseline, in radians from the x axis towards the y axis
    width: float = 0.0  # along the baseline; 0 if it is not known
    lettering: Lettering | None = None  # if it shows

    @property
    def middle(self) -> Point:
        along = (self.width or LETTER_WIDTH * self.height * len(self.text)) / 2
        return self.x + along * math.cos(self.angle), self.y + along * math.sin(self.angle)


class Dimension(NamedTuple):
    """A length that the drawing states, and what it spans there."""

    start: Point
    end: Point
    drawn: float  # in the drawing's coordinates
    stated: float  # the number that is shown
    mm_per_stated: float | None = None  # if its text names a unit


@dataclass
class Drawing:
    """What a reader found, all in the file's coordinates."""

    strokes: list[Stroke] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    y_up: bool = False
    mm_per_unit: float | None = None
    hidden_layers: frozenset[str] = frozenset()
    warnings: list[str] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)  # in the order of painting
    dimensions: list[Dimension] = field(default_factory=list)  # those that the format stores as such
    has_unread_dimensions: bool = False  # their numbers are lines, or missing
    rival_unit: str = ""  # a key of MM_PER_UNIT, if other settings in the file contradict `mm_per_unit`
    pages: list[Box] = field(default_factory=list)  # of paper, side by side; `mm_per_unit` is then that of the paper
    shading: list[shapely.Polygon] = field(default_factory=list)  # what the pictures on those pages paint


def check_entity_count(count: int) -> None:
    if count > MAX_ENTITIES:
        raise InputError(f"the drawing has over {MAX_ENTITIES:,} entities, counting repeats; split it")


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"the drawing's curves come to over {MAX_POINTS:,} points; split it")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"blocks or groups contain themselves, or nest over {MAX_NESTING} deep; explode them")


def check_finite(values: np.ndarray) -> None:
    if not (np.abs(values) < 1e12).all():
        raise ValueError("a coordinate is not finite")


def steps_per_turn(entities: int) -> int:
    """How finely to flatten curves. A crowded drawing gets fewer steps, which bounds its memory."""
    return min(_FINEST_STEPS_PER_TURN, max(24, 8_000_000 // max(entities, 1)))


def shares(turn: float, fineness: int) -> np.ndarray:
    """Even steps from 0 to 1 along a curve that turns by so many radians."""
    steps = max(2, math.ceil(min(abs(turn) / math.tau, 8) * fineness))
    return np.arange(steps + 1) / steps
