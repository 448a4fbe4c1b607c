"""The scale of a photo, from the source that the user chose."""

import math
from collections.abc import Callable

import numpy as np

from recognition.errors import InputError
from recognition.geometry.lenses import FILM_DIAGONAL, Lens
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration.markers import scale_from_markers
from recognition.measuring.settings import Measuring, Ruler
from recognition.scoping.scopes import Scope
from recognition.scoping.windows import Window


def scale_of(
    pixels: np.ndarray, given: Measuring, by_ruler: Callable[[Ruler], Scale] | None = None, has_markers: bool = True
) -> Scale | None:
    """Unless `by_ruler` knows the table's tilt, two points are taken to be seen from straight above."""
    size = (pixels.shape[1], pixels.shape[0])
    scale: Scale | None
    if given.station:
        scale = given.station.scale_for(size, given.distance)
    elif given.ruler:
        scale = by_ruler(given.ruler) if by_ruler else ruled(given.ruler, np.eye(3), size)
        scale = scale.seen_from(None, given.distance)
    elif given.px_per_mm:
        scale = Scale("px-per-mm", similarity(1 / given.px_per_mm), Lens.perfect(size)).seen_from(None, given.distance)
    else:
        scale = scale_from_markers(pixels, given.distance, given.bar) if has_markers else None
    if scale and scale.camera is None and given.focal_length:
        return scale.seen_from(2 * scale.lens.half_diagonal * given.focal_length / FILM_DIAGONAL, None)
    if scale and scale.camera is None and scale.source == "markers":
        return scale.seen_at_a_slight_tilt()
    return scale


def window_for(pixels: np.ndarray, scope: Scope, given: Measuring | None) -> Window:
    """Two points take the table's tilt from all parts in the photo, so with those a region saves nothing."""
    window = Window.of(pixels, scope.region)
    return Window.of(pixels) if given and given.ruler else window


def scale_in(
    window: Window, given: Measuring, by_ruler: Callable[[Ruler], Scale] | None = None, has_markers: bool = True
) -> Scale | None:
    """That of the whole photo, since markers and stations are, for the window's pixels."""
    scale = scale_of(window.photo, given, by_ruler, has_markers)
    return scale and scale.shifted((-window.origin[0], -window.origin[1]))


def ruled(ruler: Ruler, plane: np.ndarray, size: tuple[int, int]) -> Scale:
    """`plane` maps the photo onto the table, but for the scale and the origin."""
    ends = np.array([ruler.start, ruler.end], float)
    if (ends < -0.5).any() or (ends > size).any():
        raise InputError(f"the two points must lie in the photo, which is {size[0]} by {size[1]} pixels")
    plane = similarity(ruler.mm / math.dist(*project(plane, ends))) @ plane
    return Scale("points", similarity(shift=tuple(-project(plane, ends[0]))) @ plane, Lens.perfect(size))
