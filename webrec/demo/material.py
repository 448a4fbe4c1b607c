"""The demo's drawings and photos."""

from dataclasses import replace
from functools import cache

import numpy as np

from recognition.outlines import Part
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT
from webrec import svg
from webrec.previews import PREVIEW_SIDE, as_jpeg

SEED = 4
MAKERS = {"Plate": (shapes.plate, 12), "Shim": (shapes.polygon, 2), "Toy": (shapes.figure, 2)}

_HEAP = replace(BACKLIT, size=(1600, 1100), count=(8, 9), diameter=(250, 420), min_visible=0.65, turned_over=0.3)
_TABLE = replace(_HEAP, shadow=0.3, contrast=90, heaped=0.4)
SCENES = {
    "Workbench.jpg": replace(_TABLE, grounds=("wood",)),
    "Light table.jpg": _HEAP,
    "At a slant.jpg": replace(_TABLE, grounds=("wood",), tilt=(30, 35), count=(5, 6)),
    "With a stranger.jpg": replace(_TABLE, grounds=("paper",), heaped=0, min_visible=1, count=(5, 5), strangers=(1, 1)),
}


@cache
def parts() -> list[Part]:
    rng = np.random.default_rng(SEED)
    return [Part(f"{kind} {n + 1:02}", (make(rng),)) for kind, (make, count) in MAKERS.items() for n in range(count)]


def model_files() -> dict[str, bytes]:
    side = 1.1 * shapes.DIAMETER
    sheet = f'width="{side:g}mm" height="{side:g}mm" viewBox="{-side / 2:g} {-side / 2:g} {side:g} {side:g}"'
    return {
        f"{part.name}.svg": (
            f'<svg xmlns="http://www.w3.org/2000/svg" {sheet}>'
            f'<path fill="none" stroke="red" stroke-width="0.1" d="{svg.rings(part.views[0].rings)}"/></svg>'
        ).encode()
        for part in parts()
    }


def scene_files() -> dict[str, bytes]:
    rng = np.random.default_rng(SEED)
    photos = {name: compose(parts(), setting, rng).pixels for name, setting in SCENES.items()}
    return {name: as_jpeg(pixels, PREVIEW_SIDE).getvalue() for name, pixels in photos.items()}
