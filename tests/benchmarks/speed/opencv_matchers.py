"""OpenCV's LINE-MOD and generalised Hough transform. This runs in an environment with only opencv-contrib.

python opencv_matchers.py JOB.json ANSWERS.json

Both are told the true range of sizes, and that no part is turned over. Each answers twice: alone, and after its best
guesses have been aligned to the edges and checked there.
"""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

TURNS, SIZE_STEP = 60, 1.07
CHECKED = 200  # guesses in a scene
LINE_REDUCTION = 2
HOUGH_REDUCTION, HOUGH_LEVELS = 4, 24


def along(rings, count):
    """Evenly spaced points and their normals, as complex numbers."""
    starts = np.concatenate(rings)
    sides = np.concatenate([np.roll(ring, -1) - ring for ring in rings])
    ends = np.cumsum(abs(sides))
    places = (np.arange(count) + 0.5) * ends[-1] / count
    side = np.searchsorted(ends, places)
    heading = sides[side] / abs(sides[side])
    return starts[side] + sides[side] - heading * (ends[side] - places), 1j * heading


def turns_and_sizes(diameters):
    sizes = np.geomspace(*diameters, 1 + round(np.log(diameters[1] / diameters[0]) / np.log(SIZE_STEP)))
    return np.outer(sizes, np.exp(2j * np.pi * np.arange(TURNS) / TURNS)).ravel()


def read(path, reduction, flags):
    return cv2.resize(cv2.imread(path, flags), None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)


def line_mod(parts, poses, scenes, threshold):
    """Templates are made from the exact outlines, which is quicker than `addTemplate` and no worse."""
    detector, corners = cv2.linemod.getDefaultLINE(), {}
    with tempfile.TemporaryDirectory() as folder:
        for name, rings in parts.items():
            points, normals = along(rings, 63)
            placed = np.outer(poses / LINE_REDUCTION, points)
            corners[name] = placed.real.min(1) + 1j * placed.imag.min(1)
            placed -= corners[name][:, None]
            labels = np.rint(np.angle(np.outer(poses, normals)) * 8 / np.pi) % 8
            levels = [
                np.rint(np.dstack([placed.real / n, placed.imag / n, labels])[:, ::n]).astype(int) for n in (1, 2)
            ]
            pyramids = [
                {"template_id": number, "templates": [_template(each[number], n) for n, each in enumerate(levels)]}
                for number in range(len(poses))
            ]
            head = {"class_id": name, "modalities": ["ColorGradient"], "pyramid_levels": 2}
            text = json.dumps(head | {"template_pyramids": pyramids}, indent=None).replace("]]", "]]\n")
            Path(folder, f"{name}.json").write_text(text)
        detector.readClasses(list(parts), f"{folder}/%s.json")
    for scene in scenes:
        start = time.process_time()
        matches = detector.match([read(scene, LINE_REDUCTION, cv2.IMREAD_COLOR)], 100 * threshold)[0]
        seconds = time.process_time() - start
        places = (complex(each.x, each.y) - corners[each.class_id][each.template_id] for each in matches)
        yield (
            seconds,
            (
                (each.similarity, each.class_id, poses[each.template_id], LINE_REDUCTION * place)
                for each, place in zip(matches, places, strict=True)
            ),
        )


def _template(features, level):
    width, height, _ = features.max(0).tolist()
    return {"width": width, "height": height, "pyramid_level": level, "features": features.tolist()}


def _edges_and_gradients(grey):
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    return cv2.Canny(smooth, 40, 100), cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)


def hough(parts, poses, scenes, threshold):
    """Ballard's transform for each turn and size. It takes parts to be darker than their ground."""
    transform, seconds, guesses = cv2.createGeneralizedHoughBallard(), np.zeros(len(scenes)), [[] for _ in scenes]
    transform.setLevels(HOUGH_LEVELS), transform.setDp(2), transform.setMinDist(8)
    traced = [_edges_and_gradients(read(scene, HOUGH_REDUCTION, cv2.IMREAD_GRAYSCALE)) for scene in scenes]
    for (name, rings), pose in itertools.product(parts.items(), poses):
        half = int(abs(pose) / HOUGH_REDUCTION / 2) + 5
        corners = [_xy(16 * (ring * pose / HOUGH_REDUCTION + complex(half, half))).astype(np.int32) for ring in rings]
        template = _edges_and_gradients(
            cv2.fillPoly(np.full((2 * half, 2 * half), 220, np.uint8), corners, 30, cv2.LINE_AA, 4)
        )
        transform.setTemplate(*template, (half, half))
        transform.setVotesThreshold(int(threshold * (most := cv2.countNonZero(template[0]))) + 1)
        for number, scene in enumerate(traced):
            start = time.process_time()
            places, votes = transform.detect(*scene)
            seconds[number] += time.process_time() - start
            if places is not None:
                for (x, y, _, _), count in zip(places.reshape(-1, 4)[:3], votes.reshape(-1, 3)[:3, 0], strict=True):
                    guesses[number].append((count / most, name, pose, HOUGH_REDUCTION * complex(x + 1.5, y + 1.5)))
    for own_seconds, own in zip(seconds, guesses, strict=True):
        yield own_seconds, sorted(own, key=lambda guess: -guess[0])


def _xy(points):
    return np.column_stack([points.real, points.imag])


def _distinct(guesses):
    seen = set()
    for score, name, pose, place in itertools.islice(guesses, 100 * CHECKED):
        cell = (name, round(np.angle(pose) * 3), round(np.log(abs(pose)) * 5), place.real // 40, place.imag // 40)
        if cell not in seen:
            seen.add(cell)
            yield score, name, pose, place


def _detection(score, name, pose, place):
    matrix = [[pose.real, -pose.imag, place.real], [pose.imag, pose.real, place.imag], [0, 0, 1]]
    return {"part": name, "score": float(score), "transform": matrix}


def alone(guesses):
    """The best guess in each place."""
    places = []
    for score, name, pose, place in guesses:
        if all(abs(place - other) > 0.3 * abs(pose) for other in places):
            places.append(place)
            yield _detection(score, name, pose, place)


def checked(parts, guesses, scene):
    """Guesses after iterative closest points, scored by the share of their outline on edges that no better one has."""
    smooth = cv2.GaussianBlur(cv2.imread(scene), (0, 0), 1.2)
    ys, xs = np.nonzero(edges := cv2.Canny(smooth, 30, 70))
    nearest = cv2.distanceTransformWithLabels(~edges, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1] - 1
    gradients = (cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1))[ys, xs]
    across = np.exp(1j * np.angle(gradients[np.arange(len(xs)), abs(gradients).argmax(1)]))
    samples, aligned = {name: along(rings, 200) for name, rings in parts.items()}, []
    for _, name, pose, place in guesses:
        for reach in (10, 7, 5, 3, 2, 1.5):
            arms, normals = samples[name][0] * pose, samples[name][1] * pose / abs(pose)
            x, y = np.rint(_xy(arms + place)).astype(int).T
            edge = nearest[y.clip(0, len(edges) - 1), x.clip(0, edges.shape[1] - 1)]
            gaps = xs[edge] + 1j * ys[edge] - arms - place
            near = (abs(gaps) < reach) & (abs((across[edge] * normals.conj()).real) > 0.9)
            effects = np.column_stack([_xy(normals), _xy(normals * arms.conj())])[near]
            step = np.linalg.lstsq(effects, (gaps * normals.conj()).real[near])[0]
            place, pose = place + complex(*step[:2]), pose * (1 + complex(*step[2:].clip(-0.1, 0.1)))
        aligned.append((name, pose, place, xs[edge[near]], ys[edge[near]]))
    taken = np.zeros_like(edges)
    for name, pose, place, x, y in sorted(aligned, key=lambda each: -len(each[3])):
        if (share := (taken[y, x] == 0).sum() / 200) > 0.35:
            yield _detection(share, name, pose, place)
            outline = [_xy(ring * pose + place).astype(np.int32) for ring in parts[name]]
            cv2.polylines(taken, outline, True, 1, 5)


def main(job_file, answers_file):
    cv2.setNumThreads(1)
    job = json.loads(Path(job_file).read_text())
    parts = {name: [np.array(ring) @ (1, 1j) for ring in rings] for name, rings in job["parts"].items()}
    matcher, answers = {"LINE-MOD": line_mod, "Generalised Hough": hough}[job["peer"]], []
    runs = matcher(parts, turns_and_sizes(job["diameters"]), job["scenes"], job["threshold"])
    for scene, (seconds, all_guesses) in zip(job["scenes"], runs, strict=True):
        guesses, start = list(itertools.islice(_distinct(all_guesses), CHECKED)), time.process_time()
        found = list(checked(parts, guesses, scene))
        both = {"seconds": seconds + time.process_time() - start, "detections": found}
        answers.append([{"seconds": seconds, "detections": list(alone(guesses))}, both])
    Path(answers_file).write_text(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
