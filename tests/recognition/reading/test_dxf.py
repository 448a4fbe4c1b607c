import io
from math import pi

import pytest
from pytest import approx

from recognition.errors import InputError
from recognition.reading.models import examine
from recognition.reading.sizes import in_unit, size_of, size_warning
from tests.samples import read_outlines

PLATE = approx(5800 - 25 * pi, rel=1e-4)


def read(data):
    return read_outlines(io.BytesIO(data), "part.dxf")


@pytest.mark.parametrize("form", ["asc", "bin"])
@pytest.mark.parametrize("version", ["R12", "R2000", "R2018"])
def test_every_version_keeps_the_drawings_coordinates(new_sheet, version, form):
    sheet = new_sheet(version)
    sheet.plate(500, -30)
    [outline] = read(sheet.data(form))
    assert (outline.polygon.bounds, outline.polygon.area, outline.y_up) == (approx((500, -30, 600, 30)), PLATE, True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data + b"\n\n\x1a",
        lambda data: data[: data.index(b"OBJECTS") + 200],
    ],
    ids=["windows", "bom", "trailing", "cut-short"],
)
def test_files_as_people_save_them(sheet, spoil):
    sheet.plate()
    assert read(spoil(sheet.data()))[0].polygon.area == PLATE


def test_a_file_that_ends_among_its_entities_is_refused(sheet):
    sheet.plate()
    data = sheet.data()
    with pytest.raises(InputError, match=r"part.dxf: .*cut short"):
        read(data[: data.rindex(b"CIRCLE\n")])


def test_bulges_ellipses_and_splines(sheet):
    sheet.add_lwpolyline([(0, 0, 0), (100, 0, 1), (100, 60, 0), (0, 60, -0.2)], format="xyb", close=True)
    sheet.add_ellipse((50, 30), (10, 0), ratio=0.5)
    quarter = [(80, 20), (90, 20), (90, 30)]
    sheet.add_rational_spline(quarter, [1, 0.5**0.5, 1], degree=2)
    sheet.lines((90, 30), (80, 30), (80, 20))
    part = sheet.part()
    assert part.bounds == approx((0, 0, 130, 60), abs=0.01)
    assert sorted(type(part)(hole).area for hole in part.interiors) == approx([25 * pi, 50 * pi], rel=2e-3)


def test_a_spline_through_fit_points_passes_through_them(sheet):
    sheet.add_spline([(0, 0), (30, 25), (70, 20), (100, 0)])
    sheet.add_line((0, 0), (100, 0))
    assert sheet.part().exterior.distance(type(sheet.part().centroid)(30, 25)) < 0.02


def test_a_flipped_extrusion_mirrors_an_arc(sheet):
    sheet.lines((50, 0), (0, 0), (0, 40), (50, 40))
    sheet.add_arc((-50, 20), 20, 90, 270, dxfattribs={"extrusion": (0, 0, -1)})
    assert sheet.part().bounds == approx((0, 0, 70, 40), abs=0.01)


def test_a_face_that_stands_upright_is_laid_flat(sheet):
    sheet.lines((0, 7, 0), (80, 7, 0), (0, 7, 30), (0, 7, 0))
    assert sheet.part().area == approx(1200)


def test_nested_blocks_and_arrays(sheet):
    sheet.document.blocks.new("HOLE", base_point=(1, 1)).add_circle((1, 1), 1)
    row = sheet.document.blocks.new("ROW")
    row.add_blockref("HOLE", (0, 0), dxfattribs={"xscale": 2, "yscale": 2}).grid((2, 3), (10, 10))
    sheet.add_blockref("ROW", (50, 10), dxfattribs={"rotation": 90, "xscale": -1}).translate(0, 30, 0)
    sheet.box(0, 0, 100, 60)
    centres = sorted((round(hole.centroid.x), round(hole.centroid.y)) for hole in sheet.part().interiors)
    assert centres == [(x, y) for x in (40, 50) for y in (20, 30, 40)]


def test_a_block_takes_the_layer_that_it_is_inserted_on(sheet):
    sheet.plate()
    sheet.document.blocks.new("LOGO").add_circle((0, 0), 8)
    sheet.add_blockref("LOGO", (60, 30), dxfattribs={"layer": "Engrave"})
    assert sheet.part().area == PLATE


def test_a_hatch_counts_only_when_there_is_nothing_else(sheet):
    sheet.add_hatch().paths.add_polyline_path([(40, 10), (60, 10), (60, 30)])
    assert sheet.part().area == approx(200)
    sheet.plate()
    assert sheet.part().area == PLATE


def test_units_are_kept_doubted_and_overruled(new_sheet):
    inches, unstated = new_sheet(units=1), new_sheet("R12")
    inches.plate()
    unstated.plate()
    outline = inches.read().parts[0].outline
    assert (size_of(outline), outline.mm_per_unit) == (approx((100, 60)), 25.4)
    assert "2.5 m long" in size_warning(outline)
    assert not size_warning(in_unit(outline, "mm"))
    assert unstated.read().parts[0].outline.mm_per_unit is None
    assert "no unit" in unstated.read().warnings[0]
    assert unstated.read(unit="cm").parts[0].outline.mm_per_unit == 10


def test_a_block_that_contains_itself_is_refused(sheet):
    sheet.document.blocks.new("A").add_blockref("A", (1, 0))
    sheet.add_blockref("A", (0, 0))
    with pytest.raises(InputError, match="contain themselves"):
        sheet.read()


def test_blocks_that_multiply_are_refused_unexpanded(sheet):
    sheet.document.blocks.new("B0").add_circle((0, 0), 1)
    for level in range(1, 12):
        sheet.document.blocks.new(f"B{level}").add_blockref(f"B{level - 1}", (0, 0)).grid((5, 5), (1, 1))
    sheet.add_blockref("B11", (0, 0))
    with pytest.raises(InputError, match="over 250,000 entities"):
        sheet.read()


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"AC1032\0\0", "DWG"), (b"hello\nworld\n", "cannot be read")]
)
def test_what_is_not_a_dxf_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=f"^part.dxf: .*{cause}"):
        examine(io.BytesIO(data), "part.dxf")
