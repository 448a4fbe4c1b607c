"""Which strokes are cut, which are marks and which are ignored."""

import re
from collections import Counter, defaultdict

import numpy as np
import shapely

from recognition.reading.contents import Group
from recognition.reading.drawings.strokes import Drawing, Stroke
from recognition.reading.options import ROLES, ImportOptions, Role


def _words(stems: str) -> re.Pattern[str]:
    """Matches where a word starts with one of the stems; a stem that ends in $ must be the whole word."""
    return re.compile("(?<![a-z])(" + "|".join(stems.replace("$", "s?(?![a-z])").split()) + ")")


# As CAD programs and shops name layers, in English, German, French, Spanish and Italian.
_CUT = _words("cut outer inner interior profil contour kontur schneid schnitt coupe corte taglio hole")
_MARK = _words(
    "bend fold crease tangent engrav etch mark$ marking scor scrib raster pocket "
    "biege kant gravur gravir gravure pli$ pliage grabado pliegue piega incisione"
)
_IGNORE = _words(
    "dim$ dimension defpoints text annot note$ title cent(er|re) construction hidden hatch axis axes symbol guide "
    "bema mittel schraff schriftfeld hilfs cote$ cotation cartouche cota$ quote$"
)
_FRAME = _words("frame border sheet$ format$ rahmen cadre marco cornice")


def assign_roles(drawing: Drawing, options: ImportOptions) -> tuple[list[Role], list[Group], list[Group]]:
    """Each stroke's role, then the layers and the colours. A stroke is cut only if its layer and colour are."""
    by_layer: dict[str, list[Stroke]] = defaultdict(list)
    for stroke in drawing.strokes:
        by_layer[stroke.layer].append(stroke)
    all_dashed = {name for name, strokes in by_layer.items() if all(stroke.dashed for stroke in strokes)}
    guesses: dict[str, Role] = {name: _guess(name, strokes, drawing) for name, strokes in by_layer.items()}
    if "cut" not in guesses.values():  # the names misled: something must be the part
        guesses = {name: "ignore" if name in drawing.hidden_layers else "cut" for name in by_layer}
    chosen = {name.casefold(): role for name, role in options.layers.items()}
    layers = {name: chosen.get(name.casefold(), guess) for name, guess in guesses.items()}
    colours = {colour.lower(): role for colour, role in options.colours.items()}

    def role_of(stroke: Stroke) -> Role:
        by_dashes: Role = "mark" if stroke.dashed and stroke.layer not in all_dashed else "cut"
        return max(layers[stroke.layer], colours.get(stroke.colour, "cut"), by_dashes, key=ROLES.index)

    used = Counter(stroke.colour for stroke in drawing.strokes)
    return (
        [role_of(stroke) for stroke in drawing.strokes],
        [Group(name, layers[name], len(by_layer[name])) for name in sorted(by_layer)],
        [Group(colour, colours.get(colour, "cut"), count) for colour, count in used.most_common()],
    )


def _guess(layer: str, strokes: list[Stroke], drawing: Drawing) -> Role:
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", layer).lower()
    if layer in drawing.hidden_layers:
        return "ignore"
    if _MARK.search(name) and "cut" not in name:
        return "mark"
    if not _CUT.search(name) and (_IGNORE.search(name) or (_FRAME.search(name) and _is_frame(strokes, drawing))):
        return "ignore"
    return "mark" if all(stroke.dashed for stroke in strokes) else "cut"


def _is_frame(strokes: list[Stroke], drawing: Drawing) -> bool:
    """A part can be called a frame too. A drawing's frame is a rectangle round more than just round holes."""
    hull = shapely.convex_hull(shapely.linestrings(np.concatenate([stroke.points for stroke in strokes])))
    others = (stroke.points for stroke in drawing.strokes if stroke.layer != strokes[0].layer)
    radii = (np.hypot(*(points - points[1:].mean(0)).T) for points in others)
    return hull.area > 0.995 * hull.envelope.area and any(np.ptp(each) > 0.01 * each.max() for each in radii)
