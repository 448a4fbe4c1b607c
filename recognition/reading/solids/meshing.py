"""A STEP file's bodies as triangles, by Open CASCADE. Only the process that `isolation` starts imports this."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepTools import BRepTools
from OCP.collections import DataMap_TCollection_AsciiString_TCollection_AsciiString, Sequence_TDF_Label
from OCP.Geom import Geom_BSplineSurface
from OCP.gp import gp_Trsf, gp_Vec
from OCP.IFSelect import IFSelect_ReturnStatus
from OCP.IMeshTools import IMeshTools_MeshAlgoType, IMeshTools_Parameters
from OCP.STEPCAFControl import STEPCAFControl_Reader
from OCP.STEPConstruct import STEPConstruct_ExternRefs
from OCP.StlAPI import StlAPI_Writer
from OCP.TCollection import TCollection_AsciiString, TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDF import TDF_Label
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_FACE, TopAbs_SHAPE, TopAbs_SHELL, TopAbs_SOLID, TopAbs_VERTEX
from OCP.TopExp import TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS
from OCP.XCAFDoc import XCAFDoc_DocumentTool, XCAFDoc_ShapeTool

from recognition.errors import InputError
from recognition.reading.solids.limits import CHORD_ERROR, DAMAGED, MAX_PIECES, check_count
from recognition.reading.solids.plates import may_be_flat

_FINE, _COARSE = (CHORD_ERROR, 0.3), (0.3, 0.6)  # mm and radians
_MANY_HOLES = 40
_STL_HEADER = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
# What CAD programs call a product that nobody named.
_NO_NAME = re.compile(r"(=>)?\[[\d:]+\]|Open CASCADE.*|COMPOUND|SOLID|SHELL|ASSEMBLY|\(Unsaved\)|Unnamed|None|", re.I)
# These repairs take most of the time of reading, and the mesh does as well without them.
_SKIPPED_REPAIRS = ("FixSelfIntersectionMode", "FixIntersectingWiresMode")


class Body(NamedTuple):
    product: str  # the name of the component that it belongs to, if it has one
    count: int  # type: ignore[assignment]  # how often the assembly uses that component
    triangles: np.ndarray  # (n, 3, 3) in mm, anticlockwise from outside
    is_whole: bool  # it is closed, and each face has triangles


def read_bodies(data: bytes) -> tuple[list[Body], int]:
    """The bodies, and the number of faults that were met in the file."""
    reader = _parsed(data)
    document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
    reader.Transfer(document)
    roots = Sequence_TDF_Label()
    XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).GetFreeShapes(roots)
    bodies = []
    for label, name, count in _components(list(roots)):
        shape = XCAFDoc_ShapeTool.GetShape_s(label)
        for body in (*_within(shape, TopAbs_SOLID), *_within(shape, TopAbs_SHELL, TopAbs_SOLID)):
            # A thread takes a minute to mesh finely, and is then refused all the same.
            triangles, is_meshed = _triangles(body, *_COARSE) if _is_freeform(body) else (None, False)
            if triangles is None or not is_meshed or may_be_flat(triangles):
                triangles, is_meshed = _fine_triangles(body)
            is_closed = body.ShapeType() == TopAbs_SOLID or BRep_Tool.IsClosed_s(body)
            bodies.append(Body(name, count, triangles, is_meshed and is_closed))
    check_count(sum(body.count for body in bodies), MAX_PIECES, "pieces")
    return bodies, _faults(reader)


def _parsed(data: bytes) -> Any:
    reader = STEPCAFControl_Reader()
    for mode in (reader.SetColorMode, reader.SetLayerMode, reader.SetPropsMode, reader.SetGDTMode, reader.SetViewMode):
        mode(False)
    if reader.ReadStream("model", io.BytesIO(data)) != IFSelect_ReturnStatus.IFSelect_RetDone:
        raise InputError(DAMAGED)
    # The transfer would open whatever paths the file names.
    references = STEPConstruct_ExternRefs(reader.Reader().WS())
    references.LoadExternRefs()
    if references.NbExternRefs():
        raise InputError("this assembly keeps its parts in other files; add those, or export it as one STEP file")
    repairs = DataMap_TCollection_AsciiString_TCollection_AsciiString()
    for name in _SKIPPED_REPAIRS:
        repairs.Bind(TCollection_AsciiString(f"FixShape.{name}"), TCollection_AsciiString("0"))
    reader.SetShapeFixParameters(repairs)
    return reader


def _faults(reader: Any) -> int:
    """Of the geometry that was asked for. A fault in an author's address does not count."""
    checks = reader.Reader().WS().TransferReader().TransientProcess().CheckList(True)
    return int(not checks.IsEmpty(True))


def _components(roots: list[Any]) -> Iterator[tuple[Any, str, int]]:
    """Each component that has geometry of its own, once, with its name and the number of its uses."""
    uses: Counter[int] = Counter()
    leaves: dict[int, tuple[Any, str]] = {}
    waiting, seen = [(root, "") for root in reversed(roots)], 0
    while waiting:
        label, inherited = waiting.pop()
        check_count(seen := seen + 1, 2 * MAX_PIECES, "components")
        if not XCAFDoc_ShapeTool.IsAssembly_s(label):
            uses[label.Tag()] += 1
            leaves.setdefault(label.Tag(), (label, _name(label) or inherited))
            continue
        XCAFDoc_ShapeTool.GetComponents_s(label, members := Sequence_TDF_Label())
        for member in reversed(list(members)):
            XCAFDoc_ShapeTool.GetReferredShape_s(member, component := TDF_Label())
            waiting.append((component, _name(label) or inherited))
    return ((label, name, uses[tag]) for tag, (label, name) in leaves.items())


def _name(label: Any) -> str:
    attribute = TDataStd_Name()
    if not (label.IsAttribute(attribute.ID()) and label.FindAttribute(attribute.ID(), attribute)):
        return ""
    name = " ".join("".join(filter(str.isprintable, attribute.Get().ToExtString())).split())
    return "" if _NO_NAME.fullmatch(name) else name


def _within(shape: Any, kind: Any, outside: Any = TopAbs_SHAPE) -> Iterator[Any]:
    explorer = TopExp_Explorer(shape, kind, outside)
    while explorer.More():
        yield explorer.Current()
        explorer.Next()


def _is_freeform(body: Any) -> bool:
    surfaces = (BRep_Tool.Surface_s(TopoDS.Face(face), TopLoc_Location()) for face in _within(body, TopAbs_FACE))
    return any(isinstance(surface, Geom_BSplineSurface) for surface in surfaces)


def _fine_triangles(body: Any) -> tuple[np.ndarray, bool]:
    """The usual mesher's time grows with the square of a face's holes. The quick one sometimes leaves gaps."""
    if any(face.NbChildren() > _MANY_HOLES for face in _within(body, TopAbs_FACE)):
        triangles, is_meshed = _triangles(body, *_FINE, quickly=True)
        if is_meshed and _is_watertight(triangles):
            return triangles, True
        BRepTools.Clean_s(body)
    return _triangles(body, *_FINE)


def _is_watertight(triangles: np.ndarray) -> bool:
    """Whether each edge is run along once in each direction."""
    starts = (triangles @ (1, np.pi, np.e)).round(4)  # one number for each corner
    ends = np.roll(starts, 1, axis=1)
    return np.array_equal(np.sort(starts + 1j * ends, None), np.sort(ends + 1j * starts, None))


def _triangles(body: Any, chord_error: float, angle: float, quickly: bool = False) -> tuple[np.ndarray, bool]:
    """Also whether every face has some. STL is the one way to get them in bulk."""
    fineness = IMeshTools_Parameters()
    fineness.Deflection, fineness.Angle = chord_error, angle
    fineness.DeflectionInterior, fineness.AngleInterior, fineness.ControlSurfaceDeflection = 10 * chord_error, 1, False
    if quickly:
        fineness.MeshAlgo = IMeshTools_MeshAlgoType.IMeshTools_MeshAlgoType_Delabella
    BRepMesh_IncrementalMesh(body, fineness)
    faces = [TopoDS.Face(face) for face in _within(body, TopAbs_FACE)]
    is_meshed = all(BRep_Tool.Triangulation_s(face, TopLoc_Location()) is not None for face in faces)
    # STL has single precision, which is too little for a body that lies far from the origin.
    corner = next(_within(body, TopAbs_VERTEX), None)
    origin = BRep_Tool.Pnt_s(TopoDS.Vertex(corner)).Coord() if corner else (0.0, 0.0, 0.0)
    (shift := gp_Trsf()).SetTranslation(-gp_Vec(*origin))
    writer, stream = StlAPI_Writer(), io.BytesIO()
    writer.ASCIIMode = False
    writer.Write(body.Moved(TopLoc_Location(shift)), stream)
    corners = np.frombuffer(stream.getvalue()[_STL_HEADER:], _STL_TRIANGLE)["corners"]
    return corners.astype(float) + origin, is_meshed and len(corners) > 0
