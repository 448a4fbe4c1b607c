"""Model files and scenes for the web app's tests, as a user would upload them."""

import io
import tempfile
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import ezdxf
import numpy as np
from PIL import ExifTags, Image

from recognition.errors import InputError
from recognition.reading.models import examine
from recognition.synthetic import clips, shapes
from recognition.synthetic.raster import model_image
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT

PARTS = shapes.catalogue(4, np.random.default_rng(1), makers=(shapes.plate,))
BRACKET = [(0, 0), (80, 0), (80, 20), (25, 20), (25, 60), (0, 60)]


def read_outlines(*file):
    """The different parts in one model file, largest first. The arguments are those of `examine`."""
    if (contents := examine(*file)).problem:
        raise InputError(contents.problem)
    return [shape.outline for shape in contents.parts]


def png(pixels):
    Image.fromarray(pixels).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@cache
def model_files():
    return {f"{part.name}.png": png(model_image(part.views[0])[0]) for part in PARTS}


@cache
def scene():
    setting = replace(BACKLIT, size=(900, 700), count=(3, 3), diameter=(200, 260), heaped=0, min_visible=1)
    return compose(PARTS, setting, np.random.default_rng(2))


@cache
def scene_file():
    return png(scene().pixels)


@cache
def belt():
    """Six pieces of three parts, of which a frame shows about half."""
    setting = replace(clips.TABLE, size=(480, 300), diameter=(115, 135))
    return clips.belt(clips.table_of(PARTS[:3] * 2, setting, 1.8, np.random.default_rng(3)), setting.size, 2)


@cache
def video_file(suffix=".mp4"):
    with tempfile.TemporaryDirectory() as folder:
        belt().save(path := Path(folder, f"belt{suffix}"))
        return path.read_bytes()


def dxf(*rings, units=ezdxf.units.MM, closed=True, holes=(), texts=()):
    """Rings on the layer CUT, holes (x, y, radius) on the layer DRILL, and texts (x, y, text) on ENGRAVE."""
    drawing = ezdxf.new(units=units)
    for ring in rings:
        drawing.modelspace().add_lwpolyline(ring, close=closed, dxfattribs={"layer": "CUT"})
    for x, y, radius in holes:
        drawing.modelspace().add_circle((x, y), radius, dxfattribs={"layer": "DRILL"})
    for x, y, words in texts:
        drawing.modelspace().add_text(words, height=8, dxfattribs={"layer": "ENGRAVE", "insert": (x, y)})
    drawing.write(text := io.StringIO())
    return text.getvalue().encode()


def moved(ring, across):
    return [(x + across, y) for x, y in ring]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return content.getvalue()


PLACE = b"Secret harbour"


def geotagged(pixels, kind="JPEG", orientation=1, **options):
    """An image that names PLACE in its GPS tags, and in XMP where the format has that."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (52, 31, 0), ExifTags.GPS.GPSMapDatum: PLACE.decode()}
    image, content = Image.fromarray(pixels), io.BytesIO()
    frames = {"save_all": True, "append_images": [image]} if kind == "MPO" else {}
    image.save(content, kind, exif=exif.tobytes(), xmp=b"<x:xmpmeta>%s</x:xmpmeta>" % PLACE, **frames, **options)
    return content.getvalue()


@cache
def card(seed):
    """A photo of a printed card on a light ground. All cards have one outline."""
    chance, pixels = np.random.default_rng(seed), np.full((300, 400, 3), 235, np.uint8)
    pixels[60:240, 60:340] = 20, 50, 140
    for x, y, width, height in chance.integers((80, 80, 10, 10), (280, 185, 40, 35), (14, 4)):
        pixels[y : y + height, x : x + width] = chance.integers((40, 40, 60), (130, 130, 180))
    return pixels
