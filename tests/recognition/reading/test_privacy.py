import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from recognition.reading.images import decode_picture
from recognition.reading.privacy import without_location
from tests.samples import PLACE, geotagged

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 64, 3), np.uint8)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_the_picture_stays_and_its_place_goes(kind, orientation):
    if kind == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    original = geotagged(PIXELS, kind, orientation)
    cleaned = without_location(original)
    assert PLACE in original and PLACE not in cleaned
    assert not Image.open(io.BytesIO(cleaned)).getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert np.array_equal(decode_picture(cleaned).pixels, decode_picture(original).pixels)


def test_a_progressive_jpeg_loses_the_video_behind_it_and_nothing_else():
    Image.fromarray(PIXELS).save(content := io.BytesIO(), "JPEG", progressive=True, restart_marker_blocks=2)
    assert without_location(content.getvalue() + b"ftypmp42" + PLACE) == content.getvalue()


def test_transparency_is_kept():
    opacity = np.tri(40, 64, dtype=np.uint8) * 255
    Image.fromarray(np.dstack([PIXELS, opacity])).save(content := io.BytesIO(), "WEBP", lossless=True)
    assert np.array_equal(decode_picture(without_location(content.getvalue())).opacity, opacity)
