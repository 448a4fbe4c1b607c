"""Image files to upright 8-bit pixels: grey (H, W) or RGB (H, W, 3)."""

import io
import warnings
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from recognition.errors import InputError
from recognition.reading.files import Source, blaming, name_of, read_bytes

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif"}
    | {".pgm", ".ppm", ".pbm", ".pnm", ".avif", ".heic", ".heif", ".hif"}
)
MAX_PIXELS = 210_000_000  # phones take up to 200 megapixels

# Pillow knows more formats, but some of them run outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "GIF", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_PNG_DEPTH = 24  # the place of the byte that gives the bits of a sample
_PNG_METADATA = (b"eXIf", b"com.adobe.xmp", b"profile type exif")
_FLIPS: dict[object, int] = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # cv2.flip's code for each EXIF orientation
_WHITE_IS_ZERO, _PREMULTIPLIED, _PLANAR = 0, (1,), 2  # values of TIFF tags; OpenCV does not undo the second
# Pillow knows this layout only in the other byte order.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.MM, _WHITE_IS_ZERO, (1,), 1, (16,), ()), ("I;16B", "I;16B"))
# Pillow's own limit is lower than ours, and it warns of faults in metadata that nothing here reads.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")

_TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down"


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # transparent areas are filled with black or white, whichever stands out from the rest
    opacity: np.ndarray | None = None  # (H, W), 0 to 255; None unless some of the image is transparent


def read_image(source: Source, name: str | None = None) -> np.ndarray:
    """The pixels of an image file. Of a file with several pages or frames, the first."""
    with blaming(name_of(source, name)):
        return decode_picture(read_bytes(source)).pixels


def decode_picture(data: bytes) -> Picture:
    try:
        with _open(data) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(_TOO_LARGE)
            samples = _decode_with_opencv(image, data)
            if samples is None:
                samples = _decode_with_pillow(image)
            is_deep_tiff = image.format == "TIFF" and image.mode.startswith(("I", "F"))
            if is_deep_tiff and image.getexif().get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
                samples = _full_scale(samples) - samples  # the libraries do this only up to 8 bits
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        if data[:4] in (b"II*\0", b"MM\0*"):
            raise InputError("the TIFF is damaged, or has a rare kind of samples; save it as PNG") from error
        raise InputError("this is not an image; use JPEG, PNG, TIFF, BMP, WebP, PGM, AVIF or HEIC") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"the image is damaged or cut short ({error}); save or copy it again") from error
    if samples.ndim == 3 and samples.shape[2] in (2, 4):
        return _flatten(samples)
    return Picture(_to_eight_bits(samples))


def _open(data: bytes) -> Image.Image:
    """Read the header alone."""
    formats: tuple[str, ...] = _FORMATS
    if data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS and b"avif" not in data[12:40]:
        try:
            import pillow_heif
        except ImportError as error:
            raise InputError("HEIC needs an extra; run `pip install pillow-heif`, or save it as JPEG") from error
        pillow_heif.register_heif_opener()
        formats = ("HEIF",)
    return Image.open(io.BytesIO(data), formats=formats)


def _decode_with_opencv(image: Image.Image, data: bytes) -> np.ndarray | None:
    """OpenCV is quicker on the usual files, and keeps 16 bits of colour. None leaves the file to Pillow."""
    is_deep, has_alpha, depth = _is_deep(image, data), image.has_transparency_data, cv2.IMREAD_ANYDEPTH
    tags = image.tag_v2 if isinstance(image, TiffImagePlugin.TiffImageFile) else None
    if tags and is_deep and image.mode in ("RGB", "RGBA") and tags.get(ExifTags.Base.PlanarConfiguration) == _PLANAR:
        flags, depth = cv2.IMREAD_COLOR_RGB, 0  # neither library unpacks all 16 bits of these
    elif tags and image.mode in ("I", "F") and tags.prefix == TiffImagePlugin.MM:
        flags = cv2.IMREAD_UNCHANGED  # Pillow swaps their bytes twice if they are compressed
    elif image.format in ("JPEG", "MPO", "PNG") and image.mode in ("L", "RGB") and not has_alpha:
        flags = cv2.IMREAD_COLOR_RGB if image.mode == "RGB" else cv2.IMREAD_GRAYSCALE
    elif is_deep and image.mode in ("RGB", "RGBA", "LA", "I"):
        flags = cv2.IMREAD_UNCHANGED if has_alpha or image.mode == "I" else cv2.IMREAD_COLOR_RGB
    else:
        return None
    try:
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags | depth | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        return None
    if samples is None:
        return None
    if not depth and (has_alpha or samples.max() < 64):  # the samples have 14 bits or fewer
        raise InputError("the TIFF holds its deep channels in separate planes; save it interleaved, or as PNG")
    if samples.ndim == 3 and samples.shape[2] == 4:
        samples = cv2.cvtColor(samples, cv2.COLOR_BGRA2RGBA)
    return _upright(samples, _orientation_left(image, data))


def _is_deep(image: Image.Image, data: bytes) -> bool:
    """Whether it has samples of 16 bits that Pillow would cut to 8, or unpack one by one."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        is_plain = image.mode != "I" and image.tag_v2.get(ExifTags.Base.ExtraSamples) != _PREMULTIPLIED
        return is_plain and np.max(image.tag_v2.get(ExifTags.Base.BitsPerSample, 8)) == 16
    if image.format == "PPM":
        return image.mode == "I" or len(data) >= 6 * image.width * image.height
    return image.format == "PNG" and data[_PNG_DEPTH] == 16


def _orientation_left(image: Image.Image, data: bytes) -> object:
    """The orientation, in EXIF or else in XMP, that OpenCV's samples still need. It always obeys a TIFF's own tag."""
    if isinstance(image, TiffImagePlugin.TiffImageFile) and ExifTags.Base.Orientation in image.tag_v2:
        return None
    if image.format == "PNG" and not any(word in data for word in _PNG_METADATA):
        return None  # Pillow would decode all the pixels to look behind them
    return image.getexif().get(ExifTags.Base.Orientation)


def _upright(samples: np.ndarray, orientation: object) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        samples = cv2.transpose(samples)
    return cv2.flip(samples, _FLIPS[orientation]) if orientation in _FLIPS else samples


def _decode_with_pillow(image: Image.Image) -> np.ndarray:
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        samples = np.array(image)
        if "transparency" in image.info:
            return np.dstack([samples, np.where(samples == image.info["transparency"], 0, 65535).astype(np.uint16)])
        return samples
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return np.array(image if image.mode == mode else image.convert(mode))


def _to_eight_bits(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.uint8:
        return samples
    samples = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    samples -= min(samples.min(), 0)
    return cv2.convertScaleAbs(samples, alpha=255 / _full_scale(samples))


def _full_scale(samples: np.ndarray) -> float:
    """Cameras put 10, 12 or 14 bits in 16 without saying so. Floating-point files run from 0 to 1."""
    peak = float(np.nanmax(samples))
    return next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if peak < 2**bits - 0.5), peak)


def _flatten(samples: np.ndarray) -> Picture:
    colours = np.ascontiguousarray(_to_eight_bits(samples[..., :3] if samples.shape[2] == 4 else samples[..., 0]))
    opacity = np.ascontiguousarray(_to_eight_bits(samples[..., -1]))
    # Some programs leave the fourth channel at zero.
    if opacity.min() > 127 or opacity.max() == 0:
        return Picture(colours)
    is_light = np.mean(cv2.mean(colours, opacity)[: 3 if colours.ndim == 3 else 1]) > 150
    weights = cv2.merge([opacity] * 3) if colours.ndim == 3 else opacity
    shown = cv2.multiply(colours if is_light else ~colours, weights, scale=1 / 255)
    return Picture(shown if is_light else cv2.bitwise_not(shown), opacity)
