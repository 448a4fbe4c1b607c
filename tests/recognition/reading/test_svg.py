import io
from math import pi

import pytest
from pytest import approx

from recognition.errors import InputError
from recognition.reading.models import examine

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
        ("<g>", "not well-formed"),
        ('<path d="M0 0L9 9 1e999 0z"/>', "malformed"),
    ],
    ids=["loop", "deep", "multiplying", "xml", "infinite"],
)
def test_refusals_name_their_cause(body, cause):
    with pytest.raises(InputError, match=f"^part.svg: .*{cause}"):
        read(body)
