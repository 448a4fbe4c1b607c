import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from recognition.geometry.transforms import project
from recognition.synthetic import patterns
from recognition.synthetic.raster import model_image
from tests.pictures import LATCH, backlit, pose, shape
from webrec.cli import main

TRUTH = pose(300, 200, 2, 30)


@pytest.fixture
def image_from_model(tmp_path, monkeypatch):
    """Makes models/ and scene.png in a working folder of its own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    pixels, matrix = model_image(shape(LATCH))
    Image.fromarray(pixels).save("models/[red]Riegel ä.png")
    Image.fromarray(backlit(shape(LATCH).transformed(TRUTH))).save("scene.png")
    return matrix


def run(command):
    return CliRunner().invoke(main, command.split())


def test_it_prints_a_table_and_writes_json_and_overlays(image_from_model, tmp_path):
    result = run("recognize --models models --json out/found.json --overlay out scene.png")
    (found,) = json.loads((tmp_path / "out/found.json").read_text())["scenes"]["scene.png"]["detections"]
    corners, overlay = shape(LATCH).rings[0], np.array(Image.open("out/scene.overlay.jpg"))
    assert result.exit_code == 0 and "scene.png: 1 part" in result.stdout and "[red]Riegel ä" in result.stdout
    assert project(found["transform"] @ image_from_model, corners) == pytest.approx(project(TRUTH, corners), abs=0.1)
    x, y = project(TRUTH, np.array([0.0, -30])).round().astype(int)
    assert np.ptp(overlay[y, x]) > 80


def test_unreadable_files_are_named_and_the_others_done(image_from_model, tmp_path):
    (tmp_path / "models/broken.png").write_text("no picture")
    (tmp_path / "empty.jpg").touch()
    result = run("recognize --models models --json found.json empty.jpg absent.jpg scene.png")
    assert result.exit_code == 1
    assert all(f"Error: {name}: " in result.stderr for name in ("broken.png", "empty.jpg", "absent.jpg"))
    assert list(json.loads((tmp_path / "found.json").read_text())["scenes"]) == ["scene.png"]


def test_scenes_of_one_name_get_an_overlay_each(image_from_model, tmp_path):
    Image.open("scene.png").save("scene.bmp")
    run("recognize --models models --overlay out scene.png scene.bmp")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["scene-2.overlay.jpg", "scene.overlay.jpg"]


def test_a_trained_index_stands_in_for_the_models(image_from_model):
    assert run("train --models models parts.webrec").exit_code == 0
    assert "Riegel" in run("recognize --index parts.webrec scene.png").stdout


def test_a_saved_index_takes_a_new_part_and_gives_up_an_old_one(image_from_model):
    Image.fromarray(model_image(shape(LATCH))[0]).save("twin.png")
    assert run("train --models twin.png parts.webrec").exit_code == 0
    assert "same shape" in run("train --add models parts.webrec").stderr
    assert "1 parts" in run("train --remove twin parts.webrec").stdout
    found = run("recognize --index parts.webrec scene.png").stdout
    assert "Riegel" in found and "twin" not in found
    assert "no part named 'twin'" in run("train --remove twin parts.webrec").stderr
    assert "missing.webrec" in run("train --add models missing.webrec").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "either --models or --index"),
        ("--index scene.png", "not a webrec index"),
        ("--models models --only x", "'x'"),
    ],
)
def test_a_wrong_option_gets_a_message(image_from_model, options, message):
    result = run(f"recognize {options} scene.png")
    assert result.exit_code != 0 and message in result.stderr


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, webrec.cli; print({'django', 'celery', 'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_pattern_is_added_to_an_index_and_found_beside_its_parts(image_from_model, tmp_path):
    crop = patterns.logo(np.random.default_rng(0), 60)
    scene = patterns.laid_on(
        np.array(Image.open("scene.png").convert("L")), crop, [patterns.pose_of(crop, (70, 70), 50)]
    )
    Image.fromarray(scene.astype(np.uint8)).save("scene.png")
    (tmp_path / "crops").mkdir()
    Image.fromarray(crop).save("crops/logo.png")
    (tmp_path / "crops/webrec.json").write_text('{"pattern": true}')
    assert run("train --models models parts.index").exit_code == run("train --add crops parts.index").exit_code == 0
    assert run("recognize --index parts.index --json found.json --overlay out scene.png").exit_code == 0
    found = json.loads((tmp_path / "found.json").read_text())["scenes"]["scene.png"]
    assert {each["model"] for each in found["detections"]} == {"logo", "[red]Riegel ä"}
    assert not found["unknown"]


def test_a_search_is_narrowed_and_named_points_are_listed(image_from_model, tmp_path):
    (tmp_path / "models/webrec.json").write_text(json.dumps({"points": {"datum": image_from_model[:2, 2].tolist()}}))
    command = "recognize --models models scene.png --region 200 100 400 300 --max-finds 1 --px-per-mm 2 --named-points"
    *_, x, y, x_mm, y_mm, name = run(f"{command} --angles -10 40").stdout.split()
    assert name == "datum" and list(map(float, (x, y, x_mm, y_mm))) == pytest.approx([300, 200, 150, 100], abs=0.2)
    assert "no parts" in run(f"{command} --angles 40 -10").stdout
    assert (refused := run(f"{command} --angles 5 5")).exit_code == 2 and "no range" in refused.stderr
