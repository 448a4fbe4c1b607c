import io
import zipfile

import pytest

from recognition import InputError, read_parts
from recognition.reading import examine

SQUARE = b'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0H40V30H0Z" fill="none" stroke="red"/></svg>'


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


SAMPLES = {
    "a.dwg": (b"AC1032\0\0\0", "DWG.*DXF"),
    "a.IGS": (b"SolidWorks IGES file".ljust(72) + b"S      1\r\n", "IGES.*STEP"),
    "a.stl": (bytes(80) + b"\2\0\0\0" + bytes(100), "STL.*STEP"),
    "b.stl": (b"solid plate\n  facet normal 0 0 1\n", "STL.*STEP"),
    "a.3mf": (zipped({"3D/3dmodel.model": b""}), "3MF.*STEP"),
    "a.FCStd": (zipped({"Document.xml": b""}), "FreeCAD.*STEP"),
    "a.x_t": (b"**ABCDEFGHIJKLMNOPQRSTUVWXYZ***\n**PARASOLID !", "Parasolid.*STEP"),
    "a.sat": (b"700 0 1 0\n@33 Open Design Alliance ACIS Builder @12 ACIS 7.0 NT", "ACIS.*STEP"),
    "a.nc": (b"%\n(plate)\nG21\nG90\nG0 X10 Y5\nG1 X20\n", "G-code.*DXF"),
    "a.plt": (b"IN;SP1;PU0,0;PD400,0;", "HPGL.*DXF"),
    "a.eps": (b"%!PS-Adobe-3.0 EPSF-3.0\n", "EPS.*SVG or PDF"),
    "a.cdr": (b"RIFF\n\0\0\0CDRDvrsn", "CorelDRAW.*SVG or PDF"),
    "a.lbrn2": (b'<?xml version="1.0"?>\n<LightBurnProject AppVersion="1.4">', "LightBurn.*SVG or DXF"),
    "a.GEO": (b"#~1\r\n1.03\r\n", "GEO.*DXF"),
    "a.prt.3": (b"#UGC:2 PART", "Creo.*STEP"),
    "a.ifc": (b"ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('IFC4'));", "IFC.*STEP"),
}
BY_ENDING = {"a.SLDPRT": "SolidWorks", "a.ipt": "Inventor", "a.f3d": "Fusion", "a.ai": "Illustrator"}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_named_by_its_ending_and_under_a_wrong_one_by_its_content(name):
    data, message = SAMPLES[name]
    for each, content in [(name, b"?"), ("plate.dxf", data), ("plate", data)]:
        with pytest.raises(InputError, match=f"^{each}: this is .*{message}"):
            examine(io.BytesIO(content), each)


@pytest.mark.parametrize("packed", [False, True])
def test_in_a_folder_or_a_zip_each_is_named_and_the_rest_is_read(tmp_path, packed):
    files = dict.fromkeys(BY_ENDING, b"?") | {"square.svg": SQUARE, "readme.txt": b"?"}
    for name, data in ({"all.zip": zipped(files)} if packed else files).items():
        (tmp_path / name).write_bytes(data)
    warnings = []
    parts = read_parts(tmp_path / "all.zip" if packed else tmp_path, on_warning=warnings.append)
    assert [part.name for part in parts] == ["square"]
    said = dict(warning.split(": ", 1) for warning in warnings)
    assert said.keys() == BY_ENDING.keys()
    assert all(program in said[name] for name, program in BY_ENDING.items())


def test_with_nothing_else_to_read_it_is_an_error(tmp_path):
    (tmp_path / "plate.3mf").write_bytes(SAMPLES["a.3mf"][0])
    for path in (tmp_path, tmp_path / "plate.3mf"):
        with pytest.raises(InputError, match="3MF"):
            read_parts(path)


def test_one_part_in_several_formats_is_read_once_but_a_lone_dwg_is_missed(tmp_path):
    for name in ("plate.svg", "plate.step", "Plate.PDF", "plate.dwg", "cover.dwg"):
        (tmp_path / name).write_bytes(SQUARE)
    errors, warnings = [], []
    assert [part.name for part in read_parts(tmp_path, errors.append, on_warning=warnings.append)] == ["plate"]
    assert [str(error).split(":")[0] for error in errors] == ["cover.dwg"]
    assert "plate.step: it was passed over, since plate.svg gives this part" in warnings
    assert len(warnings) == 3
