"""The figures of docs/guide/measuring.md and docs/guide/checking.md, on generated scenes.

python -m tests.benchmarks.measuring [--seed N] [--share X] [--faults] [sizes] [twins] [defects] [speed]
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import shapely

from recognition import Index, Part, recognize
from recognition.geometry.transforms import project
from recognition.measuring.calibration.markers import shows_a_marker
from recognition.measuring.settings import Measuring, Spec
from recognition.reading.sizes import box_sides
from recognition.synthetic import shapes
from recognition.synthetic.benches import DEFECTS, SHEET, compose_bench, sized, spoiled
from recognition.synthetic.grounds import TEXTURES
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT, CLUTTER

PHOTO = replace(SHEET, blur=(0.6, 1.5), noise=(1, 4), contrast=130, turned_over=0.3, grounds=("wood", "stone", "paper"))
PHONE = replace(PHOTO, size=(4000, 3000), px_per_mm=10.5, tilt=(0, 40), blur=(0.8, 2), distortion=0.005)
LOOSE_PARTS = replace(PHOTO, size=(1280, 960), px_per_mm=4.0, thickness_mm=0)
TOLERANCE_PX = 1.5  # half of the smallest defect


def table(headings, rows):
    for row in (headings, ["---"] + ["--:"] * (len(headings) - 1), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def detection_at(result, placement):
    centre = shapely.get_coordinates(placement.outline.polygon.centroid)[0]
    near = [each for each in result.detections if np.linalg.norm(each.centre - centre) < 0.1 * placement.diameter]
    return max(near, key=lambda each: each.outline.polygon.area, default=None)


def drawings(rng, count, diameters, makers=(shapes.plate, shapes.plate, shapes.plain, shapes.polygon)):
    return [
        Part(part.name, (sized(part.views[0], rng.uniform(*diameters)),))
        for part in shapes.catalogue(count, rng, makers)
    ]


def sizes(rng, share, faults):
    """Each part is made up to 0.5 % off its drawing along each side, so that the drawing's size is no answer."""
    parts = [
        Part(part.name, (sized(view, 100 * view.diameter / np.linalg.norm(box_sides(view)[0])),))
        for part in drawings(rng, 12, (100, 100), (shapes.plate, shapes.plate, shapes.plain))
        for view in part.views
    ]
    index, rows = Index.train(parts), []
    cases = [("No thickness", 0, None, 30), ("3 mm thick, stated", 3, 3, 10), ("3 mm thick, not stated", 3, None, 4)]
    for label, thickness, stated, count in cases:
        errors, tried = [], 0
        for number in range(max(round(count * share), 1)):
            part = parts[number % len(parts)]
            sides, factors = box_sides(part.views[0]), rng.uniform(0.995, 1.005, 2)
            if part.name.startswith("plain"):  # it is symmetric, so nothing tells its sides apart
                factors[1] = factors[0]
            stretch = np.linalg.solve(sides, sides * factors[:, None])
            made = replace(part.views[0], rings=tuple(ring @ stretch for ring in part.views[0].rings))
            setting = replace(PHONE, thickness_mm=thickness, tilt=(12, 40) if thickness else (0, 40))
            bench = compose_bench([Part(part.name, (made,))], setting, rng, rng.choice(["a4", "letter"]))
            result = recognize(index, bench.scene.pixels, measuring=Measuring(spec=Spec(thickness=stated)))
            for placement in bench.scene.placements:
                tried += 1
                found = detection_at(result, placement)
                if size := found and found.millimetres:
                    errors.append(np.abs((size.length, size.width) - np.hypot(*sides.T) * factors).max())
                if faults and (not size or errors[-1] > 0.1):
                    print(label, number, part.name, size and errors[-1], bench.camera, bool(result.scale))
        within = f"{sum(error <= 0.2 for error in errors)} of {tried}"
        rows.append((label, f"{len(errors)} of {tried}", within, f"{np.median(errors):.3f}", f"{max(errors):.3f}"))
    table(("100 mm part", "Measured", "Within 0.2 mm", "Median error, mm", "Worst, mm"), rows)


def twins(rng, share, faults):
    """Every shape comes in three sizes, each 5 % larger than the last."""
    firsts = drawings(rng, 12, (16, 45), (shapes.plate, shapes.plain))
    parts = [
        Part(f"{part.name}/{step}", (sized(part.views[0], part.views[0].diameter * 1.05**step),))
        for part in firsts
        for step in range(3)
    ]
    known = drawings(rng, 6, (50, 70), (shapes.plate,))
    index, rows = Index.train(parts + known), []
    cases = [
        ("Marker sheet, tilt up to 40°", replace(PHOTO, tilt=(0, 40)), "a4", Measuring(), 0),
        ("`--px-per-mm`", LOOSE_PARTS, None, Measuring(px_per_mm=LOOSE_PARTS.px_per_mm), 0),
        ("Two other parts, tilt up to 30°", replace(LOOSE_PARTS, tilt=(0, 30), grounds=("paper",)), None, None, 2),
    ]
    for label, setting, markers, measuring, witnesses in cases:
        tally = Counter()
        for number in range(max(round(25 * share), 1)):
            chosen = [*rng.choice(known, witnesses), *rng.choice(parts, 8)]
            scene = compose_bench(chosen, setting, rng, markers).scene
            result = recognize(index, scene.pixels, measuring=measuring)
            for placement in (each for each in scene.placements if "/" in each.part):
                found = detection_at(result, placement)
                outcome = "missed" if not found else "undecided" if found.candidates else found.part == placement.part
                tally[outcome] += 1
                if faults and outcome is not True:
                    print(label, number, placement.part, outcome, found and [each.part for each in found.candidates])
        right = f"{100 * tally[True] / tally.total():.1f} %"
        rows.append((label, tally.total(), right, tally["undecided"], tally[False], tally["missed"]))
    table(("Scale from", "Twins", "Named rightly", "Undecided", "Named wrongly", "Not found"), rows)


CHECKED = {
    "Marker sheet, tilt up to 30°": (replace(PHOTO, tilt=(0, 30)), "a4"),
    "Light table": (replace(LOOSE_PARTS, grounds=(), jpeg=None), None),
    "Light table, heaps": (replace(LOOSE_PARTS, grounds=(), jpeg=None, min_visible=0.6, strangers=(0, 1)), None),
    "Marker sheet; parts as pale as their shadows": (replace(PHOTO, contrast=60), "a4"),
    "Textured tables": (replace(LOOSE_PARTS, grounds=TEXTURES), None),
    "Marker sheet; printed, stained, shiny": (replace(PHOTO, finishes=("printed", "stained", "shiny")), "a4"),
}


def defect_trials(rng, parts, setting, markers):
    """A scene in which every other part has one defect of 3 to 10 px, and for each placement that defect."""
    made, defects = [], {}
    for number, part in enumerate(rng.choice(parts, 6)):
        kind, size = rng.choice(DEFECTS), 3.0 if rng.random() < 0.4 else rng.uniform(3, 10)
        # Tilt shortens the far side of the table.
        spoilt = number % 2 and spoiled(
            part.views[0], kind, size / setting.px_per_mm / np.cos(np.radians(setting.tilt[1])), rng
        )
        made.append(Part(part.name, (spoilt[0],)) if spoilt else part)
        if spoilt:
            defects[spoilt[0]] = (kind, size, spoilt[1])
    scene = compose_bench(made, setting, rng, markers).scene
    for placement in scene.placements:
        others = [each.outline.polygon for each in (*scene.placements, *scene.strangers) if each is not placement]
        if defect := defects.get(placement.model):
            place = project(placement.scene_from_model, defect[2])
            hidden = any(other.distance(shapely.Point(place)) < 30 for other in others)
            defect = (*defect[:2], place, hidden)
        yield scene, placement, defect


def defects(rng, share, faults):
    parts = drawings(rng, 24, (45, 75))
    index, rows = Index.train(parts), []
    for row, (label, (setting, markers)) in enumerate(CHECKED.items()):
        tally, spec = (
            Counter(),
            Spec(setting.thickness_mm, TOLERANCE_PX / setting.px_per_mm / np.cos(np.radians(setting.tilt[1]))),
        )
        measuring = Measuring(px_per_mm=None if markers else setting.px_per_mm, spec=spec)
        for number in range(max(round((100 if row < 3 else 25) * share), 1)):
            result = None
            for scene, placement, defect in defect_trials(rng, parts, setting, markers):
                result = result or recognize(index, scene.pixels, measuring=measuring)
                found = detection_at(result, placement)
                check = found.inspection if found and found.part == placement.part else None
                outcome = check.result if check else "missed"
                if defect and outcome == "fail":
                    there = (np.linalg.norm(each.place - defect[2]) < each.radius + 15 for each in check.findings)
                    outcome = "fail" if any(there) else "elsewhere"
                group = "good" if not defect else "hidden" if defect[3] else "bad"
                tally[group] += 1
                tally[group, outcome] += 1
                if faults and group != "hidden" and outcome != ("fail" if defect else "pass"):
                    faults(scene, placement, defect, check, f"{label} {number} {outcome}")
        found, failed = (
            f"{100 * tally[each, 'fail'] / tally[each]:.1f} % of {tally[each]}" for each in ("bad", "good")
        )
        passed = f"{100 * tally['good', 'pass'] / tally['good']:.0f} %"
        rows.append(
            (label, found, tally["bad", "missed"], tally["bad", "pass"] + tally["hidden", "pass"], failed, passed)
        )
    headings = (
        "Visible defects found",
        "Part not recognised",
        "Defects passed",
        "Good parts failed",
        "Good parts passed",
    )
    table(("Scenes", *headings), rows)


def speed(rng, share, faults):
    """CPU time, each as the median over scenes of the best of three runs."""

    def milliseconds(work, pictures):
        def once(pixels):
            start = time.process_time()
            work(pixels)
            return 1000 * (time.process_time() - start)

        return f"{np.median([min(once(pixels) for _ in range(3)) for pixels in pictures]):.1f}"

    parts = drawings(rng, 20, (45, 75))
    index, checking, rows = Index.train(parts), Measuring(spec=Spec(tolerance=0.5)), []
    for label, pictures in {
        "Backlit heaps, no markers": [compose(parts, BACKLIT, rng).pixels for _ in range(8)],
        "Clutter, no markers": [compose(parts, CLUTTER, rng).pixels for _ in range(8)],
        "12 megapixels, marker sheet": [compose_bench(parts[:5], PHONE, rng).scene.pixels for _ in range(2)],
    }.items():
        works = (shows_a_marker, lambda p: recognize(index, p), lambda p: recognize(index, p, measuring=checking))
        rows.append((label, *(milliseconds(work, pictures) for work in works)))
    table(("Scenes", "Looking for markers, ms", "Whole recognition, ms", "With checks, ms"), rows)


def print_fault(scene, placement, defect, check, label):
    print(
        label,
        placement.part,
        defect,
        check and (check.reasons, [(f.kind, round(f.size_mm, 2)) for f in check.findings]),
    )


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (sizes, twins, defects, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(benchmarks))
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--share", type=float, default=1, help="of the usual number of scenes")
    parser.add_argument("--faults", action="store_true")
    given = parser.parse_args()
    for name in given.names:
        benchmarks[name](np.random.default_rng(given.seed), given.share, given.faults and print_fault)
