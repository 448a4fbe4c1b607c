"""The figures of docs/guide/copying.md, on generated photos.

python -m tests.benchmarks.copying [--seed N] [--count N] [--faults]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import shapely

from recognition import Index, InputError, Measuring, Spec, recognize
from recognition.copying import copy_objects, dxf_of
from recognition.synthetic.benches import compose_bench
from tests.benches import BODY, BRACKET, disc, part
from tests.benchmarks.measuring import table
from tests.copies import SHAPES, SIX_PER_MM, distance, read_back

PHOTO = replace(SIX_PER_MM, blur=(0.6, 1.5), noise=(1, 4), contrast=130)
CONDITIONS = {
    "From above, even light": PHOTO,
    "Tilted by up to 35°, soft shadow": replace(PHOTO, tilt=(10, 35), shadow=0.4),
    "The same, 3 mm thick, stated": replace(PHOTO, tilt=(12, 35), shadow=0.4, thickness_mm=3),
}


def copies(rng, count, faults):
    rows = []
    for label, setting in CONDITIONS.items():
        errors, silent, seconds = [], 0, []
        for name in ([*SHAPES] * count)[:count]:
            pixels = compose_bench([part(name, SHAPES[name])], setting, rng).scene.pixels
            start = time.process_time()
            try:
                copied = copy_objects(pixels, Measuring(spec=Spec(setting.thickness_mm or None)))
            except InputError:
                errors.append(np.inf)
                continue
            dxf = dxf_of(copied.to_json()["objects"])
            seconds.append(time.process_time() - start)
            errors.append(distance(read_back(dxf)[0], SHAPES[name]))
            silent += errors[-1] > 0.2 and not copied.warnings
            if faults and (errors[-1] > 0.2 or copied.warnings):
                print(label, len(errors), name, f"{errors[-1]:.2f}", copied.warnings)
        within = f"{sum(error <= 0.2 for error in errors)} of {count}"
        rows.append(
            (label, within, silent, *(f"{x:.2f}" for x in (np.median(errors), max(errors), np.median(seconds))))
        )
    table(("Photo", "Within 0.2 mm", "Beyond, with no warning", "Median, mm", "Worst, mm", "Seconds"), rows)


def holes(rng, count, faults):
    """Each hole is made up to 0.5 mm off in x, y and diameter, so that the drawing is no answer."""
    index, drawn, rows = Index.train([part("bracket", BRACKET)]), np.array([[14, 42, 10], [66, 11, 8]]), []
    for label, setting in CONDITIONS.items():
        errors, measuring = [], Measuring(spec=Spec(setting.thickness_mm or None))
        for _ in range(count):
            made = drawn + rng.uniform(-0.5, 0.5, drawn.shape)
            shape = BODY - shapely.union_all([disc(x, y, diameter / 2) for x, y, diameter in made])
            pixels = compose_bench([part("made", shape)], setting, rng).scene.pixels
            for found in recognize(index, pixels, measuring=measuring).detections[:1]:
                sizes = (
                    [hole.measured for hole in found.millimetres.holes if hole.measured] if found.millimetres else []
                )
                errors += [np.abs(made - (*size.centre, size.length)).max(1).min() for size in sizes]
        if faults:
            print(label, np.round(errors, 2))
        rows.append((label, f"{len(errors)} of {2 * count}", f"{np.median(errors):.2f}", f"{max(errors):.2f}"))
    table(("Photo", "Holes measured", "Median, mm", "Worst, mm"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--count", type=int, default=12, help="of photos for each row")
    parser.add_argument("--faults", action="store_true")
    given = parser.parse_args()
    for benchmark in (copies, holes):
        benchmark(np.random.default_rng(given.seed), given.count, given.faults)
