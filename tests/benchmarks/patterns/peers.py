"""webrec and OpenCV's template matchers on the same scenes, one core each, with accuracy beside time."""

import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

from recognition.synthetic.scoring import Tally
from tests.benchmarks.patterns.cases import Setting, cases_of, judge, run_webrec
from tests.benchmarks.speed.peers import Run, at_best_threshold

OPTIONS = {
    "matchTemplate": [{"threshold": 0.7, "top_size": size} for size in (10, 14, 20)],
    "LINE-MOD": [
        {"threshold": threshold, "reduction": reduction, "turns": turns}
        for reduction in (4, 2, 1)
        for threshold, turns in ((0.8, 45), (0.8, 120), (0.7, 72))
    ],
}
NEARLY_AS_MANY = 0.05  # of the recall
SEED = 2027
# Each with its number of scenes.
SETTINGS = {
    Setting("One of 150 px", 150, copies=1): 15,
    Setting("Three of 100 px"): 15,
    Setting("Three of 70 to 140 px", scales=(0.7, 1.4)): 15,
    Setting("Thirty of 48 px", 48, copies=30): 9,
    Setting("Five of 200 px in 5 megapixels", 200, copies=5, frame=(2560, 1920)): 6,
}


def runs(python):
    for setting, count in SETTINGS.items():
        cases = list(cases_of(setting, count, SEED))
        yield Run.of(setting.name, 1, "webrec", *run_webrec(cases))
        for peer in OPTIONS:
            yield Run.of(setting.name, 1, peer, *run_peer(peer, python, setting, cases))


def run_peer(peer, python, setting, cases):
    """The seconds and the tally of its quickest options that find nearly as many as its best, on these very scenes."""
    with tempfile.TemporaryDirectory() as folder:
        files = [(f"{folder}/pattern-{number}.png", f"{folder}/scene-{number}.png") for number in range(len(cases))]
        for case, (pattern_file, scene_file) in zip(cases, files, strict=True):
            cv2.imwrite(pattern_file, case.pattern), cv2.imwrite(scene_file, case.scene)
        job = {"peer": peer, "cases": files, "scales": setting.scales, "copies": setting.copies}
        runs = [_run(python, job | {"options": options}, cases, Path(folder)) for options in OPTIONS[peer]]
    best = max(tally.recall for _, tally in runs)
    return min((run for run in runs if run[1].recall >= best - NEARLY_AS_MANY), key=lambda run: run[0])


def _run(python, job, cases, folder):
    (folder / "job.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("opencv_matchers.py")
    subprocess.run([python, script, folder / "job.json", folder / "answers.json"], check=True)
    answers, tally, scores = json.loads((folder / "answers.json").read_text()), Tally(), []
    for case, answer in zip(cases, answers, strict=True):
        tally += judge(case, [transform for _, transform in answer["finds"]])
        scores += [score for score, _ in answer["finds"]]
    return float(np.median([answer["seconds"] for answer in answers])), at_best_threshold(tally, scores)
