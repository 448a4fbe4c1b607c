"""Small PDF files, written instruction by instruction."""

import zlib

IN_MM = f"{72 / 25.4} 0 0 {72 / 25.4} 0 0 cm .2 w "


def stream(content, entries=""):
    packed = zlib.compress(content.encode("latin-1"))
    return f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n{packed.decode('latin-1')}\nendstream"


def form(content, entries=""):
    return stream(content, f"/Subtype/Form/BBox[-999 -999 999 999]{entries}")


def pdf(*pages, objects=(), resources="", page="", root="", size=(842, 595)):
    """Pages are drawn in millimetres. The `objects` are numbered from 3 on."""
    first = 3 + len(objects)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>"
    shared = f"/MediaBox[0 0 {size[0]} {size[1]}]/Resources<<{font}{resources}>>"
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{root}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]{shared}>>",
        *objects,
    ]
    for content in pages:
        bodies += [f"<</Type/Page/Parent 2 0 R/Contents {len(bodies) + 2} 0 R{page}>>", stream(IN_MM + content)]
    text, places = "%PDF-1.7\n", ""
    for number, body in enumerate(bodies, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    table = f"xref\n0 {len(bodies) + 1}\n0000000000 65535 f \n{places}trailer<</Size {len(bodies) + 1}/Root 1 0 R>>"
    return f"{text}{table}\nstartxref\n{len(text)}\n%%EOF".encode("latin-1")


def line(*points):
    return " ".join(f"{x:.4f} {y:.4f} {'l' if number else 'm'}" for number, (x, y) in enumerate(points)) + " "


def circle(x, y, radius):
    curves = f"{x + radius} {y} m "
    for turn in (1, 1j, -1, -1j):
        controls = (complex(x, y) + radius * turn * each for each in (1 + 0.5523j, 0.5523 + 1j, 1j))
        curves += " ".join(f"{each.real:.4f} {each.imag:.4f}" for each in controls) + " c "
    return curves + "h "


def text(x, y, words, direction="1 0 0 1"):
    return f"BT /F 3.5 Tf {direction} {x} {y} Tm ({words}) Tj ET "


# 80 x 50 mm, with two holes; it has yet to be stroked or filled.
BRACKET = (
    line((20, 20), (100, 20), (100, 40), (50, 40), (50, 70), (20, 70)) + "h " + circle(30, 30, 3) + circle(88, 30, 4)
)


def sheet(outlines=BRACKET):
    """A drawing sheet at 1:2 with frame, title block, a dimension and a side view. The part is 160 x 100 mm."""
    frame = ".7 w 10 10 277 190 re S .35 w 187 10 100 30 re S " + line((187, 25), (287, 25)) + "S "
    title = text(190, 30, "Bracket") + text(190, 15, "SCALE 1:2")
    views = f".5 w {outlines}S 120 20 1.5 50 re S .18 w "
    lines = line((20, 19), (20, 3)) + line((100, 19), (100, 3)) + line((20, 5), (100, 5)) + "S "
    arrows = line((20, 5), (23, 5.5), (23, 4.5)) + line((100, 5), (97, 5.5), (97, 4.5)) + "f "
    return frame + title + "1 0 0 1 30 60 cm " + views + lines + arrows + text(57, 6, "160")
