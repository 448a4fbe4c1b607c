"""What a photo's own tags say about its lens."""

from contextlib import suppress

from PIL import ExifTags, Image

from recognition.measuring.limits import FOCAL_LENGTHS
from recognition.reading.files import Source


def focal_length_of(source: Source) -> float | None:
    """In mm, as for 35 mm film, if the camera wrote it down. Call `read_image` first, which registers HEIC."""
    formats: list[str] = [
        name for name in ("JPEG", "HEIF") if name in Image.OPEN
    ]  # others are decoded to find their tags
    with suppress(OSError, ValueError, TypeError, SyntaxError), Image.open(source, formats=formats) as image:
        focal = float(image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm, 0))
        return focal if FOCAL_LENGTHS[0] <= focal <= FOCAL_LENGTHS[1] else None
    return None
