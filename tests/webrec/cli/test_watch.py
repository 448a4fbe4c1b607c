import json
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from recognition import Index, Part, Station
from recognition.geometry.lenses import Lens
from recognition.geometry.scales import Scale
from recognition.geometry.transforms import similarity
from recognition.synthetic import clips, sized
from recognition.tracking import VideoFile
from tests import samples
from tests.streams import serving
from webrec.cli import main

SIZE = 480, 300
PARTS = [Part(part.name, (sized(part.views[0], 60),)) for part in samples.PARTS]


@pytest.fixture(scope="module")
def belt(tmp_path_factory):
    """With its folder, which holds `parts.index`, `belt.mp4` and `station.json`."""
    folder, setting = tmp_path_factory.mktemp("watch"), replace(clips.TABLE, size=SIZE, px_per_mm=2)
    clip = clips.belt(clips.table_of([*PARTS, PARTS[0]], setting, 2, np.random.default_rng(1)), SIZE, 1.5, halts=0)
    clip.save(folder / "belt.mp4")
    Index.train(PARTS).save(folder / "parts.index")
    Station(SIZE, Scale("station", similarity(0.5), Lens.perfect(SIZE)), 1, 0).save(folder / "station.json")
    return clip, folder


@pytest.fixture
def clip(belt, monkeypatch):
    monkeypatch.chdir(belt[1])
    return belt[0]


def watch(arguments):
    return CliRunner().invoke(main, f"watch --index parts.index {arguments}".split())


def test_it_prints_a_line_for_each_piece_and_writes_the_tally_and_the_overlay(clip, belt):
    result = watch("--station station.json --json out/tally.json --overlay out/seen.mp4 belt.mp4")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    report = json.loads((belt[1] / "out/tally.json").read_text())
    assert result.exit_code == 0 and "belt.mp4: 5 pieces in 45 frames" in result.stderr
    assert Counter(line["model"] for line in lines) == clip.counts and report["seconds"] > 0
    assert [(piece["id"], piece["model"]) for piece in report["pieces"]] == [(it["id"], it["model"]) for it in lines]
    for line in lines:
        true_mm = clip.centres(round(line["time"] * clips.RATE)) / 2
        assert np.linalg.norm(true_mm - line["millimetres"]["centre"], axis=1).min() < 1.5
    with VideoFile("out/seen.mp4") as drawn, VideoFile("belt.mp4") as plain:
        changes = [np.abs(a.pixels - b.pixels.astype(int)).max(2) for a, b in zip(drawn, plain, strict=True)]
    assert np.count_nonzero(changes[-1] > 60) > 1000


def test_ctrl_c_ends_a_stream_in_order(clip, belt):
    with serving([next(clip.frames())[0]] * 3000) as server:
        command = [
            "-c",
            "from webrec.cli import main; main()",
            "watch",
            "--index",
            "parts.index",
            "--json",
            "live.json",
        ]
        with subprocess.Popen([sys.executable, *command, server.url], stdout=subprocess.PIPE) as process:
            line = json.loads(process.stdout.readline())
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
    assert process.returncode == 0 and line["unix_time"] > 1e9
    assert json.loads((belt[1] / "live.json").read_text())["pieces"][0]["id"] == line["id"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("missing.mp4", 1, "missing.mp4: the file cannot be opened"),
        ("station.json", 1, "station.json: this is no video"),
        ("99", 1, "camera 99: it cannot be opened"),
        ("file://belt.mp4", 1, "a stream's URL must begin with"),
        ("--overlay seen.txt belt.mp4", 1, "must end in one of .mp4"),
        ("--only nothing belt.mp4", 1, "no part named 'nothing'"),
        ("--overlay belt.mp4 belt.mp4", 2, "must be different files"),
    ],
)
def test_bad_input_is_refused_with_its_cause(clip, arguments, status, message):
    result = watch(arguments)
    assert (result.exit_code, result.stdout) == (status, "") and message in result.stderr
