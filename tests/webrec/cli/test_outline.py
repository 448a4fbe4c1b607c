import json

import pytest
from click.testing import CliRunner

from webrec.cli import main

PLATE = (
    '<svg width="200mm" height="99mm" viewBox="0 0 200 99" fill="none">'
    '<rect width="80" height="50" stroke="black"/><circle cx="20" cy="20" r="5" stroke="red"/></svg>'
)


@pytest.fixture(autouse=True)
def drawings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plate.svg").write_text(PLATE)
    (tmp_path / "open.svg").write_text('<svg><path d="M2 0H50V50H0V0" stroke="black" fill="none"/></svg>')


def run(*arguments):
    return CliRunner().invoke(main, ["outline", *arguments])


def test_it_prints_parts_sizes_and_holes():
    result = run("plate.svg")
    assert result.exit_code == 0
    assert "plate 1 80.0 x 50.0 mm 1" in " ".join(result.stdout.split())


def test_flags_are_import_options():
    result = run("plate.svg", "--colour", "#ff0000=mark", "--unit", "cm")
    assert "800.0 x 500.0 mm 0" in " ".join(result.stdout.split())
    assert "cut, mark or ignore" in run("plate.svg", "--layer", "A=weld").stderr


def test_a_refused_file_is_named_and_the_others_are_still_done(tmp_path):
    result = run("missing.dxf", ".", "--json", "out.json")
    files = json.loads((tmp_path / "out.json").read_text())["files"]
    assert result.exit_code == 1
    assert "open.svg: the outline is open near (1.00, 0.00)" in result.stderr
    assert [(part["name"], part["size_mm"], part["holes"]) for part in files["./plate.svg"]["parts"]] == [
        ("plate", [80, 50], 1)
    ]
    assert files["./open.svg"]["gaps"][0]["width"] == pytest.approx(2)
    assert "cannot be opened" in files["missing.dxf"]["problem"]
