"""Scenes as pixels, and crops of them."""

import io
import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from django.http import HttpResponse
from PIL import Image

from recognition.geometry import Rings, bounds_of
from webrec.scenes import pictures
from webrec.scenes.models import Scene

CROP_SIDE = 320
MARGIN = 0.12  # of the outline's longer side, all round
_GROUND = (20, 25, 37)  # that of the stage
_decoding = threading.Lock()  # a grid asks for many crops of one scene at once, and one decoding serves them all

Square = tuple[float, float, float]  # left, top and side, in the scene's pixels


def square_around(outline: Rings) -> Square:
    left, top, right, bottom = bounds_of(outline)
    side = max(right - left, bottom - top, 8) * (1 + 2 * MARGIN)
    return round((left + right - side) / 2, 1), round((top + bottom - side) / 2, 1), round(side, 1)


def pixels_of(scene: Scene) -> np.ndarray:
    return np.asarray(_decoded(scene))


def crop_response(scene: Scene, square: Sequence[float]) -> HttpResponse:
    content = crop_of(_decoded(scene), scene.width or 1, square)
    return HttpResponse(content.getvalue(), "image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def crop_of(image: Image.Image, scene_width: int, square: Sequence[float]) -> io.BytesIO:
    """As a JPEG. The image may be a reduced copy of the scene."""
    left, top, side = square
    scale = image.width / scene_width
    box = [(value + 0.5) * scale for value in (left, top, left + side, top + side)]
    # A square may reach far beyond the frame, so only what lies inside is read.
    inside = [min(max(value, 0), limit) for value, limit in zip(box, image.size * 2, strict=True)]
    zoom = CROP_SIDE / (side * scale)
    size = round((inside[2] - inside[0]) * zoom), round((inside[3] - inside[1]) * zoom)
    crop = Image.new("RGB", (CROP_SIDE, CROP_SIDE), _GROUND)
    if min(size) > 0:
        piece = image.resize(size, box=(inside[0], inside[1], inside[2], inside[3]), reducing_gap=2)
        crop.paste(piece, (round((inside[0] - box[0]) * zoom), round((inside[1] - box[1]) * zoom)))
    crop.save(content := io.BytesIO(), "JPEG", quality=85)
    return content


def _decoded(scene: Scene) -> Image.Image:
    with _decoding:
        return _decode(scene, pictures.quickest_file(scene).name)


@lru_cache(maxsize=2)  # stored files never change; each takes up to 67 MB
def _decode(scene: Scene, name: str) -> Image.Image:
    """The file's name tells apart two scenes that got one id, as after a backup was restored."""
    return Image.fromarray(pictures.pixels_of(scene))
