"""Which strokes are cut, which are marks and which are ignored."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely

from recognition.errors import InputError
from recognition.reading.contents import Group
from recognition.reading.drawings.doubts import Doubts
from recognition.reading.drawings.loops import close_loops
from recognition.reading.drawings.nesting import is_circle, is_rectangle
from recognition.reading.drawings.strokes import Label, Stroke
from recognition.reading.drawings.surroundings import Surroundings, as_lines, middles
from recognition.reading.options import ROLES, ImportOptions, Role


def _words(stems: str) -> re.Pattern[str]:
    """Matches where a word starts with one of the stems; a stem that ends in $ must be the whole word."""
    return re.compile("(?<![a-z])(" + "|".join(stems.replace("$", "s?(?![a-z])").split()) + ")")


# As CAD programs and shops name layers, in English, German, French, Spanish and Italian.
_CUT = _words("cut outer inner interior profil contour kontur schneid schnitt coupe corte taglio hole")
_ENGRAVING = _words("engrav etch scor(e$|ing|ed) scrib raster gravur gravir grabado incisione mark$ marking pocket")
_BEND = _words("bend fold crease tangent biege kant pli$ pliage pliegue piega")
_AXES = _words("cent(er|re) axis axes guide hidden mittel")  # these are lines, so closed shapes there are features
_NOTES = _words("dim$ dimension text annot note$ hatch symbol bema schraff cote$ cotation cota$ quote$")
_AIDS = _words("defpoints construction hilfs")
_TITLE = _words("title schriftfeld cartouche")
_FRAME = _words("frame border sheet$ format$ rahmen cadre marco cornice")
_STOCK = _words("plate$ stock blank$ material tafel blech platte t[oô]le chapa lamiera")
_FEATURE = _words("hole bore drill slot window relief through thru bohr loch")


def _spaced(layer: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", layer).lower()


def names_a_sheet(layer: str) -> bool:
    return bool(_FRAME.search(_spaced(layer)) or _STOCK.search(_spaced(layer)))


@lru_cache(1024)
def _by_name(layer: str) -> Role:
    name = _spaced(layer)
    if (_ENGRAVING.search(name) or _BEND.search(name)) and "cut" not in name:
        return "mark"
    is_annotation = any(words.search(name) for words in (_AXES, _NOTES, _AIDS, _TITLE))
    return "ignore" if is_annotation and not _CUT.search(name) else "cut"


class Roles:
    """A stroke is cut only if its layer and its colour are."""

    def __init__(self, strokes: Sequence[Stroke], hidden: frozenset[str], options: ImportOptions) -> None:
        self.strokes = strokes
        self.by_layer: dict[str, list[Stroke]] = defaultdict(list)
        for stroke in strokes:
            self.by_layer[stroke.layer].append(stroke)
        self.all_dashed = {name for name, each in self.by_layer.items() if all(stroke.dashed for stroke in each)}
        guesses: dict[str, Role] = {name: "ignore" if name in hidden else self._guess(name) for name in self.by_layer}
        if "cut" not in guesses.values():  # the names misled: something must be the part
            solid = self.by_layer.keys() - hidden - self.all_dashed or self.by_layer.keys() - hidden
            guesses |= dict.fromkeys(solid, "cut")
        chosen = {name.casefold(): role for name, role in options.layers.items()}
        self.layers = {name: chosen.get(name.casefold(), guess) for name, guess in guesses.items()}
        self.colours = {colour.lower(): role for colour, role in options.colours.items()}
        self.hidden, self.chosen = hidden, chosen
        self._engraves: dict[tuple[str, str], bool] = {}
        settled = hidden | self.all_dashed
        self.guessed = [name for name in guesses if name not in settled and name.casefold() not in chosen]

    def of(self, stroke: Stroke) -> Role:
        by_dashes: Role = "mark" if stroke.dashed and stroke.layer not in self.all_dashed else "cut"
        return max(self.layers[stroke.layer], self.colours.get(stroke.colour, "cut"), by_dashes, key=ROLES.index)

    def of_pen(self, layer: str, colour: str) -> Role:
        """Also for a layer that holds only text."""
        if (role := self.chosen.get(layer.casefold())) is None:
            is_unknown = layer not in self.layers or layer in self.all_dashed
            role = "ignore" if layer in self.hidden else _by_name(layer) if is_unknown else self.layers[layer]
        return max(role, self.colours.get(colour, "cut"), key=ROLES.index)

    def engraves(self, layer: str, colour: str) -> bool:
        """Whether it is a mark that shows on the part. A flat blank does not show its bends, unless they are etched."""
        if (layer, colour) not in self._engraves:
            name = _spaced(layer)
            is_unseen = _AXES.search(name) or _AIDS.search(name) or (_BEND.search(name) and not _ENGRAVING.search(name))
            self._engraves[layer, colour] = self.of_pen(layer, colour) == "mark" and not is_unseen
        return self._engraves[layer, colour]

    def groups(self, labels: Sequence[Label]) -> tuple[tuple[Group, ...], tuple[Group, ...]]:
        """The layers and the colours. A layer that holds only text is listed too, since it may be engraved."""
        texts = Counter(each.lettering.layer for each in labels if each.lettering)
        layers = {name: Group(name, self.of_pen(name, ""), count) for name, count in texts.items()}
        layers |= {name: Group(name, self.layers[name], len(strokes)) for name, strokes in self.by_layer.items()}
        used = Counter(stroke.colour for stroke in self.strokes)
        return (
            tuple(layers[name] for name in sorted(layers)),
            tuple(Group(colour, self.colours.get(colour, "cut"), count) for colour, count in used.most_common()),
        )

    def _guess(self, layer: str) -> Role:
        if (role := _by_name(layer)) != "cut":
            return role
        name = _spaced(layer)
        if _FRAME.search(name) and not _CUT.search(name) and self._is_ruled_frame(layer):
            return "ignore"
        return "mark" if layer in self.all_dashed else "cut"

    def _is_ruled_frame(self, layer: str) -> bool:
        """A part can be called a frame too, and a bare rectangle is judged by what it holds. This has cells as well."""
        lines = as_lines(self.by_layer[layer])
        box = shapely.box(*shapely.total_bounds(lines))
        others = as_lines([stroke for stroke in self.strokes if stroke.layer != layer and not stroke.dashed])
        inner = lines[shapely.distance(box.exterior, middles(lines)) > 1e-3 * box.length]
        is_ruled = (~shapely.is_closed(inner) & shapely.dwithin(box.exterior, inner, 0.02 * box.length)).sum() > 4
        hull = shapely.multilinestrings(lines).convex_hull
        return is_ruled and hull.area > 0.995 * box.area and shapely.length(others).sum() > 0.1 * box.length

    def yield_to_geometry(
        self, outlined: list[shapely.Polygon], tolerance: float, extent: float, spared: set[int], doubts: Doubts
    ) -> bool:
        """Look for closed solid shapes on the layers that only a name keeps from being cut. True if any now is.

        `outlined` is what the cut lines enclose. `spared` has the ids of strokes that are known annotation.
        """
        changed, parts = False, shapely.STRtree(outlined)
        edges = shapely.STRtree([area.exterior for area in outlined])
        for layer in (name for name in self.guessed if self.layers[name] != "cut"):
            name = _spaced(layer)
            own = [each for each in self.by_layer[layer] if not each.dashed and id(each) not in spared]
            own = [each for each in own if self.colours.get(each.colour, "cut") == "cut"]
            try:
                areas = np.array(close_loops(Surroundings(own, (), tolerance), extent).areas, object)
            except InputError:  # artwork
                continue
            # A pitch circle crosses the holes, and a hatch's edge retraces them.
            areas = np.delete(areas, edges.query(shapely.get_exterior_ring(areas), "dwithin", tolerance)[0])
            if not len(areas):
                continue
            inside = np.isin(np.arange(len(areas)), parts.query(areas, "within")[0])
            holds = np.isin(np.arange(len(areas)), parts.query(areas, "contains")[0])
            is_outline = (holds & ~inside).any() or not outlined
            largest = areas[shapely.area(areas).argmax()]
            is_furniture = is_rectangle(largest) or largest.area < 0.1 * shapely.area(outlined).max(initial=0)
            is_frame = any(map(is_rectangle, areas[holds])) or (is_furniture and not is_outline and not inside.all())
            if is_frame and (_TITLE.search(name) or _FRAME.search(name)):
                continue
            like_holes = inside.all() and (_FEATURE.search(name) or all(map(is_circle, areas)))
            are_features = not holds[inside].any() and (
                _AXES.search(name) or (like_holes and not _ENGRAVING.search(name))
            )
            if (is_outline or are_features) and not _AIDS.search(name):
                self.layers[layer], changed = "cut", True
                doubts.add(
                    f"the layer {layer} was cut in spite of its name, since it holds a closed shape {{}}; "
                    "if that is wrong, set it to ignore",
                    areas,
                )
            elif not (_ENGRAVING.search(name) and inside.all()) or like_holes:
                doubts.add(
                    f"a closed shape {{}} was left out because its layer is called {layer}; "
                    "if it is cut, set that layer to cut",
                    areas,
                )
        return changed
