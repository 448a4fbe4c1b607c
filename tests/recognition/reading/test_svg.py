import gzip
import io
from itertools import pairwise
from math import pi

import pytest
import shapely
from pytest import approx

from recognition.errors import InputError
from recognition.reading.models import examine
from recognition.reading.sizes import size_of

HAIRLINE = 'fill="none" stroke="black" stroke-width="0.01"'
NAMESPACES = (
    'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
)


def read(body, page='width="200mm" height="100mm" viewBox="0 0 200 100"', prologue="", encoding="utf-8"):
    return examine(io.BytesIO(f"{prologue}<svg {NAMESPACES} {page}>{body}</svg>".encode(encoding)), "part.svg")


def part(body, **more):
    [shape] = read(body, **more).parts
    return shape.outline


@pytest.mark.parametrize("style", [HAIRLINE, 'fill-rule="evenodd"'])
def test_filled_and_hairline_paths_with_arcs_agree(style):
    outline = part(f'<path {style} d="M0 0H80a20 20 0 0 1 0 40H0z M15 20a5 5 0 1 0 10 0a5 5 0 1 0-10 0z"/>')
    assert outline.polygon.area == approx(3200 + 200 * pi - 25 * pi, rel=1e-4)
    assert not outline.y_up


def test_curves_are_flattened_closely():
    assert part('<path d="M0 0Q50 90 100 0z"/>').polygon.area == approx(3000, rel=3e-4)


@pytest.mark.parametrize(
    ("page", "mm"),
    [
        ('width="4in" height="2in" viewBox="50 50 400 200"', 0.254),
        ('width="10cm" height="10cm"', 25.4 / 96),
        ('width="300" height="200" viewBox="0 0 30 20"', None),
        ("", None),
    ],
)
def test_coordinates_are_user_units_and_the_page_gives_their_size(page, mm):
    outline = part('<rect x="60" y="70" width="100" height="50"/>', page=page)
    assert outline.polygon.bounds == approx((60, 70, 160, 120))
    assert outline.mm_per_unit == approx(mm)


def test_transforms_apply_through_groups():
    outline = part('<g transform="translate(50 10)"><circle r="10" transform="skewX(45) scale(2 1)"/></g>')
    assert outline.polygon.area == approx(200 * pi, rel=3e-4)
    assert outline.polygon.bounds[2] == approx(50 + 500**0.5, abs=0.01)


def test_symbols_are_drawn_where_they_are_used_and_only_there():
    contents = read(
        '<symbol id="p" viewBox="-5 -5 10 10"><path d="M-5-5H5V0L-5 5z"/></symbol>'
        '<marker><rect width="9" height="9"/></marker>'
        '<use xlink:href="#p" x="20" width="20" height="20"/><use href="#p" x="60" width="20" height="20"/>'
    )
    [shape] = contents.shapes
    assert (shape.count, shape.outline.polygon.bounds) == (2, approx((20, 0, 40, 20)))


def test_hidden_and_dashed_shapes_and_marking_layers_are_not_cut():
    outline = part(
        '<rect width="100" height="50" class="cut"/><style>.cut{fill:none;stroke:red}</style>'
        f'<g {HAIRLINE}><circle cx="20" cy="20" r="5" display="none"/>'
        '<circle cx="40" cy="20" r="5" stroke-dasharray="2 1"/>'
        '<g inkscape:groupmode="layer" inkscape:label="Engrave"><circle cx="60" cy="20" r="5"/></g></g>'
    )
    assert outline.polygon.area == 5000


def test_painted_shapes_merge_and_white_ones_take_away():
    outline = part(
        '<rect width="200" height="100" fill="white"/><rect x="10" y="10" width="80" height="40"/>'
        '<circle cx="90" cy="30" r="20"/><circle cx="30" cy="30" r="5" fill="white"/>'
        '<circle cx="60" cy="10" r="10" fill="#fff"/>'
    )
    assert outline.polygon.area == approx(3200 + (200 - 25 - 50) * pi, rel=1e-3)


def test_illustrators_namespace_entities_and_utf_16_are_read():
    prologue = '<!DOCTYPE svg [<!ENTITY ns_ai "http://ns.adobe.com/AdobeIllustrator/10.0/">]>'
    assert (
        part('<rect xmlns:i="&ns_ai;" width="9" height="9"/>', prologue=prologue, encoding="utf-16").polygon.area == 81
    )


@pytest.mark.parametrize("entity", ['a "&#38;b;&#38;b;"', 'a SYSTEM "other.txt"'])
def test_other_entities_are_refused(entity):
    with pytest.raises(InputError, match="XML entities"):
        read("<text>&a;</text>", prologue=f"<!DOCTYPE svg [<!ENTITY {entity}>]>")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<g id="a"><use href="#a"/></g>', "contain themselves"),
        ("<g>" * 500 + "</g>" * 500, "nest over"),
        ("".join(f'<g id="g{n}">' + f'<use href="#g{n - 1}"/>' * 9 + "</g>" for n in range(9)), "250,000 entities"),
        (
            '<clipPath id="c"><rect width="9" height="9" clip-path="url(#c)"/></clipPath>'
            '<circle r="9" clip-path="url(#c)"/>',
            "contain themselves",
        ),
        ('<image width="9" height="9"/>', "holds a picture"),
        ("<g>", "not well-formed"),
        ('<path d="M0 0L9 9 1e999 0z"/>', "malformed"),
    ],
    ids=["loop", "deep", "multiplying", "clip-loop", "picture", "xml", "infinite"],
)
def test_refusals_name_their_cause(body, cause):
    with pytest.raises(InputError, match=f"^part.svg: .*{cause}"):
        read(body)


def in_mm(contents):
    [shape] = contents.parts
    return (*(side * shape.outline.mm_per_unit for side in size_of(shape.outline)), len(shape.outline.rings) - 1)


@pytest.mark.parametrize(
    ("page", "size", "is_doubtful"),
    [
        ('width="200mm" height="200mm" viewBox="0 0 200 100" preserveAspectRatio="none"', (90, 90), False),
        ('width="200mm" height="200mm" viewBox="0 0 200 100" preserveAspectRatio="xMinYMin slice"', (180, 90), False),
        ('style="width:12pc" viewBox="0 0 200 100"', (22.86, 11.43), False),
        ('width="210mm" height="297mm" inkscape:version="0.48.4 r9939"', (25.4, 12.7), True),
        ('width="744.09" height="1052.36" inkscape:version="0.91 r13725"', (25.4, 12.7), True),
        ('width="200mm" height="100mm" viewBox="0 0 200 100" inkscape:version="0.91"', (90, 45), False),
        ('width="210mm" height="297mm" inkscape:version="0.92.4"', (23.8125, 11.90625), False),
    ],
)
def test_the_page_and_its_program_give_the_real_size(page, size, is_doubtful):
    contents = read('<rect width="90" height="45"/>', page=page)
    assert in_mm(contents) == approx((*size, 0))
    assert ["90 pixels" in warning for warning in contents.warnings] == [True] * is_doubtful


BRACKET = shapely.Polygon([(0, 0), (80, 0), (80, 20), (30, 20), (30, 50), (0, 50)]) - shapely.Point(10, 10).buffer(2)


def filled(area, colour="#000"):
    rings = shapely.get_rings(shapely.get_parts(area))
    data = "".join("M" + " ".join(map(str, shapely.get_coordinates(ring).flat)) + "Z" for ring in rings)
    return f'<path fill="{colour}" fill-rule="evenodd" d="{data}"/>'


def expansions(width, join):
    band = BRACKET.boundary.buffer(width / 2, join_style=join)
    sides = [shapely.LineString(ends) for ends in pairwise(BRACKET.exterior.coords)]
    centre_line = shapely.LineString([(5, 10), (15, 10)]).buffer(width / 2)
    return {
        "whole": filled(band),
        "over its fill": filled(BRACKET, "#ccc") + filled(band),
        "side by side": "".join(filled(side.buffer(width / 2, cap_style="square")) for side in sides)
        + filled(BRACKET.interiors[0].buffer(width / 2)),
        "with a centre line": filled(band | centre_line),
    }


@pytest.mark.parametrize(("width", "join"), [(0.1, "mitre"), (0.5, "round"), (1, "mitre")])
@pytest.mark.parametrize("kind", expansions(1, "round"))
def test_expanded_strokes_are_read_along_their_middle(width, join, kind):
    contents = read(expansions(width, join)[kind])
    [shape] = contents.parts
    assert shape.outline.polygon.boundary.hausdorff_distance(BRACKET.boundary) < 0.1
    assert "expanded strokes" in contents.warnings[0]


def test_a_wide_band_is_a_gasket_unless_it_has_others_for_holes():
    gasket = read(filled(shapely.box(0, 0, 80, 50).boundary.buffer(1, join_style="mitre")))
    assert (in_mm(gasket), gasket.warnings) == (approx((82, 52, 1)), ())
    assert in_mm(read(expansions(2, "mitre")["whole"])) == approx((80, 50, 1), abs=0.05)


def test_a_fill_and_a_line_of_one_shape_are_read_once():
    contents = read(filled(BRACKET, "#ccc") + filled(BRACKET, "none").replace("<path", '<path stroke="red"'))
    assert (in_mm(contents), contents.warnings) == (approx((80, 50, 1)), ())


def test_a_clip_is_named_only_if_it_hides_something():
    body = '<clipPath id="c"><rect width="{}" height="50"/></clipPath><g clip-path="url(#c)" {}>{}</g>'
    for style in ("", 'stroke="red"'):
        whole, cut = (read(body.format(width, style, filled(BRACKET))) for width in (80, 60))
        assert (in_mm(whole), whole.warnings) == (approx((80, 50, 1)), ())
        assert in_mm(cut) == approx((60, 50, 1))
        assert "hides some" in cut.warnings[0]


@pytest.mark.parametrize(
    ("extra", "warning"),
    [
        ('<use href="{}/other.svg#a"/>', "not in the file"),
        ('<image href="{}/other.svg" width="9" height="9"/>', "picture"),
        ('<style>@import url("{}/other.css");</style>', "style sheet"),
        ('<g clip-path="url({}/other.svg#c)"><path d="M0 0h9" stroke="red"/></g>', "clip or mask is missing"),
        ('<circle cx="9" cy="9" r="3" fill="none" stroke="red" stroke-width="0"/>', "no width"),
    ],
)
def test_other_files_are_not_opened_and_what_is_left_out_is_named(tmp_path, extra, warning):
    (tmp_path / "other.svg").write_text('<svg><circle id="a" cx="9" cy="9" r="3" stroke="red"/></svg>')
    (tmp_path / "other.css").write_text("rect{display:none}")
    contents = read(f'<rect width="90" height="45" {HAIRLINE}/>' + extra.format(tmp_path))
    assert in_mm(contents) == (90, 45, 0)
    assert warning in contents.warnings[0]


def test_a_drawing_of_lines_without_width_and_empty_paths_is_read():
    contents = read(
        '<path/><path d=""/><polygon/><rect width="90" height="45" fill="none" stroke="red" stroke-width="0"/>'
    )
    assert (in_mm(contents), contents.warnings) == ((90, 45, 0), ())


@pytest.mark.parametrize(("inner", "holes"), [("v9h9v-9", 1), ("h9v9h-9", 0)])
def test_a_loop_that_the_fill_rule_paints_over_is_no_hole_and_is_named(inner, holes):
    contents = read(f'<path d="M0 0H90V45H0zM9 9{inner}z"/>')
    assert in_mm(contents) == (90, 45, holes)
    assert ["painted over" in warning for warning in contents.warnings] == [True] * (1 - holes)


PLATE = f'<g {HAIRLINE}><rect x="10" y="10" width="80" height="50"/><circle cx="30" cy="30" r="5"/></g>'


@pytest.mark.parametrize(
    ("extra", "warning"),
    [
        (f'<rect x="70" y="5" width="60" height="40" {HAIRLINE}/>', "two outlines overlap"),
        ('<path d="M50 20h2v8h4v2h-6z" fill="none" stroke="blue"/>', "a colour of its own"),
        ('<circle cx="60" cy="30" r="5" fill="none" stroke="white"/>', "white lines"),
        ('<circle cx="150" cy="50" r="20" fill="none" stroke="black" stroke-width="15"/>', "a broad line"),
        (f'<text x="40" y="50" {HAIRLINE}>A</text>', "drawn in outline"),
    ],
)
def test_what_may_be_meant_otherwise_is_named(extra, warning):
    [told] = read(PLATE + extra).warnings
    assert warning in told


def test_inner_cuts_may_have_a_colour_of_their_own():
    contents = read(PLATE.replace("<circle", '<circle stroke="blue"'))
    assert (len(contents.parts[0].outline.rings), contents.warnings) == (2, ())


@pytest.mark.parametrize(("paint", "warnings"), [('fill="#fff" stroke="#fff"', 0), ('fill="#f4f4f4"', 1)])
def test_a_pale_page_is_no_part(paint, warnings):
    contents = read(f'<rect width="200" height="100" {paint}/>' + filled(BRACKET))
    assert (in_mm(contents), len(contents.warnings)) == (in_mm(read(filled(BRACKET))), warnings)


def test_a_length_that_css_computes_is_refused():
    with pytest.raises(InputError, match="computes a shape's width"):
        read(PLATE + '<rect style="width: calc(4px + 4px)" height="5"/>')


def test_svgz_is_unpacked_within_the_limit(monkeypatch):
    packed = gzip.compress(f"<svg>{PLATE}</svg>".encode())
    assert size_of(examine(io.BytesIO(packed), "a.svgz").parts[0].outline) == approx((80, 50))
    with pytest.raises(InputError, match="cut short"):
        examine(io.BytesIO(packed[:-20]), "a.svgz")
    monkeypatch.setattr("recognition.reading.drawings.svg_document.MAX_DRAWING_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to over"):
        examine(io.BytesIO(packed), "a.svgz")
