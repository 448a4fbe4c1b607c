"""webrec and OpenCV's matchers on the same scenes, one core each, with accuracy beside time."""

import json
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from recognition import Outline, read_image, recognize
from recognition.geometry.transforms import similarity
from recognition.synthetic import settings
from recognition.synthetic.scoring import Tally, score
from tests.benchmarks.speed.material import MOST_PARTS

LINE_MOD, HOUGH = "LINE-MOD", "Generalised Hough"
PLOTTED = "Backlit heaps"
HEAP = replace(settings.BACKLIT, strangers=(1, 1))


class Run(NamedTuple):
    scenes: str
    parts: int  # in the catalogue
    matcher: str
    seconds: float  # the median scene's, in CPU time
    pieces: int  # to be found
    recall: float
    precision: float
    error: float

    @classmethod
    def of(cls, scenes, parts, matcher, seconds, tally):
        return cls(scenes, parts, matcher, seconds, len(tally.found), tally.recall, tally.precision, tally.median_error)


def runs(material, python):
    """Only the catalogue grows: the scenes stay the same. Lower thresholds cost the peers much time for little."""
    plates = material.plates
    for scenes, setting, count, sizes, entrants in (
        (
            PLOTTED,
            HEAP,
            20,
            (20, 100, 1000, MOST_PARTS),
            [(LINE_MOD, 20, 20, 0.6), (LINE_MOD, 100, 10, 0.6), (HOUGH, 20, 3, 0.06)],
        ),
        ("Clutter", settings.CLUTTER, 10, (20,), [(LINE_MOD, 20, 10, 0.78)]),
    ):
        photos = material.photos(scenes, plates[:20], setting, count)
        for size in sizes:
            yield Run.of(scenes, size, "webrec", *_run_webrec(material.index(size), photos))
        for peer, size, most, threshold in entrants:
            for outcome in _run_peer(peer, python, plates[:size], photos[:most], setting.diameter, threshold):
                yield Run.of(scenes, size, *outcome)


class Guess(NamedTuple):
    part: str
    outline: Outline


def _run_webrec(index, photos):
    tally, seconds = Tally(), []
    for photo in photos:
        start = time.process_time()
        result = recognize(index, read_image(photo.path))
        seconds.append(time.process_time() - start)
        tally += score(result.detections, photo.placements)
    return float(np.median(seconds)), tally


def _run_peer(peer, python, parts, photos, diameters, threshold):
    """Its run alone, and with a check. `threshold` is the least score of a guess, as a share of a perfect one."""
    outlines = {part.name: _centred(part.views[0]) for part in parts}
    job = {
        "peer": peer,
        "parts": {name: outline.to_json()["rings"] for name, outline in outlines.items()},
        "diameters": diameters,
        "threshold": threshold,
        "scenes": [str(photo.path) for photo in photos],
    }
    job_file, answers_file = (photos[0].path.with_name(name) for name in ("job.json", "answers.json"))
    job_file.write_text(json.dumps(job))
    subprocess.run([python, Path(__file__).with_name("opencv_matchers.py"), job_file, answers_file], check=True)
    alone, checked = zip(*json.loads(answers_file.read_text()), strict=True)
    return _judged(peer, alone, outlines, photos), _judged(f"{peer} + ICP check", checked, outlines, photos)


def _judged(matcher, answers, outlines, photos):
    """A peer's finds are cut off at the score that suits it best on these very scenes."""
    tally, scores = Tally(), []
    for photo, answer in zip(photos, answers, strict=True):
        found = sorted(answer["detections"], key=lambda each: -each["score"])
        guesses = [
            Guess(each["part"], outlines[each["part"]].transformed(np.array(each["transform"]))) for each in found
        ]
        tally += score(guesses, photo.placements)
        scores += [each["score"] for each in found]
    seconds = float(np.median([answer["seconds"] for answer in answers]))
    return matcher, seconds, at_best_threshold(tally, scores)


def _centred(outline):
    x, y = shapely.minimum_bounding_circle(outline.polygon).centroid.coords[0]
    return outline.transformed(similarity(1 / outline.diameter) @ similarity(shift=(-x, -y)))


def at_best_threshold(tally, scores):
    right, parts = np.array(tally.right, bool)[np.argsort(scores)[::-1]], len(tally.found)
    f1 = np.cumsum([0, *right]) / (parts + np.arange(len(right) + 1))
    kept = right[: f1.argmax()]
    return replace(tally, right=tuple(kept.tolist()), found=tuple(np.arange(parts) < kept.sum()))
