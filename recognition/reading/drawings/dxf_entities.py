"""A DXF's entities with its blocks expanded, as runs of points in three dimensions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

import ezdxf
import numpy as np
import shapely
from ezdxf import colors
from ezdxf.acis.api import AcisException
from ezdxf.document import Drawing as Document
from ezdxf.lldxf.encoding import decode_mif_to_unicode
from ezdxf.xclip import XClip

from recognition.errors import InputError
from recognition.reading.drawings.dxf_curves import CURVE_TYPES, FILL_TYPES, flatten
from recognition.reading.drawings.dxf_notes import TEXT_TYPES, dimension_of, text_lines
from recognition.reading.drawings.strokes import (
    MAX_NESTING,
    check_entity_count,
    check_finite,
    check_nesting,
    check_point_count,
    steps_per_turn,
)

_BY_BLOCK, _BY_LAYER = 0, 256
_HATCH_LEVELS = {1: 2, 2: 1}  # by its style: "outermost" and "ignore"
# These may hold a part, in a form that cannot be read.
_UNREADABLE = re.compile("REGION|BODY|3DSOLID|3DFACE|.*SURFACE|MESH|POLYLINE|MLINE|ACAD_PROXY_ENTITY|.*UNDERLAY")
_FAULTS = (ezdxf.DXFError, AcisException, ValueError, ArithmeticError, LookupError, TypeError, AttributeError)


class Item(NamedTuple):
    kind: Literal["stroke", "fill", "label", "dimension"]
    runs: list[np.ndarray]
    facts: tuple[Any, ...]


class Style(NamedTuple):
    """None is "as its layer"."""

    layer: str = "0"
    colour: str | None = None
    dashed: bool | None = None
    hidden: bool = False  # it is in a block on a hidden layer, and counts as being on that


def decoded(name: str) -> str:
    r"""Before 2007, letters outside the file's code page were written like \U+00D8 or \M+18140."""
    return ezdxf.decode_dxf_unicode(decode_mif_to_unicode(name))


class EntityReader:
    """Flattens each block once for each style that it is inserted in."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.layers = {decoded(layer.dxf.name).casefold(): layer for layer in document.layers}
        self.hidden = {key: each.dxf.name for key, each in self.layers.items() if each.is_off() or each.is_frozen()}
        self.extrusions: set[tuple[float, ...]] = set()
        self.broken: set[int] = set()
        self.unreadable: Counter[str] = Counter()
        self.notes: dict[str, None] = {}
        self.points = 0
        self.counts: dict[str, int] = {}
        self.blocks: dict[tuple[str, Style], list[Item]] = {}
        self.pens: dict[Style, tuple[str, str, bool]] = {}
        # Some programs draw on a sheet of paper space alone.
        self.space = next((each for each in (document.modelspace(), *document.layouts) if len(each)), ())
        self.fineness = steps_per_turn(self.count(self.space, 0))

    def read_all(self) -> list[Item]:
        return self.read(self.space, Style())

    def warnings(self) -> list[str]:
        found = list(self.notes)
        if self.broken:
            found.append(f"{len(self.broken)} malformed entities or missing blocks were left out; check the outline")
        if self.unreadable:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.unreadable.items())
            found.append(f"entities that cannot be read were left out ({kinds}); explode them into lines and arcs")
        return found

    def count(self, entities: Iterable[Any], depth: int) -> int:
        """The number of entities with all blocks expanded, found without expanding them."""
        check_nesting(depth)
        total = 0
        for entity in entities:
            if entity.dxftype() == "INSERT":
                name = entity.dxf.get("name", "")
                if name not in self.counts:
                    self.counts[name] = self.count(self.document.blocks.get(name, ()), depth + 1)
                total += max(1, self.counts[name]) * max(1, entity.dxf.row_count) * max(1, entity.dxf.column_count)
            else:
                total += 1
        check_entity_count(total)
        return total

    def read(self, entities: Iterable[Any], inherited: Style) -> list[Item]:
        items: list[Item] = []
        for entity in entities:
            try:
                if entity.dxf.is_supported("invisible") and not entity.dxf.invisible:
                    items += self.items_of(entity, self.style(entity, inherited))
            except InputError:
                raise
            except _FAULTS:
                self.broken.add(id(entity))
        return items

    def items_of(self, entity: Any, style: Style) -> Iterator[Item]:
        kind, (layer, colour, dashed) = entity.dxftype(), self.pen(style)
        shown = layer.casefold() not in self.hidden
        if kind == "INSERT":
            yield from self.insert(entity, style, shown)
        elif kind in TEXT_TYPES and shown:
            for points, text, setting in text_lines(entity):
                yield Item("label", [points], (decoded(text), setting and (layer, colour, *setting)))
        elif kind == "DIMENSION" and (found := dimension_of(entity)):
            yield Item("dimension", [found[0]], found[1])
        elif kind in CURVE_TYPES and (runs := flatten(entity, self.fineness)) is not None:
            self.spend(sum(map(len, runs)))
            if kind != "LINE" and entity.dxf.hasattr("extrusion"):
                self.extrusions.add(entity.dxf.extrusion.xyz)
            if kind in FILL_TYPES:
                levels = _HATCH_LEVELS.get(entity.dxf.hatch_style if kind == "HATCH" else 0, MAX_NESTING)
                yield Item("fill", runs, (layer, colour, levels))
            else:
                yield Item("stroke", runs, (layer, colour, dashed))
        elif shown and _UNREADABLE.fullmatch(kind):
            self.unreadable["mesh" if kind == "POLYLINE" else kind] += 1

    def insert(self, entity: Any, style: Style, shown: bool) -> Iterator[Item]:
        name, block = entity.dxf.name, self.document.blocks[entity.dxf.name]
        if shown and block.block is not None and block.block.is_xref and not len(block):
            file = decoded(block.block.dxf.xref_path or name)
            self.notes[f"the external reference {file} is not in the file and was left out; bind it"] = None
        layer = self.layers.get(self.pen(style)[0].casefold())
        if layer and not (shown or style.hidden or layer.is_frozen()) and any(each.dxf.layer != "0" for each in block):
            # AutoCAD still shows what such a block holds on other layers, and other programs do not.
            note = f"blocks on the switched-off layer {self.pen(style)[0]} count as hidden, with all that they hold"
            self.notes[f"{note}; if they belong to the part, set that layer to cut"] = None
        style = style._replace(hidden=not shown)
        if (name, style) not in self.blocks:
            self.blocks[name, style] = self.read(block, style)
        items = self.clipped(self.blocks[name, style], entity)
        for each in entity.multi_insert() if entity.mcount > 1 else [entity]:
            self.spend(sum(len(run) for item in items for run in item.runs))
            matrix = np.array(list(each.matrix44().rows()))
            check_finite(matrix)
            linear, shift = matrix[:3, :3], matrix[3, :3]
            yield from (Item(kind, [run @ linear + shift for run in runs], facts) for kind, runs, facts in items)
        yield from self.read(entity.attribs, style)

    def clipped(self, items: list[Item], insert: Any) -> list[Item]:
        """What XCLIP leaves of a block. A closed shape stays closed, along the clip's edge."""
        clip = XClip(insert)
        if not clip.is_clipping_enabled or not items:
            return items
        path = clip.get_block_clipping_path()
        window = shapely.make_valid(shapely.Polygon([(point.x, point.y) for point in path.inner_polygon()]))
        operation, kept = shapely.difference if path.is_inverted_clip else shapely.intersection, []
        for item in items:
            if item.kind in ("label", "dimension"):
                kept += [item] * (window.intersects(shapely.Point(item.runs[0][0])) != path.is_inverted_clip)
                continue
            runs = []
            for run in item.runs:
                closed = len(run) > 3 and np.allclose(run[0], run[-1], rtol=1e-12)
                whole = shapely.make_valid(shapely.Polygon(run)) if closed else shapely.LineString(run)
                pieces = shapely.get_parts(left := operation(whole, window))
                if not (left.is_empty or left.equals(whole)):
                    note = f"the block {decoded(insert.dxf.name)} is clipped through its lines (XCLIP)"
                    self.notes[f"{note}, and only what shows was read; check the outline"] = None
                lines = shapely.get_rings(pieces) if closed else pieces[shapely.length(pieces) > 0]
                runs += [shapely.get_coordinates(shapely.force_3d(line), include_z=True) for line in lines]
            kept.append(item._replace(runs=runs))
        return kept

    def spend(self, points: int) -> None:
        self.points += points
        check_point_count(self.points)

    def style(self, entity: Any, inherited: Style) -> Style:
        dxf = entity.dxf
        layer = inherited.layer if dxf.layer == "0" or inherited.hidden else dxf.layer
        colour = inherited.colour if dxf.color == _BY_BLOCK else _colour(dxf.color, dxf.get("true_color"))
        line = dxf.linetype.upper()
        dashed = inherited.dashed if line == "BYBLOCK" else None if line == "BYLAYER" else self.is_dashed(line)
        return Style(layer, colour, dashed, inherited.hidden)

    def pen(self, style: Style) -> tuple[str, str, bool]:
        """The layer's name, the colour and whether it is dashed."""
        if style not in self.pens:
            name, colour, dashed, _ = style
            if layer := self.layers.get(decoded(name).casefold()):
                name, colour = layer.dxf.name, colour or _colour(abs(layer.dxf.color), layer.dxf.get("true_color"))
                dashed = self.is_dashed(layer.dxf.linetype) if dashed is None else dashed
            self.pens[style] = decoded(name), colour or "#000000", bool(dashed)
        return self.pens[style]

    def is_dashed(self, linetype: str) -> bool:
        if linetype in self.document.linetypes:
            return len(self.document.linetypes.get(linetype).simplified_line_pattern()) > 1
        return bool(re.search("CENTER|DASH|DOT|HIDDEN|PHANTOM|DIVIDE", linetype.upper()))


def _colour(index: int, true_colour: int | None) -> str | None:
    if true_colour is not None:
        return f"#{true_colour & 0xFFFFFF:06x}"
    if not _BY_BLOCK < index < _BY_LAYER:
        return None
    # Colour 7 is black on paper and white on a dark screen.
    return "#000000" if index == 7 else f"#{colors.DXF_DEFAULT_COLORS[index]:06x}"
