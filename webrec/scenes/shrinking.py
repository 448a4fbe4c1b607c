"""How many pixels a phone should send. Its next photo is taken to be of the same job as the last few."""

import numpy as np
from django.db.models import Q

from webrec.catalogue.models import Catalogue
from webrec.scenes.models import Detection, Scene

LONGEST_SIDE = 2048  # pixels: a quarter of the usual 12 megapixels
SMALLEST_PART = 150  # pixels across, once shrunk, as the guide to taking photos asks
RECENT_SCENES = 5


def longest_side(catalogue: Catalogue) -> int | None:
    """None where every pixel may count, or nothing is known yet."""
    if _needs_the_original(catalogue):
        return None
    done = catalogue.scenes.filter(recognition__found__isnull=False).select_related("recognition")
    recent = list(done.order_by("-id")[:RECENT_SCENES])
    return LONGEST_SIDE if recent and all(map(_has_pixels_to_spare, recent)) else None


def _needs_the_original(catalogue: Catalogue) -> bool:
    """Stations and patterns are tied to a size in pixels. A thickness needs the focal length from the photo's EXIF."""
    exacting = Q(thickness__gt=0) | Q(tolerance__isnull=False) | Q(cover__face__kind="pattern")
    is_measured = bool(catalogue.thickness or catalogue.tolerance) or catalogue.stations.exists()
    return is_measured or catalogue.parts.live().filter(exacting).exists()


def _has_pixels_to_spare(scene: Scene) -> bool:
    result = scene.recognition
    assert result and scene.width and scene.height
    if result.scale or result.warnings or not result.found:
        return False
    least = SMALLEST_PART * max(scene.width, scene.height) / LONGEST_SIDE
    objects = result.detections.values_list("kind", "outline").iterator(chunk_size=20)
    return all(kind != Detection.Kind.UNDECIDED and np.ptp(rings[0], axis=0).max() >= least for kind, rings in objects)
