"""Find flat parts in photos, from one drawing or photo of each.

from recognition import Index, read_image, read_parts, recognize

index = Index.train(read_parts("models"))
for detection in recognize(index, read_image("scene.jpg")).detections:
    print(detection.part, detection.score, detection.centre)
"""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recognition.errors import InputError
    from recognition.geometry.outlines import Outline, Part
    from recognition.index import Index
    from recognition.measuring.calibration.stations import Station
    from recognition.measuring.settings import Measuring, Ruler, Spec
    from recognition.reading.images import read_image
    from recognition.reading.models import read_parts
    from recognition.searching import recognize

__all__ = [
    "Index",
    "InputError",
    "Measuring",
    "Outline",
    "Part",
    "Ruler",
    "Spec",
    "Station",
    "read_image",
    "read_parts",
    "recognize",
]
_HOMES = {
    "Index": "index",
    "InputError": "errors",
    "Measuring": "measuring.settings",
    "Ruler": "measuring.settings",
    "Spec": "measuring.settings",
    "Station": "measuring.calibration.stations",
    "Outline": "geometry.outlines",
    "Part": "geometry.outlines",
    "read_image": "reading.images",
    "read_parts": "reading.models",
    "recognize": "searching",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a program that needs only the records or the methods' names starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'recognition' has no attribute {name!r}")
    return pkgutil.resolve_name(f"recognition.{_HOMES[name]}:{name}")
