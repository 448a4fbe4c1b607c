"""The figures for thick parts in docs/guide/checking.md and measuring.md, on path-traced photos of the marker sheet.

python -m tests.benchmarks.thick_parts FOLDER [--seed N] [--scenes N] [--faults]

The scenes are kept in FOLDER.
"""

import argparse
import pickle
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from recognition import Index, Measuring, Part, Spec, recognize
from recognition.geometry.lenses import FILM_DIAGONAL
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import project, similarity
from recognition.measuring.calibration import sheets
from recognition.reading.sizes import box_sides
from recognition.synthetic.benches import DEFECTS, spoiled
from recognition.synthetic.camera import Camera
from tests.benchmarks import path_tracing
from tests.benchmarks.measuring import drawings, table

SIZE, PX_PER_MM, MOST_TILT = (2000, 1500), 5.4, np.radians(30)
PIXEL = 1 / PX_PER_MM / np.cos(MOST_TILT)  # mm, as seen at the greatest tilt
TOLERANCE = 1.5 * PIXEL
THICKNESSES = (1, 2, 3, 4, 5, 6)
PAGE, INK = sheets.SHEETS["a4"], 0.04
GAMMA = 2.2


@dataclass(frozen=True, eq=False)
class Piece:
    part: Part
    made: Outline
    thickness: float
    material: str
    scene_from_model: np.ndarray  # of its top
    defects: list  # the kind, size in mm and place in the drawing of each


def traced(light, camera, px_per_mm, blanks, rng):
    """A photo and its pieces. Each blank is a part, its outline as made, its thickness, its defects and its place."""

    def scene_from_height(z):
        return camera.scene_from_table(-z * px_per_mm) @ similarity(px_per_mm)

    lights, pieces = path_tracing.room(rng), []
    for part, made, thickness, defects, place in blanks:
        middle = shapely.get_coordinates(shapely.minimum_bounding_circle(made.polygon).centroid)[0]
        pose = similarity(1, rng.uniform(0, 360), tuple(place)) @ similarity(shift=tuple(-middle))
        name = str(rng.choice(list(path_tracing.MATERIALS)))
        shape, material = made.transformed(pose).polygon, path_tracing.MATERIALS[name]
        path_tracing.lay(light, shape, thickness, material, scene_from_height, lights, rng)
        pieces.append(Piece(part, made, thickness, name, scene_from_height(thickness) @ pose, defects))
    return exposed(light, rng), pieces


def exposed(light, rng):
    """The lens blurs linear light. Highlights are rolled off, and sharpening comes after the noise."""
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.4, 1.2)) * np.float32(rng.uniform(0.3, 1.1))
    levels = 255 * cv2.pow(np.tanh(light), 1 / GAMMA)
    levels += np.float32(rng.uniform(1, 3)) * rng.standard_normal(levels.shape, np.float32)
    gain = rng.uniform(0, 0.6)
    pixels = cv2.addWeighted(levels, 1 + gain, cv2.GaussianBlur(levels, (0, 0), 1.3), -gain, 0, dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(85, 96))])[1]


def decoded(photo):
    return cv2.imdecode(photo, cv2.IMREAD_COLOR_RGB)


def sheet_seen_by(camera):
    """Linear light, with the middle of the sheet at the table's origin."""
    density = 10
    drawn = sheets.draw_page(PAGE)
    drawn = cv2.resize(
        drawn, None, fx=density / sheets.DOTS_PER_MM, fy=density / sheets.DOTS_PER_MM, interpolation=cv2.INTER_AREA
    )
    mm_from_dots = similarity(1 / density, 0, tuple(0.5 / density - np.array(PAGE.size) / 2))
    scene_from_dots = camera.scene_from_table() @ similarity(PX_PER_MM) @ mm_from_dots
    page = cv2.GaussianBlur(np.float32(INK + (1 - INK) / 255 * drawn), (0, 0), 0.6)
    return cv2.merge([cv2.warpPerspective(page, scene_from_dots, SIZE, borderValue=0.3)] * 3)


def catalogue(seed):
    """Small parts and large ones. Each has one thickness."""
    parts = drawings(np.random.default_rng(seed), 72, (38, 46))
    large = drawings(np.random.default_rng([seed, 0, 0, 1]), 12, (92, 100))
    parts += [Part(f"large-{part.name}", part.views) for part in large]
    order = np.random.default_rng(seed).permutation(len(parts))
    return parts, {parts[row].name: THICKNESSES[n % len(THICKNESSES)] for n, row in enumerate(order)}


def scene(parts, thicknesses, number, rng):
    """Eight small parts, or in every sixth scene two large ones. Every other part has one defect."""
    stock, (columns, rows) = (parts[72:], (2, 1)) if number % 6 == 5 else (parts[:72], (4, 2))
    camera = Camera(SIZE, rng.uniform(0, MOST_TILT), rng.uniform(0, 360), SIZE[0] * rng.uniform(0.8, 1.4), 0)
    cell, blanks = np.ptp(PAGE.free_area, axis=0) / (columns, rows), []
    for n, row in enumerate(rng.choice(len(stock), columns * rows, replace=False)):
        part, spoilt = stock[row], None
        kind, size = str(rng.choice(DEFECTS)), PIXEL * (3 if rng.random() < 0.4 else rng.uniform(3, 10))
        if (n + number) % 2:
            spoilt = spoiled(part.views[0], kind, size, rng)
        made, defects = (spoilt[0], [(kind, size, spoilt[1])]) if spoilt else (part.views[0], [])
        place = (np.array([n % columns, n // columns]) - (columns / 2 - 0.5, rows / 2 - 0.5)) * cell
        blanks.append((part, made, thicknesses[part.name], defects, place))
    focal_length = round(camera.focal * FILM_DIAGONAL / np.hypot(*SIZE))  # as EXIF states it
    return *traced(sheet_seen_by(camera), camera, PX_PER_MM, blanks, rng), focal_length


def kept(file, make):
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(make()))
    return pickle.loads(file.read_bytes())


def detection_of(result, piece):
    shape = piece.part.views[0].transformed(piece.scene_from_model).polygon
    near = [each for each in result.detections if shape.centroid.distance(shapely.Point(each.centre)) < 25]
    return next((each for each in near if each.part == piece.part.name), None)


def outcome_of(found, piece):
    """A defect counts as found only if a finding lies at its place."""
    if found is None:
        return "missed"
    check = found.inspection
    for *_, place in piece.defects if check.findings else ():
        place = project(piece.scene_from_model, place)
        if not any(np.linalg.norm(each.place - place) < each.radius + 15 for each in check.findings):
            return "elsewhere"
    return check.result


def off_size(part, rng):
    """Up to 0.5 % along each side, so that the drawing's size is no answer."""
    [view], factors = part.views, rng.uniform(0.995, 1.005, 2)
    if "plain" in part.name:  # it is symmetric, so nothing tells its sides apart
        factors[1] = factors[0]
    stretch = np.linalg.solve(box_sides(view), box_sides(view) * factors[:, None])
    return Part(part.name, (replace(view, rings=tuple(ring @ stretch for ring in view.rings)),))


def report(tallies, errors):
    def share(tally, group, outcome):
        return f"{tally[group, outcome]} of {tally[group] - tally[group, 'missed']}"

    rows = [
        (
            label,
            f"{tally['bad', 'missed'] + tally['good', 'missed']} of {tally['bad'] + tally['good']}",
            share(tally, "bad", "fail"),
            tally["bad", "pass"],
            *(share(tally, "good", outcome) for outcome in ("fail", "pass")),
        )
        for label, tally in sorted(tallies.items())
    ]
    headings = ("Not recognised", "Defects found", "Defects passed", "Good parts failed", "Good parts passed")
    table(("Thickness", *headings), rows)
    rows = [
        (label, f"{sum(np.less_equal(some, 0.2))} of {len(some)}", f"{np.median(some):.2f}", f"{max(some):.2f}")
        for label, some in sorted(errors.items())
    ]
    table(("Thickness", "Within 0.2 mm", "Median error, mm", "Worst, mm"), rows)


def main(folder, seed, scenes, faults):
    parts, thicknesses = catalogue(seed)
    rng, tallies, errors = np.random.default_rng(seed), defaultdict(Counter), defaultdict(list)
    runs = ((Index.train(parts), TOLERANCE), (Index.train([off_size(part, rng) for part in parts]), None))
    for number in range(scenes):
        rng, file = np.random.default_rng([seed, number + 1]), folder / f"sheet-{seed}-{number}.pickle"
        photo, pieces, focal_length = kept(file, lambda n=number, rng=rng: scene(parts, thicknesses, n, rng))
        results = []
        for index, tolerance in runs:
            specs = {name: Spec(thickness, tolerance) for name, thickness in thicknesses.items()}
            measuring = Measuring(focal_length=focal_length, specs=specs)
            results.append(recognize(index, decoded(photo), measuring=measuring))
        for piece in pieces:
            checked, measured = (detection_of(each, piece) for each in results)
            group, outcome, error = "bad" if piece.defects else "good", outcome_of(checked, piece), 0
            labels = (f"{piece.thickness} mm", "All")
            for label in labels:
                tallies[label].update([group, (group, outcome)])
            if group == "good" and (size := measured and measured.millimetres):
                error = np.abs((size.length, size.width) - np.hypot(*box_sides(piece.made).T)).max()
                for label in labels:
                    errors[label].append(error)
            if faults and (error > 0.2 or outcome == "missed" or (outcome == "fail") != (group == "bad")):
                findings = checked and [each.kind for each in checked.inspection.findings]
                facts = piece.part.name, piece.material, piece.thickness, [each[:2] for each in piece.defects]
                print(number, *facts, outcome, findings, f"{error:.2f}", flush=True)
    report(tallies, errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--scenes", type=int, default=60)
    parser.add_argument("--faults", action="store_true")
    main(**vars(parser.parse_args()))
