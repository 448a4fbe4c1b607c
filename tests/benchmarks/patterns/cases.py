"""Generated scenes with one pattern each, and the judging of finds in them."""

import math
import time
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from recognition import Index, recognize
from recognition.geometry.transforms import project
from recognition.synthetic import patterns
from recognition.synthetic.grounds import GROUNDS
from recognition.synthetic.scoring import Tally

# A find is right if its corners lie within this share of the pattern's diagonal. That is generous to a coarse matcher.
TOLERANCE = 0.1


@dataclass(frozen=True)
class Setting:
    name: str
    size: float = 100  # of the pattern, in pixels
    scales: tuple[float, float] = (1, 1)
    copies: int = 3
    frame: tuple[int, int] = (640, 480)
    condition: str = "clean"
    tilt: float = 0


@dataclass(frozen=True)
class Case:
    pattern: np.ndarray
    scene: np.ndarray
    poses: list[np.ndarray]


def cases_of(setting, count, seed):
    rng = np.random.default_rng(seed)
    for _, kind, ground in zip(range(count), cycle(patterns.KINDS), cycle(rng.permutation(list(GROUNDS)))):
        pattern, scales = kind(rng, setting.size), np.exp(rng.uniform(*np.log(setting.scales), setting.copies))
        poses = patterns.scattered(pattern, setting.frame, scales, rng, setting.tilt)
        scene = patterns.laid_on(patterns.grey_ground(ground, setting.frame, rng), pattern, poses)
        yield Case(pattern, patterns.taken(scene, rng, setting.condition), poses)


def judge(case, transforms):
    """The best first. An error is the mean distance of the corners from their true places."""
    corners = patterns.pattern_part("", case.pattern).views[0].rings[0]
    left, right, errors = [project(pose, corners) for pose in case.poses], [], []
    for transform in transforms:
        gaps = [np.hypot(*(project(np.array(transform), corners) - true).T).mean() for true in left]
        nearest = int(np.argmin(gaps)) if left else None
        diagonal = math.dist(*left[nearest][::2]) if left else 0
        right.append(bool(left) and gaps[nearest] < TOLERANCE * diagonal)
        if right[-1]:
            errors.append(gaps[nearest])
            del left[nearest]
    return Tally(found=(True,) * len(errors) + (False,) * len(left), right=tuple(right), errors=tuple(errors))


def run_webrec(cases, runs):
    """The median scene's seconds, each the quickest of its runs, and the tally."""
    tally, seconds = Tally(), []
    for case in cases:
        index, times = Index.train([patterns.pattern_part("sought", case.pattern)]), []
        for _ in range(runs):
            start, result = time.process_time(), recognize(index, case.scene)
            times.append(time.process_time() - start)
        seconds.append(min(times))
        tally += judge(case, [each.transform for each in result.detections])
    return float(np.median(seconds)), tally
