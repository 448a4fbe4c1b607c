"""Counts on sets of real photos: python -m tests.benchmarks.real_photos SET...

A set is a folder with `models/`, `scenes/` and `counts.json`: {"scene.jpg": {"part": [least, most]}}.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from recognition import Index, read_image, read_parts, recognize

BANDS = ((0.7, 0.85), (0.85, 0.95), (0.95, 1))


def judged(detections, counts):
    """Each detection with whether it is right. Of more of a part than the scene holds, the weakest are wrong."""
    seen = Counter()
    for each in detections:
        if each.candidates:
            yield each, any(candidate.part in counts for candidate in each.candidates)
        else:
            seen[each.part] += 1
            yield each, seen[each.part] <= counts.get(each.part, (0, 0))[1]


def measure(folder):
    """The parts to find, those found, and the verdicts. An undecided detection finds nothing."""
    index, wanted, found, verdicts = Index.train(read_parts(folder / "models", print)), 0, 0, []
    for scene, counts in json.loads((folder / "counts.json").read_text()).items():
        detections = recognize(index, read_image(folder / "scenes" / scene)).detections
        named = Counter(each.part for each in detections if not each.candidates)
        wanted += sum(least for least, _ in counts.values())
        found += sum(min(least, named[part]) for part, (least, _) in counts.items())
        verdicts += [(each.score, right) for each, right in judged(detections, counts)]
    return wanted, found, verdicts


def main(folders):
    shares, everything = [], []
    print("| Set | To find | Found | False |\n|---|--:|--:|--:|")
    for folder in folders:
        wanted, found, verdicts = measure(folder)
        false = sum(not right for _, right in verdicts)
        print(f"| {folder.name} | {wanted} | {found} | {false} |", flush=True)
        shares += [(found / wanted, found / max(found + false, 1))] if wanted else []
        everything += verdicts
    if shares:
        print("\nMeans over the sets: recall {:.3f}, precision {:.3f}".format(*np.mean(shares, axis=0)))
    print("\n| Score | Count | Right |\n|---|--:|--:|")
    for low, high in BANDS:
        if some := [right for score, right in everything if low < score <= high]:
            print(f"| {low} to {high} | {len(some)} | {np.mean(some):.2f} |")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
