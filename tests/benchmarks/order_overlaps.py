"""How often overlapping photos are noticed, and unrelated ones mistaken for them.

python -m tests.benchmarks.order_overlaps [SEED]
"""

import sys
from collections import Counter

import numpy as np

from recognition.orders.overlaps import find_overlaps
from tests.tables_of_parts import PLATES, WASHERS, photograph, spread

TRIALS = 100
TABLES = {"8 mixed plates": (PLATES, 8), "30 mixed plates": (PLATES, 30), "60 identical washers": (WASHERS, 60)}


def trial(parts, per_photo, rng, counts):
    table = spread(parts, per_photo, rng)
    first, in_first = photograph(table, 0, rng, missed=0.02)
    second, in_second = photograph(table, rng.uniform(0, 1500), rng, missed=0.02)
    unrelated, _ = photograph(spread(parts, per_photo, rng), 0, rng)
    shared = {(in_first.index(n), in_second.index(n)) for n in set(in_first) & set(in_second)}
    found, mistaken = find_overlaps([first, second]), find_overlaps([first, unrelated])
    if shared:
        counts["overlapping"] += 1
        right = found and set(found[0].pairs) == shared
        counts["missed" if not found else "asked" if not found[0].sure else "right" if right else "wrong"] += 1
    counts.update("merged" if each.sure else "needless" for each in mistaken)


def far_apart(parts, per_photo, rng):
    """Of the pairs that overlap surely when matched alone, how many are found 50 places apart among 100 photos."""
    tables = [spread(parts, per_photo, rng) for _ in range(50)]
    photos = [photograph(table, 0, rng, missed=0.02)[0] for table in tables]
    photos += [photograph(table, rng.uniform(0, 1500), rng, turn=360, missed=0.02)[0] for table in tables]
    sure = {(n, n + 50) for n in range(50) if any(each.sure for each in find_overlaps(photos[n::50]))}
    found = {(each.first, each.second) for each in find_overlaps(photos) if each.sure}
    return f"{len(sure & found)} of {len(sure)}"


def main(seed):
    print("| In a photo | Overlapping pairs | Counted right | Asked | Counted wrong | Not noticed |", end="")
    print(f" Of {TRIALS} unrelated pairs: asked | merged | Sure pairs found among 100 photos |\n|---|" + "--:|" * 8)
    for name, (parts, per_photo) in TABLES.items():
        rng, counts = np.random.default_rng(seed), Counter()
        for _ in range(TRIALS):
            trial(parts, per_photo, rng, counts)
        cells = [counts[key] for key in ("overlapping", "right", "asked", "wrong", "missed", "needless", "merged")]
        print(f"| {name} | {' | '.join(map(str, cells))} | {far_apart(parts, per_photo, rng)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 7)
