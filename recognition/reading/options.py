"""What a user can say about how model files are read. As JSON it is what the pages, the API and `webrec.json` pass."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from recognition.errors import InputError

# Cut lines make the outline. Marks (bends, engraving) are only shown in previews. Ignored lines are not even shown.
Role = Literal["cut", "mark", "ignore"]
ROLES: tuple[Role, ...] = ("cut", "mark", "ignore")

MM_PER_UNIT = {
    "um": 0.001,
    "mil": 0.0254,
    "px": 25.4 / 96,
    "pt": 25.4 / 72,
    "mm": 1.0,
    "cm": 10.0,
    "in": 25.4,
    "dm": 100.0,
    "ft": 304.8,
    "m": 1000.0,
}
MAX_BRUSH_POINTS = 50_000
_LONGEST = 1e12  # no file is larger, so a longer gap or brush means the same

Point = tuple[float, float]


@dataclass(frozen=True)
class Brush:
    """A stroke that the user painted on a photo, in the pixels of the upright image."""

    paints: Literal["part", "ground"]
    radius: float
    points: tuple[Point, ...]


@dataclass(frozen=True)
class ImportOptions:
    """Whatever is left out is decided from the file. Options that do not apply to a file are passed over."""

    # For any file
    holes: bool = True
    face: bool = True  # keep what is on the part, as well as its outline
    zones: tuple[tuple[Point, ...], ...] = ()  # closed rings round what is to be ignored
    points: Mapping[str, Point] = field(default_factory=dict, repr=False)  # by name, each for the nearest part
    drop: tuple[str, ...] = ()  # keys of shapes; a shape has the same key in every drawing of a batch
    keep: tuple[str, ...] = ()  # keys of shapes that would be dropped as strays
    # For drawings
    only: tuple[str, ...] = ()  # keys of the shapes to take, such as one view on a sheet; all others are dropped
    layers: Mapping[str, Role] = field(default_factory=dict)
    colours: Mapping[str, Role] = field(default_factory=dict)  # by "#rrggbb"
    unit: str | None = None  # a key of MM_PER_UNIT, in place of the file's own
    frame: bool | None = None  # whether the outermost outline is a drawing frame or the edge of the sheet
    scale: float | None = None  # real lengths over drawn ones, in place of what dimensions and the title block say
    common_lines: bool | None = None  # whether a line across a shape is a cut that two parts share, or a bend
    hands_apart: bool = False  # a part and its mirror image are two parts
    close_gaps: float = 0.0  # also bridge gaps up to this wide, in the drawing's coordinates
    # For photos
    # Whether the image, or its `box`, is a crop to be found as it looks. Remembered outlines do not depend on it.
    pattern: bool | None = field(default=None, repr=False)
    every_object: bool = False  # not just the largest
    picks: tuple[Point, ...] = ()  # take the objects at these points
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom: all outside it is ground
    brushes: tuple[Brush, ...] = ()

    @classmethod
    def from_json(cls, data: Any) -> "ImportOptions":
        if not isinstance(data, Mapping):
            raise InputError('the import options are not a JSON object; write them like {"unit": "mm"}')
        values = {}
        for name, value in data.items():
            if name not in _PARSERS:
                raise InputError(f"{name!r} is not an import option; choose from {', '.join(_PARSERS)}")
            parse, expected = _PARSERS[name]
            try:
                if value is not None:
                    values[name] = parse(value)
            except InputError as error:
                raise InputError(f"the import option {name!r} is not valid: {error}") from error
            except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
                raise InputError(f"the import option {name!r} is not valid; give {expected}") from error
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        """The options that differ from the defaults, so that a file's can be laid over its batch's with `|`."""
        defaults = asdict(ImportOptions())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


def _checked(value: Any, valid: bool) -> Any:
    if not valid:
        raise ValueError(value)
    return value


def _flag(value: Any) -> bool:
    return _checked(value, isinstance(value, bool))


def _numbers(values: Any, count: int) -> tuple[float, ...]:
    return _checked(tuple(map(float, values)), len(values) == count and all(abs(each) < 1e6 for each in values))


def _length(value: Any) -> float:
    return _checked(min(float(value), _LONGEST), 0 <= value < math.inf)


def _scale(value: Any) -> float:
    drawn, real = map(float, value.split(":")) if isinstance(value, str) and ":" in value else (1, float(value))
    return _checked(real / (drawn or math.inf), drawn > 0 and 1e-4 <= real / drawn <= 1e4 and value is not True)


def _keys(values: Any) -> tuple[str, ...]:
    return _checked(tuple(values), not isinstance(values, str) and all(isinstance(each, str) for each in values))


def _roles(values: Any) -> dict[str, Role]:
    return {name: _checked(role, role in ROLES) for name, role in values.items()}


def _points(values: Any) -> tuple[Any, ...]:
    return tuple(_numbers(point, 2) for point in _checked(values, len(values) <= MAX_BRUSH_POINTS))


def _named_points(values: Any) -> dict[str, Point]:
    from recognition.geometry.points import checked_points  # it brings numpy, which the command line starts without

    return checked_points(values)


def _zones(values: Any) -> tuple[Any, ...]:
    zones = tuple(map(_points, values))
    return _checked(zones, all(len(zone) >= 3 for zone in zones))


def _box(values: Any) -> tuple[float, ...]:
    x0, y0, x1, y1 = _numbers(values, 4)
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _brushes(values: Any) -> tuple[Brush, ...]:
    brushes = tuple(Brush(each["paints"], _length(each["radius"]), _points(each["points"])) for each in values)
    valid = all(brush.paints in ("part", "ground") and brush.points for brush in brushes)
    return _checked(brushes, valid and sum(len(brush.points) for brush in brushes) <= MAX_BRUSH_POINTS)


_PARSERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "holes": (_flag, "true or false"),
    "face": (_flag, "true or false"),
    "zones": (_zones, "a list of rings, each a list of three or more [x, y]"),
    "points": (_named_points, 'points by name, like {"pick": [12, 30]}'),
    "drop": (_keys, "a list of shape keys"),
    "keep": (_keys, "a list of shape keys"),
    "only": (_keys, "a list of shape keys"),
    "layers": (_roles, "cut, mark or ignore for each layer name"),
    "colours": (_roles, "cut, mark or ignore for each #rrggbb"),
    "unit": (lambda unit: _checked(unit, unit in MM_PER_UNIT), f"one of {', '.join(MM_PER_UNIT)}"),
    "frame": (_flag, "true or false"),
    "scale": (_scale, 'a ratio such as "1:2", or the number that drawn lengths are multiplied by'),
    "common_lines": (_flag, "true or false"),
    "hands_apart": (_flag, "true or false"),
    "close_gaps": (_length, "a width of 0 or more"),
    "pattern": (_flag, "true or false"),
    "every_object": (_flag, "true or false"),
    "picks": (_points, "a list of [x, y]"),
    "box": (_box, "[left, top, right, bottom]"),
    "brushes": (_brushes, f"a list of {{paints, radius, points}} with at most {MAX_BRUSH_POINTS:,} points in all"),
}
