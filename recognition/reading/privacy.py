"""Images without the metadata that can say where they were taken: EXIF, XMP, makers' notes and appended videos."""

import io
import re
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image

from recognition.errors import InputError
from recognition.reading.images import decode_picture

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"
_PNG_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"sBIT", b"pHYs"}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # the others occur within compressed data
_JPEG_COLOUR_SEGMENTS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_JPEG_END, _JPEG_COMMENT = 0xD9, 0xFE


def without_location(data: bytes) -> bytes:
    """A file that reads as the same picture. A JPEG or a PNG keeps its compressed data; any other becomes a PNG."""
    if data.startswith((_JPEG, _PNG)):
        try:
            with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
                orientation = _orientation_alone(image)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"the image is damaged or cut short ({error}); save or copy it again") from error
        return b"".join((_jpeg_pieces if data.startswith(_JPEG) else _png_pieces)(data, orientation))
    picture = decode_picture(data)
    pixels = picture.pixels if picture.opacity is None else np.dstack([picture.pixels, picture.opacity])
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def _orientation_alone(image: Image.Image) -> bytes:
    """As EXIF data; empty for an upright image."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation = image.getexif().get(ExifTags.Base.Orientation)
    return exif.tobytes() if isinstance(orientation, int) and 2 <= orientation <= 8 else b""


def _jpeg_pieces(data: bytes, exif: bytes) -> Iterator[bytes]:
    yield _JPEG + (b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif if exif else b"")
    place = len(_JPEG)
    while found := _JPEG_MARKER.search(data, place):
        yield data[place : found.start()]
        marker, start = found[0][1], found.end()
        if marker == _JPEG_END:
            yield found[0]
            return
        place = start + max(2, int.from_bytes(data[start : start + 2]))
        is_metadata = 0xE0 <= marker <= 0xEF or marker == _JPEG_COMMENT
        if not is_metadata or data.startswith(_JPEG_COLOUR_SEGMENTS.get(marker, ()), start + 2):
            yield data[found.start() : place]
    yield data[place:]


def _png_pieces(data: bytes, exif: bytes) -> Iterator[bytes]:
    yield _PNG
    place, kind = len(_PNG), b""
    while place < len(data) and kind != b"IEND":
        end, kind = place + 12 + int.from_bytes(data[place : place + 4]), data[place + 4 : place + 8]
        if kind in _PNG_CHUNKS:
            yield data[place:end]
        if kind == b"IHDR" and exif:
            chunk = b"eXIf" + exif.removeprefix(b"Exif\0\0")
            yield (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        place = end
