import io
from math import cos, pi, sin

import pytest
import shapely
from ezdxf.acis import api as acis
from ezdxf.math import Matrix44
from ezdxf.render import MeshBuilder
from ezdxf.xclip import XClip
from pytest import approx
from shapely import affinity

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


@pytest.mark.parametrize(("style", "areas"), [(0, [5800 - 1600, 100]), (1, [5800 - 1600]), (2, [5800])])
def test_a_hatch_is_material_by_its_style_even_beside_a_centre_line(sheet, style, areas):
    hatch = sheet.add_hatch()
    hatch.dxf.hatch_style = style
    hatch.paths.add_polyline_path([(0, 0), (100, 0), (100, 40), (80, 60), (0, 60)])
    for box in [(10, 10, 50, 50), (15, 15, 25, 25)]:
        hatch.paths.add_polyline_path(shapely.box(*box).exterior.coords)
    sheet.add_line((-10, 30), (110, 30))
    assert [shape.outline.polygon.area for shape in sheet.read().parts] == areas
    assert not sheet.read().warnings


@pytest.mark.parametrize("layer", ["0", "HATCH"])
def test_a_hatch_that_shades_the_part_changes_nothing(sheet, layer):
    sheet.plate()
    hatch = sheet.add_hatch(dxfattribs={"layer": layer})
    hatch.paths.add_polyline_path([(0, 0), (100, 0), (100, 40), (80, 60), (0, 60)])
    hatch.paths.add_edge_path().add_arc((20, 20), 5)
    assert (sheet.part().area, sheet.read().warnings) == (PLATE, ())


@pytest.mark.parametrize("layer", ["0", "HATCH"])
def test_a_hatched_disc_in_a_part_is_a_hole_with_a_warning(sheet, layer):
    sheet.plate()
    sheet.add_hatch(dxfattribs={"layer": layer}).paths.add_edge_path().add_arc((60, 20), 4)
    assert len(sheet.part().interiors) == 2
    assert "(60, 20) was taken for a hole" in sheet.read().warnings[-1]


def test_solids_make_one_part(sheet):
    sheet.add_solid([(0, 0), (100, 0), (0, 30), (100, 30)])
    sheet.add_solid([(0, 30), (40, 30), (0, 60)])
    assert sheet.part().area == approx(3600)


@pytest.mark.parametrize("exploded", [False, True])
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (1, 2, 3), (-3, 1, 0.2)])
@pytest.mark.parametrize("angle", [0.52, pi / 2, 2.5])
def test_a_face_on_any_plane_keeps_its_size(sheet, axis, angle, exploded):
    sheet.plate()
    if exploded:
        sheet.query("POLYLINE").first.explode()
    for entity in sheet.query():
        entity.transform(Matrix44.axis_rotate(axis, angle) @ Matrix44.translate(5, 6, 7))
    [outline] = read(sheet.data())
    assert (size_of(outline), outline.polygon.area) == (approx((100, 60)), PLATE)
    assert not sheet.read().warnings


def test_faces_on_several_planes_are_laid_side_by_side(sheet):
    sheet.plate()
    for entity in sheet.query():
        entity.rotate_x(1)
    sheet.box(0, 0, 50, 30)
    assert [shape.outline.polygon.area for shape in sheet.read().parts] == [PLATE, approx(1500)]
    assert "2 planes" in sheet.read().warnings[0]


def test_the_wire_frame_of_a_slanting_plate_gives_its_face(sheet):
    corners = [(0, 0), (100, 0), (100, 40), (80, 60), (0, 60), (0, 0)]
    for z in (0, 3):
        sheet.lines(*[(x, y, z) for x, y in corners])
    for x, y in corners[1:]:
        sheet.add_line((x, y, 0), (x, y, 3))
    for entity in sheet.query():
        entity.rotate_x(0.5)
    assert sheet.part().area == approx(5800)


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("hide", ["freeze", "off"])
def test_a_block_on_a_hidden_layer_is_hidden_with_all_that_it_holds(sheet, hide, depth):
    sheet.plate()
    getattr(sheet.document.layers.add("Old"), hide)()
    sheet.document.blocks.new("1").add_circle((0, 0), 4, dxfattribs={"layer": "Holes"})
    sheet.document.blocks.new("2").add_blockref("1", (0, 0), dxfattribs={"layer": "Holes"})
    sheet.add_blockref(str(depth), (60, 30), dxfattribs={"layer": "OLD"})
    assert sheet.part().area == PLATE
    assert len(sheet.read().warnings) == (hide == "off")  # programs differ on that
    assert len(sheet.part(layers={"Old": "cut"}).interiors) == 2


def test_a_hidden_layer_with_an_escaped_name_is_hidden(new_sheet):
    sheet = new_sheet("R2000")
    sheet.plate()
    sheet.document.layers.add("Старый").off()
    sheet.add_circle((60, 30), 4, dxfattribs={"layer": "Старый"})
    assert rb"\U+0421" in sheet.data()
    assert sheet.part().area == PLATE
    assert "Старый" in [layer.name for layer in sheet.read().layers]


@pytest.mark.parametrize("repeats_its_start", [False, True])
def test_a_closed_spline_by_fit_points_is_smooth_all_round(sheet, repeats_its_start):
    points = [(40 * cos(turn), 40 * sin(turn)) for turn in (0, 0.5, 1.3, 2, 2.6, 3.4, 4, 4.8, 5.6)]
    sheet.add_spline(points + points[:repeats_its_start]).closed = True
    assert sheet.part().hausdorff_distance(shapely.Point(0, 0).buffer(40, 64)) < 0.2


@pytest.mark.parametrize(
    ("right", "inverted", "areas", "warned"),
    [(120, False, [6000], False), (50, False, [3000], True), (120, True, [900], False)],
)
def test_a_clipped_block_gives_what_shows(sheet, right, inverted, areas, warned):
    block = sheet.document.blocks.new("TWO", base_point=(3, 4))
    for box in [(0, 0, 100, 60), (150, 0, 180, 30)]:
        block.add_lwpolyline(shapely.box(*box).exterior.coords[:-1], close=True)
    clip = XClip(sheet.add_blockref("TWO", (500, 0), dxfattribs={"rotation": 30}))
    clip.set_block_clipping_path([(-5, -5), (right, 70)])
    if inverted:
        clip.invert_clipping_path(ignore_acad_compatibility=True)
    assert [shape.outline.polygon.area for shape in sheet.read().parts] == approx(areas)
    assert any("XCLIP" in warning for warning in sheet.read().warnings) == warned


@pytest.mark.parametrize("version", ["R2010", "R2018"])
def test_a_region_with_straight_edges_is_read(new_sheet, version):
    sheet, mesh = new_sheet(version), MeshBuilder()
    mesh.add_face([(0, 0, 0), (100, 0, 0), (100, 40, 0), (80, 60, 0), (0, 60, 0)])
    acis.export_dxf(sheet.add_region(), [acis.body_from_mesh(mesh)])
    sheet.add_circle((20, 20), 5)
    assert sheet.part().area == PLATE


def test_a_region_with_curves_is_named(sheet):
    mesh, region = MeshBuilder(), sheet.add_region()
    mesh.add_face([(0, 0, 0), (100, 0, 0), (0, 60, 0)])
    acis.export_dxf(region, [acis.body_from_mesh(mesh)])
    region.sat = [line.replace("straight-curve", "ellipse-curve") for line in region.sat]
    assert "(1 REGION); explode" in sheet.read().problem
    sheet.add_circle((20, 20), 5)
    assert "(1 REGION); explode" in sheet.read().warnings[0]


def test_an_external_reference_is_named(sheet):
    sheet.plate()
    sheet.document.add_xref_def("holes.dwg", "HOLES")
    sheet.add_blockref("HOLES", (0, 0))
    assert "holes.dwg is not in the file" in sheet.read().warnings[0]


def test_a_drawing_in_paper_space_alone_is_read(sheet):
    sheet.document.paperspace().add_circle((0, 0), 10)
    assert sheet.part().area == approx(100 * pi, rel=1e-3)


@pytest.mark.parametrize(
    ("units", "metric", "length", "unit", "warned"),
    [
        (1, 1, 100, "mm", True),
        (1, 1, 4, "in", True),
        (1, 0, 50, "in", False),
        (4, 0, 4, "mm", True),
        (4, 0, 90, "mm", False),
    ],
)
def test_a_header_that_contradicts_itself(new_sheet, units, metric, length, unit, warned):
    sheet = new_sheet(units=units)
    sheet.document.header["$MEASUREMENT"] = metric
    sheet.box(0, 0, length, length / 2)
    assert (sheet.read().unit, bool(sheet.read().warnings)) == (unit, warned)
    assert not sheet.read(unit="mm").warnings


@pytest.mark.parametrize(("text", "note"), [("<> mm", "Steel"), ("<>", "ALL DIMENSIONS IN MM")])
def test_dimensions_overrule_the_headers_unit(new_sheet, text, note):
    sheet = new_sheet(units=1)
    sheet.box(0, 0, 30, 20)
    sheet.add_linear_dim((0, -5), (0, 0), (30, 0), text=text).render()
    sheet.add_text(note).set_placement((0, 30))
    assert sheet.read().parts[0].outline.mm_per_unit == 1
    assert "unit is in, but its dimensions are in mm" in sheet.read().warnings[0]


@pytest.mark.parametrize("angle", [0, 2, 30, 45])
def test_a_parts_size_is_that_of_its_drawing(sheet, angle):
    cross = affinity.rotate(shapely.box(-30, -9, 30, 9) | shapely.box(-9, -30, 9, 30), angle)
    sheet.add_lwpolyline(cross.exterior.coords)
    assert size_of(sheet.read().parts[0].outline) == approx((60, 60))


def test_a_rhombus_is_measured_as_drawn(sheet):
    sheet.add_lwpolyline([(0, 20), (30, 0), (60, 20), (30, 40)], close=True)
    assert sheet.found() == [(60, 40, 0, 1)]


def test_a_cross_with_no_straight_edge_is_measured_as_drawn(sheet):
    arm = affinity.scale(shapely.Point(0, 0).buffer(30, 64), 1, 0.2)
    sheet.add_lwpolyline((arm | affinity.rotate(arm, 90)).exterior.coords)
    assert size_of(sheet.read().parts[0].outline) == approx((60, 60))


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
