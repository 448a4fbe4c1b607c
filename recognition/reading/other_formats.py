"""CAD and machine formats that are not read. They are named, with what to export in their place."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from recognition.reading.solids.limits import STEP_SUFFIXES

_HEAD_BYTES = 2048

_DXF = "export it as DXF"
_SOLID = "export the part as STEP, or its flat pattern as DXF"
_SHEET = "export it as DXF or PDF"
_MESH = "it states no exact curves, so export the part from its CAD program as STEP or DXF"
_ARTWORK = "save it as SVG or PDF"
_PROGRAM = "use the drawing that it was made from, as DXF or SVG"
_BOARD = "export the board's outline as DXF, or the board as STEP"


class Format(NamedTuple):
    name: str
    remedy: str
    suffixes: str
    signature: bytes = b""  # a pattern for the start of the file

    @property
    def refusal(self) -> str:
        return f"this is {self.name}, which webrec does not read; {self.remedy}"


_FORMATS = (
    Format("a DWG drawing", _DXF, "dwg dwt", rb"AC(10\d\d|[12]\.\d)"),
    Format("a DWF drawing", _SHEET, "dwf dwfx", rb"\(DWF V"),
    Format("a MicroStation drawing", _DXF, "dgn"),
    Format("an IGES model", _SOLID, "igs iges", rb"[^\n]{72}S[ 0]{6}1\r?\n"),
    Format("compressed STEP", "unpack it, or export plain STEP", "stpz"),
    Format("STEP in XML", "export plain STEP", "stpx stpxz"),
    Format("an IFC building model", _SOLID, "ifc ifczip", rb"(?s)ISO-10303-21;.*FILE_SCHEMA\s*\(\s*\(\s*'IFC"),
    Format("an STL mesh", _MESH, "stl", rb"\s*solid\b[^\n]*\s+facet\s+normal"),
    Format("a 3MF mesh", _MESH, "3mf", rb"(?s)PK\x03\x04.*3D/3dmodel\.model"),
    Format("a mesh", _MESH, "obj ply amf glb gltf fbx dae 3ds wrl", rb"ply\r?\nformat |glTF|Kaydara FBX|#VRML"),
    Format("a Blender file", _MESH, "blend", rb"BLENDER[_-]"),
    Format("a SolidWorks model", _SOLID, "sldprt sldasm"),
    Format("a SolidWorks drawing", _SHEET, "slddrw"),
    Format("an eDrawings file", _SOLID, "eprt easm edrw"),
    Format("an Inventor model", _SOLID, "ipt iam"),
    Format("an Inventor drawing", _SHEET, "idw"),
    Format("a Fusion design", _SOLID, "f3d f3z", rb"(?s)PK\x03\x04.*FusionAssetName"),
    Format("a FreeCAD document", _SOLID, "fcstd", rb"(?s)PK\x03\x04.{26}Document\.xml"),
    Format("a Parasolid model", _SOLID, "x_t x_b xmt_txt xmt_bin", rb"(?s)\*\*ABCDEFGHIJ.*\*\*PARASOLID"),
    Format("an ACIS model", _SOLID, "sat sab", rb"(ACIS|ASM) BinaryFile|\d+ \d+ \d+ \d+ *\r?\n[^\n]* (ACIS|ASM) "),
    Format("a CATIA model", _SOLID, "catpart catproduct 3dxml", rb"V5_CFV2"),
    Format("a CATIA drawing", _SHEET, "catdrawing"),
    Format("a Creo or NX model", _SOLID, "prt", rb"#UGC:|SPLMSSTR"),
    Format("a Creo or Solid Edge assembly", _SOLID, "asm"),
    Format("a Solid Edge model", _SOLID, "par psm"),
    Format("a CAD drawing", _SHEET, "dft drw"),
    Format("a JT model", _SOLID, "jt", rb"Version \d+\.\d+ JT"),
    Format("a Rhino model", _SOLID, "3dm", rb"3D Geometry File Format"),
    Format("a SketchUp model", _DXF, "skp", rb"\xff\xfe\xff\x0eS\0k\0e\0t\0c\0h\0U\0p"),
    Format("an Open CASCADE model", _SOLID, "brep", rb"\s*(DBRep_DrawableShape|CASCADE Topology)"),
    Format("an OpenSCAD script", _DXF, "scad"),
    Format("a SolveSpace model", _SOLID, "slvs", rb"\xb1\xb2\xb3SolveSpace"),
    Format("an Illustrator file", _ARTWORK, "ai"),
    Format("PostScript or EPS", _ARTWORK, "eps ps", rb"%!PS|\xc5\xd0\xd3\xc6"),
    Format("a CorelDRAW file", _ARTWORK, "cdr cmx", rb"(?s)RIFF....(CDR|cdr|CMX)|PK\x03\x04.*vnd\.corel\.draw"),
    Format("an Affinity file", _ARTWORK, "afdesign"),
    Format("a Windows metafile", _ARTWORK, "wmf emf"),
    Format("a LightBurn project", "export it as SVG or DXF", "lbrn lbrn2", rb"(?s)[^\0]{0,200}<LightBurnProject"),
    Format("a laser or plotter project", "export it as SVG or DXF", "rld xcs ezd studio3"),
    Format("a Vectric project", "export its vectors as DXF", "crv crv3d"),
    Format("a TRUMPF GEO file", _DXF, "geo", rb"#~1\s"),
    Format("a DSTV file", _DXF, "nc1", rb"ST *\r?\n(\*\*|  )"),
    Format("an HPGL plot", _DXF, "plt hpgl hpg hgl", rb"\s*(\x1b[^;]*;?\s*)*(IN|DF|BP);"),
    Format("a Gerber file", _BOARD, "gbr gko gm1 gtl gbl", rb"(?s)[^\0]*%FS[LT][AI]X\d\dY\d\d\*%"),
    Format("a circuit board's layout", _BOARD, "kicad_pcb brd pcbdoc"),
    Format("a machine program", _PROGRAM, "rd lcc"),
    Format(
        "G-code",
        _PROGRAM,
        "gcode gco gc nc ngc cnc tap mpf eia",
        rb"(?:[^\0\n]*\n)*?(?:N\d+ *)?G(?:9[01]|2[01]|0?[01])\b[^\0]*\n(?:N\d+ *)?G0?[0-3] *[XYF][-\d.]",
    ),
)
_BY_SUFFIX = {f".{suffix}": each for each in _FORMATS for suffix in each.suffixes.split()}
_STL_HEADER, _STL_TRIANGLE = 84, 50


def format_by_name(path: str) -> Format | None:
    file = PurePosixPath(path.lower())
    # Creo numbers each version, as in bracket.prt.3.
    return _BY_SUFFIX.get(PurePosixPath(file.stem).suffix if file.suffix[1:].isdigit() else file.suffix)


def passed_over(paths: Sequence[str]) -> dict[str, str]:
    """Of a folder's model files, those that are not worth an error or a second part, each with the reason.

    Customers send one part as DXF, STEP and PDF, beside their CAD program's own files. A lone DWG is a missing part.
    """

    def rank(path: str) -> int:
        suffix = PurePosixPath(path).suffix.lower()
        return 3 if format_by_name(path) else 2 if suffix == ".pdf" else int(suffix in STEP_SUFFIXES)

    def part_of(path: str) -> str:
        return str(PurePosixPath(path).with_suffix("")).casefold()

    best = {part_of(path): path for path in sorted(paths, key=rank, reverse=True)}
    any_readable, reasons = any(rank(path) < 3 for path in paths), {}
    for path in paths:
        other, namesake = format_by_name(path), best[part_of(path)]
        if other and any_readable and (other is not _BY_SUFFIX[".dwg"] or rank(namesake) < 3):
            reasons[path] = other.refusal
        elif rank(namesake) < rank(path):
            reasons[path] = f"it was passed over, since {PurePosixPath(namesake).name} gives this part"
    return reasons


def format_by_content(data: bytes) -> Format | None:
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    if count and len(data) == _STL_HEADER + _STL_TRIANGLE * count:
        return _BY_SUFFIX[".stl"]
    return next((each for each in _FORMATS if each.signature and re.match(each.signature, data[:_HEAD_BYTES])), None)
