"""What counts as a possible measurement. Lengths are in millimetres."""

from recognition.errors import InputError

THICKNESSES, TOLERANCES = (0.0, 200.0), (0.001, 100.0)
DISTANCES, DENSITIES = (10.0, 100_000.0), (0.001, 100_000.0)
FOCAL_LENGTHS = (8.0, 1000.0)  # as for 35 mm film
BAR = 100.0  # the line that is printed with the markers, to show whether the printer scaled the page
BARS = (20.0, 1000.0)
CLOSEST_POINTS = 20  # pixels
# How far a size may be off, as a share: for a thickness that nobody stated, or a part that lies on another.
SIZE_SLACK = 0.025
WHOLE = 0.85  # of an outline, on edges. Less may be a piece of something else, and does not fix both length and width


def require_within(name: str, value: float | None, limits: tuple[float, float]) -> None:
    if value is not None and not limits[0] <= value <= limits[1]:
        raise InputError(f"{name} must be between {limits[0]:g} and {limits[1]:g}, not {value:g}")
