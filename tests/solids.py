"""STEP files of known solids, made with Open CASCADE's modeller."""

import io

from OCP.BRep import BRep_Builder
from OCP.BRepAlgoAPI import BRepAlgoAPI_Cut, BRepAlgoAPI_Fuse
from OCP.BRepBuilderAPI import BRepBuilderAPI_Transform
from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox, BRepPrimAPI_MakeCone, BRepPrimAPI_MakeCylinder
from OCP.gp import gp_Ax1, gp_Ax2, gp_Dir, gp_Pnt, gp_Trsf, gp_Vec
from OCP.Interface import Interface_Static
from OCP.Message import Message
from OCP.STEPCAFControl import STEPCAFControl_Writer
from OCP.TCollection import TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDocStd import TDocStd_Document
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Compound
from OCP.XCAFDoc import XCAFDoc_DocumentTool

Message.DefaultMessenger_s().ChangePrinters().Clear()


def box(length, width, height, corner=(0, 0, 0)):
    return BRepPrimAPI_MakeBox(gp_Pnt(*corner), length, width, height).Shape()


def rod(diameter, length, start=(0, 0, 0), along=(0, 0, 1)):
    return BRepPrimAPI_MakeCylinder(gp_Ax2(gp_Pnt(*start), gp_Dir(*along)), diameter / 2, length).Shape()


def cone(lower, upper, height, start):
    return BRepPrimAPI_MakeCone(gp_Ax2(gp_Pnt(*start), gp_Dir(0, 0, 1)), lower / 2, upper / 2, height).Shape()


def cut(shape, *tools):
    for tool in tools:
        shape = BRepAlgoAPI_Cut(shape, tool).Shape()
    return shape


def fused(one, other):
    return BRepAlgoAPI_Fuse(one, other).Shape()


def motion(axis=(0, 0, 1), radians=0, shift=(0, 0, 0)):
    result = gp_Trsf()
    result.SetRotation(gp_Ax1(gp_Pnt(), gp_Dir(*axis)), radians)
    result.SetTranslationPart(gp_Vec(*shift))
    return result


def moved(shape, *how):
    return BRepBuilderAPI_Transform(shape, motion(*how), True).Shape()


def plate(thickness=3):
    """80 x 50, with a notch and holes of 6, 6 and 20 mm."""
    holes = [rod(diameter, 99, (x, y, -1)) for diameter, x, y in ((6, 10, 10), (6, 70, 10), (20, 40, 28))]
    return cut(box(80, 50, thickness), box(10, 8, 99, (70, 42, -1)), *holes)


def perforated(holes):
    """A plate with that many holes, in rows of ten."""
    tools = TopoDS_Compound()
    (builder := BRep_Builder()).MakeCompound(tools)
    for number in range(holes):
        builder.Add(tools, rod(6, 9, (10 + number // 10 * 12, 10 + number % 10 * 12, -1)))
    return cut(box(20 + holes * 1.2, 130, 3), tools)


def step_file(shape=None, unit="MM", **components):
    """Of one shape, or of an assembly whose components are each a shape and a count."""
    document = TDocStd_Document(TCollection_ExtendedString("XCAF"))
    XCAFDoc_DocumentTool.SetLengthUnit_s(document, 0.001)
    tool = XCAFDoc_DocumentTool.ShapeTool_s(document.Main())
    root = tool.AddShape(shape, False) if shape else tool.NewShape()
    for name, (component, count) in components.items():
        label = tool.AddShape(component, False)
        TDataStd_Name.Set_s(label, TCollection_ExtendedString(name, True))
        for number in range(count):
            tool.AddComponent(root, label, TopLoc_Location(motion((1, 2, 3), number, (100 * number, 0, 0))))
    tool.UpdateAssemblies()
    writer, stream = STEPCAFControl_Writer(), io.BytesIO()
    Interface_Static.SetCVal_s("write.step.unit", unit)
    writer.Transfer(document)
    writer.WriteStream(stream)
    return stream.getvalue()
