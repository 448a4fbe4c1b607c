"""How a scene is laid out, lit and photographed. A pair (low, high) is a range to draw from."""

from dataclasses import dataclass

from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.grounds import TEXTURES
from recognition.synthetic.shapes import Maker, figure, plain, plate, polygon


@dataclass(frozen=True)
class Setting:
    size: tuple[int, int] = (1280, 960)  # width, height
    count: tuple[int, int] = (4, 7)  # catalogue parts; fewer if they do not fit
    strangers: tuple[int, int] = (0, 0)  # objects that are not in the catalogue
    stranger_makers: tuple[Maker, ...] = (plate, figure, polygon, plain)
    diameter: tuple[float, float] = (170, 380)  # of a part, in pixels at the middle of the frame
    px_per_mm: float | None = None  # there. With it, a part that has a real size is shown at that size
    heaped: float = 0.7  # the chance that a part is dropped on another
    min_visible: float = 0.55  # every catalogue part shows this share of its outline; at 1 none touch
    cut_by_frame: bool = False
    turned_over: float = 0.0  # the chance, for a part that may be
    tilt: tuple[float, float] = (0, 0)  # of the camera, in degrees
    focal: tuple[float, float] = (1.3, 2)  # in longer sides of the frame; the shorter, the more of the walls shows
    grounds: tuple[str, ...] = ()  # keys of GROUNDS. With none the scene is backlit and grey, else front-lit and RGB
    finishes: tuple[str, ...] = ("plain",)  # keys of FINISHES
    contrast: float = 45  # least distance, in RGB levels, from a part's colour to the mean of what it lies on
    shadow: float = 0.0  # the most of the light that a shadow takes
    thickness: float = 0.0  # at most, as a share of the diameter; the true pose is that of the top face
    thickness_mm: float = 0.0  # of every part, in place of that; it needs `px_per_mm`
    kerf: float = 0.0  # the most that edges are moved in or out, as a share of the diameter
    roughness: float = 0.0  # of edges, in pixels
    distortion: float = 0.0  # the most that the lens moves the frame's corners, as a share of their radius
    exposure: tuple[float, float] = (1, 1)
    blur: tuple[float, float] = (0.6, 1.1)  # sigma in pixels
    noise: tuple[float, float] = (1, 3)  # sigma in grey levels
    sharpening: float = 0.0  # the gain of a phone's unsharp mask, which puts a halo beside each edge
    jpeg: int | None = None  # quality


BACKLIT = Setting()
CLUTTER = Setting(grounds=TEXTURES, finishes=("plain", *FINISHES), shadow=0.4, strangers=(0, 2), jpeg=90)
PERSPECTIVE = Setting(grounds=TEXTURES, shadow=0.4, tilt=(10, 55), turned_over=0.5, jpeg=90)
STRANGERS = Setting(grounds=TEXTURES, finishes=tuple(FINISHES), shadow=0.4, count=(0, 0), strangers=(4, 8), jpeg=90)
# For parts with faces. At its least size a card's number is some 12 px high.
PRINTS = Setting(
    diameter=(200, 420), min_visible=0.75, tilt=(0, 30), grounds=("paper", "wood", *TEXTURES), shadow=0.4, jpeg=90
)
# Everything that parts and phones do to spoil an outline, at once.
WORKSHOP = Setting(
    strangers=(0, 2),
    diameter=(90, 520),
    cut_by_frame=True,
    turned_over=0.5,
    tilt=(0, 35),
    grounds=("paper", "paper", "wood", *TEXTURES),
    finishes=tuple(FINISHES),
    shadow=0.55,
    thickness=0.02,
    kerf=0.002,
    roughness=0.25,
    distortion=0.01,
    exposure=(0.35, 1.1),
    blur=(0.6, 1.6),
    noise=(1, 5),
    jpeg=85,
)
