"""DXF files to drawings."""

import io
import logging
import re

import ezdxf
import numpy as np
import shapely
from ezdxf import recover
from ezdxf.document import Drawing as Document
from ezdxf.filemanagement import dxf_stream_info
from ezdxf.lldxf.tagger import binary_tags_loader

from recognition.errors import InputError
from recognition.reading.drawings.dxf_entities import EntityReader, Item, decoded
from recognition.reading.drawings.dxf_planes import lay_flat
from recognition.reading.drawings.loops import untwisted
from recognition.reading.drawings.strokes import (
    MAX_ENTITIES,
    Dimension,
    Drawing,
    Fill,
    Label,
    Lettering,
    Stroke,
    check_entity_count,
)
from recognition.reading.options import MM_PER_UNIT

# ezdxf logs every oddity that it passes over.
logging.getLogger("ezdxf").setLevel(logging.CRITICAL)

_UNITS = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m", 9: "mil", 13: "um", 14: "dm"}  # by $INSUNITS
_FEET_AND_INCHES = (3, 4)  # values of $LUNITS
# Group code 0 and a type, in text or in binary.
_ENTITY_START = re.compile(rb"(?:0\r?\n|\0\0)(?:LINE|ARC|CIRCLE|ELLIPSE|SPLINE|LWPOLYLINE|POLYLINE|INSERT)[\r\n\0]")


def read_dxf(data: bytes) -> Drawing:
    if data.startswith(b"AC10"):
        raise InputError("this is a DWG file; export it as DXF")
    if len(data) > 8 * MAX_ENTITIES:
        check_entity_count(sum(1 for _ in zip(range(MAX_ENTITIES + 1), _ENTITY_START.finditer(data), strict=False)))
    document, repaired = _load(data)
    reader = EntityReader(document)
    with np.errstate(all="ignore"):  # what is not finite is caught afterwards
        items, planes = lay_flat(reader.read_all(), reader.extrusions)
    drawing = Drawing(y_up=True, hidden_layers=frozenset(decoded(name) for name in reader.hidden.values()))
    if b"$INSUNITS" in data:  # ezdxf gives a file without a header a default one, which says metres
        drawing.mm_per_unit, drawing.rival_unit = _units(document)
    if repaired:
        drawing.warnings.append("the file was damaged and has been repaired; check the outline")
    if planes > 1:
        drawing.warnings.append(f"its lines lie in {planes} planes, which were laid side by side; check the outlines")
    drawing.warnings += reader.warnings()
    for item in items:
        _add(item, drawing)
    return drawing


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
            document, auditor = recover.read(io.BytesIO(data), errors="ignore")
        except Exception as error:
            cause = re.sub(r"\(#\w+\)", "", str(error)).strip(" .")[:120] or "it ends too soon"
            raise InputError(f"the DXF cannot be read ({cause}); export it again from a CAD program") from error
        # Nesting programs write table entries without a name, which costs no geometry.
        return document, auditor.has_errors or auditor.has_fixes or not isinstance(fault, ezdxf.DXFTypeError)


def _units(document: Document) -> tuple[float | None, str]:
    """Millimetres per unit, and the unit that the rest of the header points to, if that is another."""
    header = document.header
    unit = _UNITS.get(header.get("$INSUNITS", 0), "")
    imperial = header.get("$MEASUREMENT") == 0 or header.get("$LUNITS") in _FEET_AND_INCHES
    metric = header.get("$MEASUREMENT") == 1 and not imperial
    return MM_PER_UNIT.get(unit), "mm" if unit in ("in", "ft") and metric else "in" if unit == "mm" and imperial else ""


def _add(item: Item, drawing: Drawing) -> None:
    if item.kind == "stroke":
        drawing.strokes += [Stroke(run, *item.facts) for run in item.runs]
    elif item.kind == "fill":
        layer, colour, levels = item.facts
        if not (area := _hatched(item.runs, levels)).is_empty:
            drawing.fills.append(Fill(area, layer, colour))
    elif item.kind == "label":
        (start, along, anchor, forward, up), (text, setting) = item.runs[0], item.facts
        height, lettering = (
            complex(*(along - start)),
            setting and Lettering(anchor, forward - anchor, up - anchor, *setting),
        )
        drawing.labels.append(Label(start[0], start[1], text, abs(height), float(np.angle(height)), 0, lettering))
    else:
        start, end, along = item.runs[0]
        drawing.dimensions.append(Dimension(tuple(start), tuple(end), float(np.hypot(*(along - start))), *item.facts))


def _hatched(rings: list[np.ndarray], levels: int) -> shapely.Geometry:
    """A hatch fills every other level of its nested boundaries, down to so many levels."""
    areas = np.array([area for ring in rings if len(ring) > 2 for area in untwisted(shapely.Polygon(ring))], object)
    depths = np.bincount(shapely.STRtree(areas).query(areas, "contains_properly")[1], minlength=len(areas))
    filled = shapely.Polygon()
    for depth in range(min(levels, depths.max(initial=-1) + 1)):
        level = shapely.union_all(areas[depths == depth])
        filled = filled.difference(level) if depth % 2 else filled.union(level)
    return filled
