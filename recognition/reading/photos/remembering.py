"""Outlines kept in the user's cache folder, so that a folder of photos is segmented once and not at each training."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from recognition.geometry.outlines import Outline
from recognition.reading.options import ImportOptions
from recognition.reading.photos.objects import Found, Sighting
from recognition.reading.photos.outlining import outline_photo
from recognition.reading.photos.sam.weights import is_wanted
from recognition.reading.photos.views import Bounds


def outline_photo_once(pixels: np.ndarray, window: Bounds, options: ImportOptions) -> Sighting:
    if not is_wanted():
        return outline_photo(pixels, window, options)
    digest = hashlib.sha256(repr((_code_digest(), pixels.shape, window, options)).encode())
    digest.update(pixels.tobytes())
    file = user_cache_path("webrec", False) / "outlines" / f"{digest.hexdigest()}.json"
    with suppress(OSError, ValueError):
        objects, sheet = json.loads(file.read_bytes())
        return Sighting([_found(each) for each in objects], sheet and _found(sheet))
    sighting = outline_photo(pixels, window, options)
    if not sighting.lacks_segmenter:
        with suppress(OSError):
            file.parent.mkdir(0o700, parents=True, exist_ok=True)
            file.write_text(json.dumps([sighting.objects, sighting.sheet], default=_as_json))
    return sighting


@cache
def _code_digest() -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))).digest()


def _as_json(found: Found) -> dict[str, Any]:
    return vars(found) | {"outline": found.outline.to_json()}


def _found(data: dict[str, Any]) -> Found:
    return Found(Outline.from_json(data.pop("outline")), **data)
