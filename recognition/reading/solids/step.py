"""A STEP file to its parts."""

import importlib.util
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from shapely.affinity import translate

from recognition.errors import InputError
from recognition.geometry.outlines import Outline
from recognition.reading.contents import Contents, Line, Shape
from recognition.reading.drawings.congruence import group_identical
from recognition.reading.options import ImportOptions
from recognition.reading.solids import limits
from recognition.reading.solids.isolation import HELPER
from recognition.reading.solids.plates import Form, Solid

_NO_LIBRARY = "reading STEP needs the extra `cad`; run pip install '.[cad]' in webrec's folder, or export a DXF"
_NO_SOLID = "it holds no solid, only curves or points; export the part as a solid, or its outline as DXF"
_CAUSES: dict[Form, tuple[str, str]] = {
    "bent": ("bent, or a profile", "export its flat pattern as DXF or STEP"),
    "turned": ("turned, not cut from a plate", "add a photo or drawing of it as it lies on the table"),
    "not flat": ("not flat", "add a photo or drawing of it as it lies on the table"),
    "not a closed solid": ("a surface, or a damaged solid", "export it as a solid, or its outline as DXF"),
}
_MOST_NAMED = 8  # in one warning


def read_step(data: bytes, options: ImportOptions) -> Contents:
    _check(data)
    solids, faults = HELPER.read_solids(data)
    if not solids:
        raise InputError(limits.DAMAGED if faults or b"ADVANCED_FACE" in data else _NO_SOLID)
    solids = _laid_out(sorted(_merged(solids), key=lambda solid: (solid.form != "flat", -solid.silhouette.area)))
    drawn = [solid for solid in solids if not solid.silhouette.is_empty]
    shapes = list(_shapes(drawn, options))
    taken = [solid for solid, shape in zip(drawn, shapes, strict=True) if not shape.dropped]
    refused = [solid for solid in solids if solid.form != "flat" and solid not in taken]
    problem, warnings = "", [*_feature_warnings(taken, len(solids)), *_refusals(refused, len(solids))]
    if not any(solid.form == "flat" for solid in solids) and not taken:
        problem, warnings = ". ".join(warnings), []
    elif not taken:
        problem = "every shape is dropped; keep one"
    if faults and taken:
        warnings.append("some of the file's geometry is damaged; check that no part or hole is missing")
    return Contents(
        "step",
        tuple(shapely.total_bounds([solid.silhouette for solid in drawn] or shapely.Point(0, 0)).tolist()),
        tuple(shapes),
        problem,
        tuple(warnings),
        y_up=True,
        unit="mm",
        lines=tuple(line for solid in drawn for line in _lines(solid)),
    )


def _check(data: bytes) -> None:
    """All that can be refused without the library, which takes a second to load."""
    if b"ISO-10303-21" not in data[:1000]:
        raise InputError("this is not a STEP file; export the part again as STEP (AP203, AP214 or AP242)")
    if b"END-ISO-10303-21" not in data:
        raise InputError(limits.DAMAGED)
    limits.check_count(len(data) // 1_000_000, limits.MAX_STEP_BYTES // 1_000_000, "MB")
    limits.check_count(data.count(b"ADVANCED_FACE") + data.count(b"FACE_SURFACE"), limits.MAX_FACES, "faces")
    limits.check_count(data.count(b"CLOSED_SHELL"), limits.MAX_BODIES, "different solids")
    limits.check_count(data.count(b"NEXT_ASSEMBLY_USAGE_OCCURRENCE"), limits.MAX_PIECES, "pieces")
    if importlib.util.find_spec("OCP") is None:
        raise InputError(_NO_LIBRARY)


def _merged(solids: list[Solid]) -> Iterator[Solid]:
    """Bodies that agree in name, thickness and outline are copies of one part."""
    kinds = defaultdict(list)
    for solid in solids:
        if solid.silhouette.is_empty:
            yield solid
        else:
            features = tuple((name, f"{area.area:.2g}") for name, area in solid.features)
            kinds[solid.product, solid.form, round(solid.thickness, 2), features].append(solid)
    for alike in kinds.values():
        for group in group_identical([solid.silhouette for solid in alike]) if len(alike) > 1 else [[0]]:
            yield replace(alike[group[0]], count=sum(alike[number].count for number in group))


def _laid_out(solids: list[Solid]) -> list[Solid]:
    """Side by side in rows, since their own planes have nothing in common. A single solid keeps its coordinates."""
    if len(solids) == 1:
        return solids
    boxes = np.nan_to_num(shapely.bounds([solid.silhouette for solid in solids]))
    sizes = boxes[:, 2:] - boxes[:, :2]
    gap = 0.05 * sizes.max()
    row_length = 1.4 * math.sqrt((sizes + gap).prod(1).sum())
    placed, x, y, row_height = [], 0.0, 0.0, 0.0
    for solid, (left, _, _, high), (width, height) in zip(solids, boxes, sizes, strict=True):
        if x and x + width > row_length:
            x, y, row_height = 0.0, y - row_height - gap, 0.0
        features = tuple((name, translate(area, x - left, y - high)) for name, area in solid.features)
        placed.append(replace(solid, silhouette=translate(solid.silhouette, x - left, y - high), features=features))
        x, row_height = x + width + gap, max(row_height, height)
    return placed


def _shapes(solids: list[Solid], options: ImportOptions) -> Iterator[Shape]:
    seen: Counter[str] = Counter()
    is_assembly = len({solid.product for solid in solids}) > 1
    for solid in solids:
        piece, is_flat = solid.silhouette, solid.form == "flat"
        key = f"a{piece.area:.4g}-p{piece.length:.4g}-h{len(piece.interiors)}".replace("e+0", "e")
        seen[key] += 1
        key += f"-{seen[key]}" if seen[key] > 1 else ""
        outline = Outline.from_polygon(piece if options.holes else shapely.Polygon(piece.exterior), True, 1.0)
        reason = "" if is_flat or key in options.keep else solid.form
        yield Shape(
            key,
            outline,
            (outline,) * (solid.count - 1),
            "dropped by choice" if key in options.drop else reason,
            name=re.sub(r"[/\\]", "-", solid.product) if is_assembly else "",
            thickness=round(solid.thickness, 3) if is_flat else None,
        )


def _lines(solid: Solid) -> Iterator[Line]:
    for ring in shapely.get_rings(solid.silhouette):
        yield Line(shapely.get_coordinates(ring), "", "#000000", "cut")
    for _, area in solid.features:
        for ring in shapely.get_rings(shapely.get_parts(area)):
            yield Line(shapely.get_coordinates(ring), "", "#000000", "mark")


def _subject(solids: list[Solid], total: int) -> tuple[str, bool]:
    """What to call some of a file's solids, and whether that is a plural."""
    if total == 1:
        return "the part", False
    names = list(dict.fromkeys(solid.product for solid in solids if solid.product))
    listed = ", ".join(names[:_MOST_NAMED]) + (" and others" if len(names) > _MOST_NAMED else "")
    return f"{len(solids)} of its {total} solids{f' ({listed})' if listed else ''}", len(solids) > 1


def _feature_warnings(solids: list[Solid], total: int) -> Iterator[str]:
    for feature in dict.fromkeys(name for solid in solids for name, _ in solid.features):
        subject, several = _subject([solid for solid in solids if feature in dict(solid.features)], total)
        yield f"{subject} {'have' if several else 'has'} {feature}; the outline shows only what goes right through"


def _refusals(solids: list[Solid], total: int) -> Iterator[str]:
    for form in dict.fromkeys(solid.form for solid in solids):
        subject, several = _subject([solid for solid in solids if solid.form == form], total)
        cause, remedy = _CAUSES[form]
        yield f"{subject} {'are' if several else 'is'} {cause}{'' if total == 1 else ', and left out'}; {remedy}"
