import json

import pytest
from click.testing import CliRunner
from PIL import Image

from tests import benches
from webrec.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    benches.index().save("parts.index")
    Image.fromarray(benches.sheet_photo().scene.pixels).save("sheet.jpg", quality=95)
    Image.fromarray(benches.photo([benches.LARGE]).scene.pixels).save("washer.png")


def run(command):
    return CliRunner().invoke(main, command.split())


def test_a_failed_check_is_printed_drawn_and_gives_status_three(tmp_path):
    result = run("recognize --index parts.index --tolerance 0.5 --json out.json --overlay out sheet.jpg")
    assert result.exit_code == 3 and "from markers" in result.stdout and "missing hole, " in result.stdout
    found = json.loads((tmp_path / "out.json").read_text())["scenes"]["sheet.jpg"]["detections"]
    outcomes = {each["model"]: each["inspection"]["result"] for each in found}
    assert outcomes == {"bracket": "fail", "small": "pass", "large": "pass"}
    assert (tmp_path / "out/sheet.overlay.jpg").exists()


@pytest.mark.parametrize(
    ("scale", "status", "word"), [("--px-per-mm 5", 0, "pass"), ("--points 100 100 600 100 100", 4, "not checkable")]
)
def test_a_scale_names_a_twin(scale, status, word):
    assert "or " in run("recognize --index parts.index washer.png").stdout
    result = run(f"recognize --index parts.index {scale} --tolerance large=0.5 washer.png")
    assert result.exit_code == status and "small" not in result.stdout and f"±0.5 mm: {word}" in result.stdout


def test_under_a_tolerance_only_a_scene_in_which_all_passed_gives_status_zero():
    stranger = benches.part("stranger", benches.disc(0, 0, 20) - benches.disc(14, 0, 14))
    for name, parts in {"mixed": [benches.LARGE, stranger], "bare": []}.items():
        Image.fromarray(benches.photo(parts).scene.pixels).save(f"{name}.png")
    checking = "recognize --index parts.index --tolerance 0.5"
    assert run(f"{checking} washer.png").exit_code == 4
    assert [run(f"{checking} --px-per-mm 5 {name}.png").exit_code for name in ("washer", "mixed", "bare")] == [0, 4, 4]
    assert run(f"{checking} bare.png sheet.jpg").exit_code == 3
    assert run("recognize --index parts.index mixed.png bare.png").exit_code == 0


def test_a_station_serves_its_own_photos_and_names_the_others():
    assert "mm above the table" in run("calibrate -o bench.json sheet.jpg").stdout
    result = run("recognize --index parts.index --station bench.json washer.png sheet.jpg")
    assert result.exit_code == 1 and "washer.png: the photo is 800 by 600" in result.stderr
    assert "from station" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--px-per-mm -2", "must be between"),
        ("--px-per-mm 5 --points 0 0 90 0 10", "only one scale"),
        ("--tolerance fine", "a number of millimetres"),
        ("--tolerance brakket=1", "no part named 'brakket'"),
        ("--station washer.png", "not a station"),
    ],
)
def test_wrong_options_are_named(options, message):
    result = run(f"recognize --index parts.index {options} washer.png")
    assert result.exit_code in (1, 2) and message in result.stderr


def test_it_writes_markers(tmp_path):
    assert run("markers A4 sheet.pdf").exit_code == 0
    assert (tmp_path / "sheet.pdf").read_bytes().startswith(b"%PDF")
