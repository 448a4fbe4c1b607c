import io

import ezdxf
import pytest

from recognition.reading.models import examine
from recognition.reading.options import ImportOptions


class Sheet:
    """A DXF in millimetres to draw on. It has the methods of ezdxf's model space."""

    def __init__(self, version="R2010", units=4):
        self.document = ezdxf.new(version, setup=["linetypes"], units=units)

    def __getattr__(self, name):
        return getattr(self.document.modelspace(), name)

    def box(self, x, y, width, height, **style):
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        self.add_polyline2d(corners, close=True, dxfattribs=style)

    def lines(self, *points, **style):
        for number in range(1, len(points)):
            self.add_line(points[number - 1], points[number], dxfattribs=style)

    def plate(self, x=0, y=0, **style):
        """100 by 60, with a corner cut off and a hole of radius 5."""
        corners = [(x, y), (x + 100, y), (x + 100, y + 40), (x + 80, y + 60), (x, y + 60)]
        self.add_polyline2d(corners, close=True, dxfattribs=style)
        self.add_circle((x + 20, y + 20), 5, dxfattribs=style)

    def data(self, form="asc"):
        stream = io.BytesIO() if form == "bin" else io.StringIO()
        self.document.write(stream, form)
        return stream.getvalue() if form == "bin" else self.document.encode(stream.getvalue())

    def read(self, **options):
        return examine(io.BytesIO(self.data()), "part.dxf", ImportOptions.from_json(options))

    def part(self, **options):
        [shape] = self.read(**options).parts
        return shape.outline.polygon


@pytest.fixture
def new_sheet():
    return Sheet


@pytest.fixture
def sheet():
    return Sheet()
