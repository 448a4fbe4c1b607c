"""A scene's preview and thumbnail.

Most scenes of a batch are never looked at. So those that are quick to read get their pictures each time that a browser
asks, and nothing is stored. The others would hold up a page, and get theirs once, from the worker that has read them.
"""

import io
from typing import Literal

import numpy as np
from django.db.models.fields.files import FieldFile
from django.http import FileResponse, Http404

from webrec.scenes.models import Scene
from webrec.storage import previews
from webrec.storage.storing import content_response, file_response, opened

SIDES = {"preview": previews.PREVIEW_SIDE, "thumbnail": previews.THUMBNAIL_SIDE}
QUICK_PIXELS, QUICK_BYTES = 1920 * 1080, 1_000_000
_QUICK_FORMATS = (b"\x89PNG", b"\xff\xd8\xff")  # the second is JPEG


def quick_to_read(content: bytes, pixels: np.ndarray) -> bool:
    small = len(content) <= QUICK_BYTES and pixels.shape[0] * pixels.shape[1] <= QUICK_PIXELS
    return small and content.startswith(_QUICK_FORMATS)


def jpegs(pixels: np.ndarray) -> dict[str, io.BytesIO]:
    """By the scene's fields that are to name them."""
    return {name: previews.as_jpeg(pixels, side) for name, side in SIDES.items()}


def quickest_file(scene: Scene) -> FieldFile:
    """To read its pixels from, which may be reduced. It may be the original, so it is not for sending."""
    if not scene.has_picture:
        raise Http404
    return scene.preview or scene.file


def pixels_of(scene: Scene) -> np.ndarray:
    return _read(quickest_file(scene), scene.name)


def original_pixels(scene: Scene) -> np.ndarray:
    return _read(scene.file, scene.name)


def _read(stored: FieldFile, name: str) -> np.ndarray:
    from recognition import read_image

    with opened(stored) as file:
        return read_image(file, name)


def response(scene: Scene, name: Literal["preview", "thumbnail"]) -> FileResponse:
    if stored := getattr(scene, name):
        return file_response(stored, "image/jpeg")
    return content_response(previews.as_jpeg(pixels_of(scene), SIDES[name]), "image/jpeg")
