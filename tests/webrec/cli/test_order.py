import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from recognition.geometry.outlines import Outline
from tests.pictures import LATCH, backlit, pose, shape
from tests.samples import dxf, moved
from webrec.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    ring = shape(LATCH).rings[0]
    Path("models/latch.dxf").write_bytes(dxf(ring.tolist()))
    Path("nest.dxf").write_bytes(dxf(ring.tolist(), moved(ring, 200)))
    Path("order.csv").write_text("name,qty\nlatch,2")
    pixels = backlit(Outline((ring,)).transformed(pose(300, 200, 2, 30)))
    Image.fromarray(pixels).save("one.png")
    Image.fromarray(np.roll(pixels, 40, 1)).save("two.png")


def run(command):
    return CliRunner().invoke(main, ["order", *command.split()])


@pytest.mark.parametrize("order", ["--models models order.csv", "--models models nest.dxf", "nest.dxf"])
def test_it_says_what_is_missing(order):
    result = run(f"{order} one.png --json out/count.json")
    assert result.exit_code == 3 and "incomplete (2 ordered, 1 present, 1 missing)" in result.stdout
    assert json.loads(Path("out/count.json").read_text())["lines"][0]["missing"] == 1


@pytest.mark.parametrize(
    ("more", "status"),
    [("two.png", 4), ("two.png --overlap", 3), ("two.png --no-overlap", 0), ("--stack latch=2", 0), ("absent.png", 1)],
)
def test_the_exit_status_is_the_answer(more, status):
    assert run(f"--models models order.csv one.png {more}").exit_code == status
