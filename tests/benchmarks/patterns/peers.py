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
SEED, RUNS = 2030, 5  # the quickest run of each scene counts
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
        theirs = run_peers(python, setting, cases)
        for matcher, outcome in ({"webrec": run_webrec(cases, RUNS)} | theirs).items():
            yield Run.of(setting.name, 1, matcher, *outcome)


def run_peers(python, setting, cases):
    """Each with its quickest options that find nearly as many as its best, on these very scenes."""
    with tempfile.TemporaryDirectory() as folder:
        files = [(f"{folder}/pattern-{number}.png", f"{folder}/scene-{number}.png") for number in range(len(cases))]
        for case, (pattern_file, scene_file) in zip(cases, files, strict=True):
            cv2.imwrite(pattern_file, case.pattern), cv2.imwrite(scene_file, case.scene)
        job = {"cases": files, "scales": setting.scales, "copies": setting.copies}

        def run(peer, options, runs=RUNS):
            return _run(python, job | {"peer": peer, "options": options, "runs": runs}, cases, Path(folder))

        chosen = {}
        for peer, choices in OPTIONS.items():
            tried = []
            for options in choices:
                tried.append((*run(peer, options, 1), options))
                if any(tally.recall == 1 and 2 * seconds < tried[-1][0] for seconds, tally, _ in tried):
                    break  # the later ones are slower still
            least = max(tally.recall for _, tally, _ in tried) - NEARLY_AS_MANY
            chosen[peer] = min((each for each in tried if each[1].recall >= least), key=lambda each: each[0])[2]
        chosen["LINE-MOD, refined"] = chosen["LINE-MOD"]
        return {peer: run(peer, options) for peer, options in chosen.items()}


def _run(python, job, cases, folder):
    (folder / "job.json").write_text(json.dumps(job))
    script = Path(__file__).with_name("opencv_matchers.py")
    subprocess.run([python, script, folder / "job.json", folder / "answers.json"], check=True)
    answers, tally, scores = json.loads((folder / "answers.json").read_text()), Tally(), []
    for case, answer in zip(cases, answers, strict=True):
        tally += judge(case, [transform for _, transform in answer["finds"]])
        scores += [score for score, _ in answer["finds"]]
    return float(np.median([answer["seconds"] for answer in answers])), at_best_threshold(tally, scores)
