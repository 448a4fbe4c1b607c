"""Parts of one outline, told apart by their print or their etched marks.

python -m tests.benchmarks.prints [SCENES]

It fails if 1,000 prints are told apart less often than 98 times in 100, or take over twice the time of 20.
"""

import sys
import time
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from recognition import Index, recognize
from recognition.geometry.transforms import project
from recognition.synthetic import prints
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import TOLERANCE, outline_distance
from recognition.synthetic.settings import PRINTS

SEED, FEW, MANY = 2027, 20, 1000
LEAST_RIGHT, MOST_SLOWING = 0.98, 2
APART = replace(PRINTS, min_visible=1)
OUTCOMES = ("Right", "One of these", "Wrong", "Missed", "False")


def outcome(detection, truth):
    """A stranger is rightly left unnamed. A face, where there is one to see, must also lie the right way round."""
    if detection is None:
        return "Missed" if truth.part else "Right"
    if detection.candidates:
        allowed = {candidate.part for candidate in detection.candidates}
        return "One of these" if truth.part in allowed or not truth.part else "Wrong"
    if detection.part != truth.part:
        return "Wrong"
    if truth.model.face and not truth.mirrored:
        found, true = (
            project(pose, truth.model.face.corners) for pose in (detection.transform, truth.scene_from_model)
        )
        if np.hypot(*(found - true).T).mean() > 3 * TOLERANCE * truth.diameter:
            return "Wrong" if detection.angle_known and detection.symmetry == 1 else "One of these"
    return "Right"


def judge(detections, scene):
    left, outcomes = list(detections), Counter()
    for truth in (*scene.placements, *scene.strangers):
        there = (each for each in left if outline_distance(each.outline, truth.outline) <= TOLERANCE * truth.diameter)
        if detection := next(there, None):
            left.remove(detection)
        outcomes[outcome(detection, truth)] += 1
    return outcomes + Counter(["False"] * len(left))


def row(title, index, parts, count, setting=APART):
    """Print a row, and give the share that is right, with false finds counted against it, and the median time."""
    rng, outcomes, seconds = np.random.default_rng(SEED), Counter(), []
    for _ in range(count):
        scene = compose(parts, setting, rng)
        start = time.process_time()
        result = recognize(index, scene.pixels)
        seconds.append(time.process_time() - start)
        outcomes += judge(result.detections, scene)
    cells = (title, outcomes.total() - outcomes["False"], *(outcomes[name] for name in OUTCOMES))
    print(f"| {' | '.join(map(str, cells))} | {1000 * np.median(seconds):.0f} |", flush=True)
    return outcomes["Right"] / outcomes.total(), np.median(seconds)


def main(count=40):
    rng = np.random.default_rng(SEED)
    printed = prints.printed_parts(MANY + 200, rng)
    # Each fifth of the first prints is left out of the catalogue, and so is a stranger with close relatives in it.
    kin, unrelated = printed[4:500:5], printed[-90:]
    cards = [part for part in printed if part not in kin][:MANY]
    etched = [part for number in range(4) for part in prints.etched_revisions(rng, name=f"plate-{number}")]
    links = [prints.marked_link(rng)]
    few, many, drawn = Index.train(cards[:FEW]), Index.train(cards), Index.train([*etched, *links])
    face_down = replace(APART, turned_over=1)

    print(f"| Scenes | Parts shown | {' | '.join(OUTCOMES)} | Time, ms |\n|---|" + "--:|" * (len(OUTCOMES) + 2))
    _, base = row(f"{FEW} prints of one outline", few, cards[:FEW], count)
    right, seconds = row(f"{MANY:,} prints of one outline", many, cards, count)
    row("The same in heaps, where the telling place may be covered", many, cards, count, PRINTS)
    row("Prints that are not among those", many, [replace(part, name="") for part in unrelated], count)
    row(
        "Strangers that differ from one only in a number or a symbol",
        many,
        [replace(part, name="") for part in kin],
        count,
    )
    row("Etched revisions, one of them blank", drawn, etched, count)
    row("The same, face down", drawn, etched, count, face_down)
    row("A symmetric part with a mark", drawn, links, count)
    print(f"\n{MANY:,} prints are told apart at {right:.3f}, in {seconds / base:.2f} times the time of {FEW}.")
    return right >= LEAST_RIGHT and seconds <= MOST_SLOWING * base


if __name__ == "__main__":
    cv2.setNumThreads(1)
    sys.exit(not main(*map(int, sys.argv[1:])))
