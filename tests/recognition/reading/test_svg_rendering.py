"""The reader against real renderers: what it finds painted must be what they paint."""

import io

import numpy as np
import pytest
import resvg_py
import shapely
from PIL import Image

from recognition.reading.drawings.svg import read_svg

L = '<path d="M0 0H60V20H25V40H0Z"/>'
BOX = '<rect x="10" y="10" width="60" height="40"/>'
STAR = 'd="M50 5L70 65 20 28H80L30 65Z"'
SYMBOL = '<symbol id="s" viewBox="10 10 60 40" {}><path d="M0 0H80V30H35V60H0Z"/></symbol>'
ALIGNMENTS = ["none", "xMinYMin", "xMidYMid meet", "xMaxYMax", "xMinYMax slice", "xMidYMid slice", "xMaxYMin slice"]

DRAWINGS = {
    "descendant": f'<style>#a path{{fill:#000}}</style><g fill="none"><g id="a"><g>{L}</g></g>{BOX}</g>',
    "child": f"<style>svg>g>*{{fill:none}} svg>g>g{{fill:red}}</style><g>{BOX}<g>{L}</g></g>",
    "specificity": f"<style>#a{{fill:red}} rect.b,path{{fill:none}}</style>{L}"
    '<rect id="a" class="b" width="9" height="9"/>',
    "important": f'<style>rect{{fill:none!important}}</style><rect style="fill:red" width="90" height="50"/>{L}',
    "attribute-selector": f'<style>/* c */[x="10"]{{display:none}}</style>{BOX}{L}',
    "inherit": f'<g fill="none"><rect fill="inherit" width="90" height="50"/></g>{L}',
    "current-colour": f'{BOX}<g color="#fff" fill="currentColor">{L}</g>',
    "nonzero": '<path d="M0 0H90V60H0Z M10 10H30V30H10Z M40 10V30H60V10Z"/>',
    "even-odd": '<g fill-rule="evenodd"><path d="M0 0H60V40H0Z M10 10H30V30H10Z M50 20H90V60H50Z"/></g>',
    "star": f"<path {STAR}/>",
    "hollow-star": f'<path style="fill-rule:evenodd" {STAR}/>',
    "opacity": f'<g opacity="0.0">{BOX}</g><g style="opacity:0%"><circle r="70"/></g>{L}',
    "fill-opacity": f'<g fill-opacity="0">{BOX}</g>{L}',
    "clear-colours": f'<circle r="70" fill="rgba(0,0,0,0)"/><circle r="75" fill="transparent"/>{L}',
    "visibility": f'<g visibility="hidden">{BOX}<g visibility="visible">{L}</g></g>',
    "never-drawn": f"<flowRoot><flowRegion>{BOX}</flowRegion></flowRoot><pattern>{BOX}</pattern><x>{BOX}</x>{L}",
    "switch": f'<switch><foreignObject requiredExtensions="x"/><g systemLanguage="fr"/><a>{L}</a>{BOX}</switch>',
    "nested": f'<svg x="20" y="10" width="40" height="30">{L}</svg>',
    "nested-overflow": f'<svg x="20" y="10" width="40" height="30" overflow="visible">{L}</svg>',
    "percentages": '<svg x="10%" width="50%" height="50%" viewBox="0 0 10 10"><rect width="50%" height="80%"/></svg>',
    "symbol-unsized": SYMBOL.format("") + '<use href="#s"/>',
    "symbol-overflow": SYMBOL.format('overflow="visible"') + '<use href="#s" x="20" y="20" width="30" height="20"/>',
    "used-svg": f'<defs><svg id="s" viewBox="0 0 60 40">{L}</svg></defs><use href="#s" x="9" width="30" height="40"/>',
    "use-inherits": f'{BOX}<defs><g id="l">{L}</g></defs><use href="#l" x="9" fill="#fff" transform="rotate(20)"/>',
    **{
        f"aspect-{aspect}-{width}": SYMBOL.format(f'preserveAspectRatio="{aspect}"')
        + f'<use href="#s" x="5" y="8" width="{width}" height="40"/>'
        for aspect in ALIGNMENTS
        for width in (30, 90)
    },
    "origin": f'<g transform="rotate(30)" transform-origin="40 30">{BOX}</g>',
    "origin-words": f'<g transform="scale(.5 .7)" transform-origin="bottom right">{L}</g>',
    "origin-centre": f'<g transform="rotate(180)" transform-origin="center">{L}</g>',
    "transforms": f'<g transform="translate(20,5)skewX(20) rotate(-9 30,20) skewY(9) matrix(1 .1 0 .8 2-1)">{L}</g>',
    "rounded": '<rect x="5" y="5" width="50" height="30" rx="40" ry="8"/><ellipse cx="70" cy="50" rx="20" ry="9"/>',
    "curves": '<path d="m5 5c20-9 30 20 40 5s30 0 40 20q-9 30-30 20t-20 9a20 9 30 01-25-20z l9 0 0 40-9 0"/>',
    "units": '<rect x="1mm" y="3pt" width="2cm" height="0.5in"/><polygon points="80,60 99,60 99,69"/>',
    "clip": f'<clipPath id="c"><circle cx="30" cy="20" r="25"/><rect x="50" width="9" height="60"/></clipPath>'
    f'<g clip-path="url(#c)" transform="translate(9 5)">{BOX}</g>',
    "clip-rule": f'<clipPath id="c" transform="scale(.8)"><path clip-rule="evenodd" fill="none" {STAR}/></clipPath>'
    f"<g style=\"clip-path:url('#c')\">{BOX}</g>",
    "clip-relative": '<clipPath id="c" clipPathUnits="objectBoundingBox"><circle cx=".5" cy=".5" r=".5"/></clipPath>'
    f'<g clip-path="url(#c)" transform="rotate(9)">{BOX}</g>',
    "clip-of-clip": f'<clipPath id="d">{L}</clipPath><clipPath id="c" clip-path="url(#d)"><circle r="50"/></clipPath>'
    f'<g clip-path="url(#c)">{BOX}</g>',
    "clip-on-use": f'<defs><g id="b">{BOX}</g></defs><clipPath id="c">{L}</clipPath>'
    '<use href="#b" x="20" clip-path="url(#c)"/>',
    "mask": '<mask id="m"><rect width="60" height="70" fill="#fff"/><circle cx="30" cy="30" r="9"/>'
    f'<path d="M50 0V70" stroke="#000" stroke-width="4"/></mask><g mask="url(#m)">{BOX}</g>',
    "mask-window": '<mask id="m" x=".2" width=".5" maskContentUnits="objectBoundingBox">'
    f'<circle cx=".5" cy=".5" r=".5" fill="#fff"/></mask><g mask="url(#m)">{BOX}</g>',
    "mask-alpha": f'<mask id="m" style="mask-type:alpha" maskUnits="userSpaceOnUse">{L}</mask>'
    f'<g mask="url(#m)">{BOX}</g>',
    "gradient": '<linearGradient id="g"><stop/><stop offset="1" stop-color="#00f"/></linearGradient>'
    f'<g fill="url(#g)">{L}</g><g fill="url(#missing) none">{BOX}</g>',
}


def document(body):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="400" height="280" viewBox="0 0 100 70">{body}</svg>'


def material(body):
    area = shapely.Polygon()
    for fill in read_svg(document(body).encode()).fills:
        area = area.difference(fill.area) if fill.colour == "#ffffff" else area.union(fill.area)
    return area


@pytest.mark.parametrize("name", DRAWINGS)
def test_what_is_read_is_what_resvg_draws(name):
    png = resvg_py.svg_to_bytes(document(DRAWINGS[name]), background="#fff", skip_system_fonts=True, dpi=96)
    shade = np.array(Image.open(io.BytesIO(png)).convert("RGB")).min(2)
    y, x = (np.indices(shade.shape) + 0.5) / 4
    read = shapely.contains_xy(material(DRAWINGS[name]), x, y)
    assert (shade < 30).sum() > 1000
    assert read[shade < 30].all()
    assert not read[shade > 225].any()


@pytest.mark.parametrize(
    ("body", "bounds"),
    [
        (
            '<g style="transform:rotate(.25turn);transform-origin:50% 50%;transform-box:fill-box">{}</g>',
            (20, 0, 60, 60),
        ),
        ('<g style="transform:translate(10%, 1in) scaleX(.5)">{}</g>', (15, 106, 45, 146)),
        (
            "<style>:root{{--w:30px}} @media screen{{rect{{width:var(--w)}}}} @media print{{*{{fill:none}}}}</style>{}",
            (10, 10, 40, 50),
        ),
        ('<style>g+rect:not(.a){{display:none}}</style><g/>{}<circle r="5"/>', (-5, -5, 5, 5)),
        ('<symbol id="s" viewBox="0 0 80 60" width="40" height="30">{}</symbol><use href="#s"/>', (5, 5, 35, 25)),
        ('<g style="scale: 2; translate: 5px 1px" transform="translate(1)">{}</g>', (27, 21, 147, 101)),
        (
            "<style>@layer a{{@supports (r:1){{g{{display:NONE}}}}}}</style>{0}<g transform='scale(2)'>{0}</g>",
            (10, 10, 70, 50),
        ),
    ],
)
def test_what_browsers_draw_and_resvg_does_not(body, bounds):
    assert material(body.format(BOX)).bounds == pytest.approx(bounds)
