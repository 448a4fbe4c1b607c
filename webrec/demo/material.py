"""The drawings, photos and order of the demo, which are also the samples that the manual's examples use."""

import io
import os
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import ezdxf
import numpy as np

from recognition import Part
from recognition.synthetic import BACKLIT, SHEET, Setting, clips, compose_bench, shapes, sized, spoiled
from webrec.storage.previews import PREVIEW_SIDE, as_jpeg
from webrec.web import svg

SEED = 2
# Each part's maker and its diameter in mm. The spacers are twins: one shape in two sizes.
MAKERS: dict[str, tuple[shapes.Maker, float]] = {
    "bracket": (partial(shapes.plate, kind="bracket"), 90),
    "plate": (partial(shapes.plate, kind="panel"), 85),
    "lever": (partial(shapes.plate, kind="lever"), 95),
    "gusset": (partial(shapes.plate, kind="gusset"), 75),
    "gasket": (partial(shapes.plate, kind="gasket"), 90),
    "hanger": (partial(shapes.plate, kind="bracket"), 100),
    "cover": (partial(shapes.plate, kind="panel"), 75),
    "rocker": (partial(shapes.plate, kind="lever"), 85),
    "shim": (shapes.polygon, 80),
    "toy": (shapes.figure, 105),
    "spacer-small": (partial(shapes.plate, kind="gasket"), 40),
}
TWIN = "spacer-large"
TOLERANCE = 0.5
CHECKED = ("bracket", "plate")
ORDER = {"bracket": 2, "plate": 2, "lever": 2, "gusset": 2, "gasket": 1, "cover": 6}

_HEAP = replace(BACKLIT, size=(1600, 1100), px_per_mm=4, min_visible=0.65, turned_over=0.3)
_TABLE = replace(_HEAP, grounds=("wood",), shadow=0.3, contrast=90, heaped=0.4)
_APART = replace(_TABLE, grounds=("paper",), heaped=0, min_visible=1)
SCENES: dict[str, tuple[Setting, str]] = {
    "workbench.jpg": (_TABLE, "hanger gasket bracket lever plate gusset toy rocker"),
    "light-table.jpg": (_HEAP, "toy shim bracket lever cover gasket gusset hanger"),
    "slant.jpg": (replace(_TABLE, tilt=(30, 35)), "shim plate rocker bracket gasket"),
    "stranger.jpg": (replace(_APART, strangers=(1, 1)), "lever cover gusset rocker"),
    "twins.jpg": (replace(_APART, size=(800, 550), px_per_mm=10), "spacer-small"),
}
MARKERS = "sheet.jpg"
ORDER_PHOTOS = ("order-left.jpg", "order-right.jpg")
# Against the order, a lever is missing and a rocker is surplus, and only the top of the stack of covers shows.
_DELIVERED = "bracket bracket plate plate lever gusset gusset gasket cover rocker"
CLIP = "demo-clip.webm"  # VP8 is the one codec that OpenCV writes and browsers play


@cache
def parts() -> dict[str, Part]:
    rng = np.random.default_rng(SEED)
    outlines = {name: sized(make(rng), diameter) for name, (make, diameter) in MAKERS.items()}
    outlines[TWIN] = sized(outlines["spacer-small"], 44)
    return {name: Part(name, (outline,)) for name, outline in outlines.items()}


def model_files() -> dict[str, bytes]:
    return dict((_as_svg if number % 2 else _as_dxf)(part) for number, part in enumerate(parts().values()))


def _as_svg(part: Part) -> tuple[str, bytes]:
    side = 2 * part.views[0].diameter
    sheet = f'width="{side:g}mm" height="{side:g}mm" viewBox="{-side / 2:g} {-side / 2:g} {side:g} {side:g}"'
    path = f'<path fill="none" stroke="red" stroke-width="0.1" d="{svg.rings(part.views[0].rings)}"/>'
    return f"{part.name}.svg", f'<svg xmlns="http://www.w3.org/2000/svg" {sheet}>{path}</svg>'.encode()


def _as_dxf(part: Part) -> tuple[str, bytes]:
    drawing = ezdxf.new(units=ezdxf.units.MM)
    for ring in part.views[0].rings:
        drawing.modelspace().add_lwpolyline((ring * (1, -1)).tolist(), close=True)
    drawing.write(text := io.StringIO())
    return f"{part.name}.dxf", text.getvalue().encode()


def order_file() -> bytes:
    return "".join(f"{name},{quantity}\n" for name, quantity in [("Part", "Quantity"), *ORDER.items()]).encode()


def scene_files() -> dict[str, bytes]:
    photos = {name: _photo(_named(names), setting) for name, (setting, names) in SCENES.items()}
    photos = {"workbench.jpg": photos["workbench.jpg"], MARKERS: _on_the_marker_sheet()} | photos
    table = _photo(_named(_DELIVERED), replace(_APART, grounds=("wood",), size=(2100, 1100), px_per_mm=3.6))
    photos |= dict(zip(ORDER_PHOTOS, (table[:, :1500], table[:, -1500:]), strict=True))
    return {name: as_jpeg(pixels, PREVIEW_SIDE).getvalue() for name, pixels in photos.items()}


def clip_file() -> bytes:
    """A hand-held camera goes along the delivered parts, and back."""
    rng, setting = np.random.default_rng(SEED), replace(clips.TABLE, size=(800, 450), px_per_mm=2)
    clip = clips.sweep(clips.table_of(_named(_DELIVERED), setting, 2, rng), setting.size, 8, rng)
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)  # OpenCV prints that it cannot write WebM, and then does
        try:
            clip.save(path := Path(folder, CLIP))
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        return path.read_bytes()


def _named(names: str) -> list[Part]:
    return [parts()[name] for name in names.split()]


def _photo(shown: list[Part], setting: Setting, markers: str | None = None) -> np.ndarray:
    rng = np.random.default_rng([SEED, len(shown), len(shown[0].name)])
    return compose_bench(shown, setting, rng, markers).scene.pixels


def _on_the_marker_sheet() -> np.ndarray:
    """Both twins, a good bracket, and a plate with a nick."""
    nicked = spoiled(parts()["plate"].views[0], "missing-material", 2, np.random.default_rng(SEED))
    assert nicked is not None
    shown = [*_named("bracket"), Part("plate", (nicked[0],)), *_named(f"spacer-small {TWIN}")]
    return _photo(shown, replace(SHEET, tilt=(12, 15)), "a4")
