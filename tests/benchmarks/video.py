"""Tracking: the pieces that are counted once, and its time beside that of recognising each frame afresh.

python -m tests.benchmarks.video [SEED]           the table of clips
python -m tests.benchmarks.video [SEED] live      how long a live tracker holds each frame
python -m tests.benchmarks.video [SEED] hour      memory over an hour of a belt
"""

import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import psutil

from recognition import Index, recognize, warm_up
from recognition.synthetic import clips, shapes
from recognition.synthetic.grounds import TEXTURES
from recognition.tracking import Tracker
from tests.clips import Run, interrupted

CLIPS, SECONDS, LENGTH, PIECES, KINDS = 3, 10, 3, 18, 5
SIZE = clips.TABLE.size
AFRESH_EVERY = 50  # frames


def table(parts, rng, grounds=TEXTURES):
    kinds = rng.choice(len(parts), KINDS)
    setting = replace(clips.TABLE, grounds=grounds, strangers=(2, 2), turned_over=0.3)
    return clips.table_of([parts[number] for number in rng.choice(kinds, PIECES)], setting, LENGTH, rng)


SCENARIOS = {
    "A belt that halts": lambda parts, rng: clips.belt(table(parts, rng), SIZE, SECONDS, 2),
    "A plain belt between rails": lambda parts, rng: clips.belt(table(parts, rng, ("paper",)), SIZE, SECONDS, 1, 0.3),
    "A belt, and an arm that passes": lambda parts, rng: replace(
        clips.belt(table(parts, rng), SIZE, SECONDS), hands=((1.5, 3), (4, 6.5), (7.5, 8.5))
    ),
    "By hand, there and back": lambda parts, rng: clips.sweep(table(parts, rng), SIZE, SECONDS, rng),
    "The same, looking away for 2 s": lambda parts, rng: interrupted(
        clips.sweep(table(parts, rng), SIZE, SECONDS, rng), 170, 230
    ),
}


def seconds_of(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def tracked(index, frames):
    tracker = Tracker(index)
    for frame in frames:
        tracker.feed(*frame)


def compare(index, parts, seed):
    cv2.setNumThreads(1)
    print("| Clip | Pieces | Counted once | Too many | Centre's error, px | ms a frame | Times as fast as afresh |")
    print("|---|" + "--:|" * 6)
    for name, make in SCENARIOS.items():
        rng, counts, errors, seconds = np.random.default_rng([seed, *name.encode()]), np.zeros(3, int), [], np.zeros(2)
        for _ in range(CLIPS):
            frames = list((clip := make(parts, rng)).frames())
            run = Run(Tracker(index), clip, frames)
            counts += len(clip.table.placements), run.right, len(run.tally) - run.right
            errors += run.errors
            afresh = [seconds_of(recognize, index, pixels) for pixels, _ in frames[::AFRESH_EVERY]]
            seconds += np.array([seconds_of(tracked, index, frames) / len(frames), np.mean(afresh)]) / CLIPS
        figures = f"{np.median(errors):.1f} | {1000 * seconds[0]:.1f} | {seconds[1] / seconds[0]:.0f}"
        print(f"| {name} | {' | '.join(map(str, counts))} | {figures} |", flush=True)


def live(index, parts, seed):
    rng, waits = np.random.default_rng(seed), []
    clip, tracker = SCENARIOS["By hand, there and back"](parts, rng), Tracker(index, live=True)
    frames, start = list(clip.frames()), time.perf_counter()
    for pixels, moment in frames:
        time.sleep(max(start + moment - time.perf_counter(), 0))
        [piece.detection for piece in tracker.feed(pixels, moment).in_view]
        waits.append(1000 * (time.perf_counter() - start - moment))
    tracker.finish()
    median, most = np.percentile(waits, (50, 99))
    print(f"{tracker.count} of {len(clip.table.placements)} pieces; {median:.0f} ms a frame, 99 % within {most:.0f} ms")


def hour(index, parts, seed):
    """The belt is a loop, which the tracker cannot know."""
    cv2.setNumThreads(1)
    scene, tracker = table(parts, np.random.default_rng(seed), ("wood",)), Tracker(index)
    pixels, length = np.hstack([scene.pixels] * 2), scene.pixels.shape[1]
    for number in range(round(3600 * clips.RATE) + 1):
        left, moment = 8 * number % length, number / clips.RATE
        tracker.feed(pixels[:, left : left + SIZE[0]].copy(), moment)
        if moment in (60, 600, 1200, 1800, 2400, 3000, 3600):
            passed = (8 * number + SIZE[0]) / length * len(scene.placements)
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"{moment / 60:.0f} min: {tracker.count} pieces of about {passed:.0f}, {memory:.1f} MB", flush=True)


def main(seed=1, task="compare"):
    parts = shapes.catalogue(200, np.random.default_rng(int(seed)), (shapes.plate,))
    warm_up()
    {"compare": compare, "live": live, "hour": hour}[task](Index.train(parts), parts, int(seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
