"""DXF files to strokes."""

import io
import logging
import re
from collections.abc import Iterable
from typing import Any

import ezdxf
import numpy as np
from ezdxf import colors, recover
from ezdxf.document import Drawing as Document
from ezdxf.filemanagement import dxf_stream_info
from ezdxf.lldxf.tagger import binary_tags_loader

from recognition.errors import InputError
from recognition.reading.drawings.dxf_curves import CURVE_TYPES, FILL_TYPES, flatten
from recognition.reading.drawings.strokes import (
    MAX_ENTITIES,
    Drawing,
    Label,
    Stroke,
    check_entity_count,
    check_finite,
    check_nesting,
    check_point_count,
    steps_per_turn,
)
from recognition.reading.options import MM_PER_UNIT

# ezdxf logs every oddity that it passes over.
logging.getLogger("ezdxf").setLevel(logging.CRITICAL)

_UNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 9: "mil", 13: "um", 14: "dm"}  # by $INSUNITS
# Group code 0 and a type, in text or in binary.
_ENTITY_START = re.compile(rb"(?:0\r?\n|\0\0)(?:LINE|ARC|CIRCLE|ELLIPSE|SPLINE|LWPOLYLINE|POLYLINE|INSERT)[\r\n\0]")
_BY_BLOCK, _BY_LAYER = 0, 256

Style = tuple[str, str | None, bool | None]  # layer, colour, dashed; None is "as its layer"
_MODEL_SPACE: Style = ("0", None, None)
Flattened = tuple[list[Stroke], list[tuple[np.ndarray, str]]]  # with points in three dimensions


def read_dxf(data: bytes) -> Drawing:
    if data.startswith(b"AC10"):
        raise InputError("this is a DWG file; export it as DXF")
    if len(data) > 8 * MAX_ENTITIES:
        check_entity_count(sum(1 for _ in zip(range(MAX_ENTITIES + 1), _ENTITY_START.finditer(data), strict=False)))
    document, repaired = _load(data)
    reader = _Reader(document)
    with np.errstate(all="ignore"):  # what is not finite is caught afterwards
        strokes, labels = reader.read(document.modelspace(), _MODEL_SPACE)
    lines = [stroke for stroke in strokes if not stroke.filled]
    strokes = lines or strokes  # a hatch's edge counts only in a drawing that has nothing else
    axes = _plane(strokes)
    # ezdxf gives a file without a header a default one, which says metres.
    unit = document.header.get("$INSUNITS", 0) if b"$INSUNITS" in data else 0
    warnings = ["the file was damaged and has been repaired; check the outline"] if repaired else []
    if reader.broken:
        warnings.append(f"{len(reader.broken)} malformed entities or missing blocks were left out; check the outline")
    return Drawing(
        strokes=[Stroke(stroke.points[:, axes], *stroke[1:]) for stroke in strokes],
        labels=[Label(place[axes[0]], place[axes[1]], text) for place, text in labels],
        y_up=True,
        mm_per_unit=MM_PER_UNIT.get(_UNITS.get(unit, "")),
        hidden_layers=frozenset(layer.dxf.name for layer in document.layers if layer.is_off() or layer.is_frozen()),
        warnings=warnings,
    )


def _load(data: bytes) -> tuple[Document, bool]:
    """The document, and whether it needed repair. On damaged files ezdxf raises errors of many kinds."""
    try:
        if data.startswith(b"AutoCAD Binary DXF"):
            return Document.load(binary_tags_loader(data, errors="replace")), False
        data = data.removeprefix(b"\xef\xbb\xbf")
        encoding = dxf_stream_info(io.TextIOWrapper(io.BytesIO(data), "utf-8", "ignore")).encoding
        return ezdxf.read(io.TextIOWrapper(io.BytesIO(data), encoding, "replace")), False
    except Exception as fault:
        start = data.rfind(b"ENTITIES")
        if start >= 0 and data.find(b"ENDSEC", start) < 0:  # recovery would quietly lose the rest of the outline
            raise InputError("the DXF is cut short; save or copy it again") from fault
        try:
            return recover.read(io.BytesIO(data), errors="ignore")[0], True
        except Exception as error:
            cause = re.sub(r"\(#\w+\)", "", str(error)).strip(" .")[:120] or "it ends too soon"
            raise InputError(f"the DXF cannot be read ({cause}); export it again from a CAD program") from error


def _plane(strokes: list[Stroke]) -> list[int]:
    """The two axes that the drawing spreads along. Faces exported from a solid often stand upright."""
    if not strokes:
        return [0, 1]
    x, y, z = np.ptp(np.concatenate([stroke.points for stroke in strokes]), axis=0)
    return [1, 2] if x < 1e-6 * z else [0, 2] if y < 1e-6 * z else [0, 1]


class _Reader:
    """Flattens each block once for each style that it is inserted in."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.broken: set[int] = set()
        self.points = 0
        self.counts: dict[str, int] = {}
        self.blocks: dict[tuple[str, Style], Flattened] = {}
        self.styles: dict[tuple[Any, ...], Style] = {}
        self.fineness = steps_per_turn(self.count(document.modelspace(), 0))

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

    def read(self, entities: Iterable[Any], inherited: Style) -> Flattened:
        strokes: list[Stroke] = []
        labels: list[tuple[np.ndarray, str]] = []
        for entity in entities:
            kind = entity.dxftype()
            try:
                if kind in ("TEXT", "ATTDEF"):
                    labels.append((np.array(entity.ocs().to_wcs(entity.dxf.insert).xyz), entity.dxf.text))
                elif kind == "MTEXT":
                    labels.append((np.array(entity.dxf.insert.xyz), entity.plain_text()))
                elif kind == "INSERT" and not entity.dxf.invisible:
                    self.insert(entity, self.style(entity, inherited), (strokes, labels))
                elif kind in CURVE_TYPES and not entity.dxf.invisible:
                    layer, colour, dashed = self.resolved(self.style(entity, inherited))
                    for points in flatten(entity, self.fineness):
                        self.spend(len(points))
                        strokes.append(Stroke(points, layer, colour or "#000000", bool(dashed), kind in FILL_TYPES))
            except InputError:
                raise
            except (ezdxf.DXFError, ValueError, ArithmeticError, LookupError, TypeError, AttributeError):
                self.broken.add(id(entity))
        return strokes, labels

    def insert(self, entity: Any, style: Style, into: Flattened) -> None:
        name = entity.dxf.name
        if (name, style) not in self.blocks:
            self.blocks[name, style] = self.read(self.document.blocks[name], style)
        strokes, labels = self.blocks[name, style]
        for each in entity.multi_insert() if entity.mcount > 1 else [entity]:
            self.spend(sum(len(stroke.points) for stroke in strokes))
            matrix = np.array(list(each.matrix44().rows()))
            check_finite(matrix)
            linear, shift = matrix[:3, :3], matrix[3, :3]
            into[0].extend(Stroke(stroke.points @ linear + shift, *stroke[1:]) for stroke in strokes)
            into[1].extend((place @ linear + shift, text) for place, text in labels)

    def spend(self, points: int) -> None:
        self.points += points
        check_point_count(self.points)

    def style(self, entity: Any, inherited: Style) -> Style:
        dxf = entity.dxf
        layer = inherited[0] if dxf.layer == "0" else dxf.layer
        colour = inherited[1] if dxf.color == _BY_BLOCK else _colour(dxf.color, dxf.get("true_color"))
        linetype = dxf.linetype.upper()
        dashed = inherited[2] if linetype == "BYBLOCK" else None if linetype == "BYLAYER" else self.is_dashed(linetype)
        return layer, colour, dashed

    def resolved(self, style: Style) -> Style:
        if style not in self.styles:
            name, colour, dashed = style
            if name in self.document.layers:
                layer = self.document.layers.get(name).dxf
                name, colour = layer.name, colour or _colour(abs(layer.color), layer.get("true_color"))
                dashed = self.is_dashed(layer.linetype) if dashed is None else dashed
            self.styles[style] = ezdxf.decode_dxf_unicode(name), colour, dashed
        return self.styles[style]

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
