import io

import ezdxf
import pytest
import shapely

from recognition.reading.models import examine
from recognition.reading.options import ImportOptions


class Sheet:
    """A DXF in millimetres to draw on. It has the methods of ezdxf's model space."""

    def __init__(self, version="R2010", units=4):
        self.document = ezdxf.new(version, setup=["linetypes"], units=units)
        self.readings = {}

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

    def ring(self, shape, **style):
        for ring in shapely.get_rings(shape):
            self.add_lwpolyline(ring.coords[:-1], close=True, dxfattribs=style)

    def text(self, text, x, y, rotation=0):
        self.add_text(text, height=3, rotation=rotation).set_placement((x, y))

    def frame(self, scale="1:1", x=0, times=1):
        """An A4 sheet with a title block."""
        for line in [
            [(5, 5), (292, 5), (292, 205), (5, 205), (5, 5)],
            [(172, 5), (172, 35), (292, 35)],
            [(172, 20), (292, 20)],
        ]:
            self.lines(*[(x + across * times, up * times) for across, up in line])
        self.text("BRACKET", x + 177 * times, 25 * times)
        self.text(f"SCALE {scale}", x + 177 * times, 10 * times)

    def found(self, **options):
        """Each part's length and width in millimetres, its holes and its count."""
        facts = [shape.to_json() for shape in self.read(**options).parts]
        return [(*(round(side, 1) for side in each["size_mm"]), each["holes"], each["count"]) for each in facts]

    def warning(self, **options):
        return "\n".join(self.read(**options).warnings)

    def data(self, form="asc"):
        stream = io.BytesIO() if form == "bin" else io.StringIO()
        self.document.write(stream, form)
        return stream.getvalue() if form == "bin" else self.document.encode(stream.getvalue())

    def read(self, **options):
        """The same as before, unless something was drawn since."""
        key = repr(options), len(self.document.entitydb)
        if key not in self.readings:
            self.readings[key] = examine(io.BytesIO(self.data()), "part.dxf", ImportOptions.from_json(options))
        return self.readings[key]

    def part(self, **options):
        [shape] = self.read(**options).parts
        return shape.outline.polygon


@pytest.fixture
def new_sheet():
    return Sheet


@pytest.fixture
def sheet():
    return Sheet()
