import json

import pytest
from click.testing import CliRunner
from PIL import Image

from tests import benches
from tests.copies import backlit, read_back
from webrec.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(backlit().pixels).save("gasket.png", compress_level=1)


def run(command):
    return CliRunner().invoke(main, command.split())


def test_an_object_is_written_as_dxf_and_json_and_its_holes_are_printed(tmp_path):
    result = run("copy --px-per-mm 6 --json out/copy.json -o out/copy.dxf gasket.png")
    [outline] = read_back((tmp_path / "out/copy.dxf").read_bytes())
    [copied] = json.loads((tmp_path / "out/copy.json").read_text())["objects"]
    assert outline.polygon.bounds == pytest.approx((0, 0, 106, 56), abs=0.1)
    assert (result.exit_code, result.stdout.count("Ø"), len(copied["holes"])) == (0, 3, 3)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("-o copy.dxf", 1, "gasket.png: the photo has no scale"),
        ("-o copy.dxf --px-per-mm 6 --pick nan 3", 1, "must lie in the photo"),
        ("-o gasket.png --px-per-mm 6", 2, "would be overwritten"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, options, status, cause):
    result = run(f"copy {options} gasket.png")
    assert result.exit_code == status and cause in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["gasket.png"]


def test_a_measured_part_lists_its_holes_beside_the_drawn_ones():
    benches.index().save("parts.index")
    Image.fromarray(benches.sheet_photo().scene.pixels).save("sheet.jpg", quality=95)
    rows = [line.split() for line in run("recognize --index parts.index --holes sheet.jpg").stdout.splitlines()]
    [whole] = (row for row in rows if row[-4:] == ["Ø", "10.00", "14.00", "42.00"])
    assert [float(cell) for cell in whole[2:5]] == pytest.approx([10, 14, 42], abs=0.1)
    assert ["not", "seen", "Ø", "8.00", "66.00", "11.00"] in [row[1:] for row in rows]
