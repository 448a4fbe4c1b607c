"""OpenCV's template matchers. This runs in an environment with only opencv-contrib.

python opencv_matchers.py JOB.json ANSWERS.json

Both are told the sizes at which a pattern lies and how many copies a scene may hold. Their templates are made before
the clock starts. A pose is z -> turn * z + place in complex numbers, from the pattern's middle.
"""

import cmath
import itertools
import json
import math
import sys
import time
from pathlib import Path

import cv2
import numpy as np

SIZE_STEP = 1.12
MARGIN = 2  # pixels round a window in which a pose is refined
LOWER_EACH_LEVEL = 0.9  # the least correlation
SPARE = 5  # peaks that are followed beyond the number of copies


def sizes_between(least, most):
    return np.geomspace(least, most, 1 + math.ceil(math.log(most / least) / math.log(SIZE_STEP)))


def middle_of(picture):
    return complex(picture.shape[1] - 1, picture.shape[0] - 1) / 2


def window(picture, turn, place, size, **options):
    """What lies round a place, with the turn undone."""
    start = place - turn * complex(size[0] - 1, size[1] - 1) / 2
    matrix = np.array([[turn.real, -turn.imag, start.real], [turn.imag, turn.real, start.imag]])
    return cv2.warpAffine(picture, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, **options)


def pyramid_of(picture, levels):
    return list(itertools.accumulate(range(levels), lambda level, _: cv2.pyrDown(level), initial=picture))


def apart(guesses, pattern):
    """The best guess in each place."""
    places = []
    for score, turn, place in sorted(guesses, key=lambda guess: -guess[0]):
        if all(abs(place - other) > 0.5 * abs(turn) * min(pattern.shape) for other in places):
            places.append(place)
            yield score, turn, place


def top_level(pattern, sizes, top_size):
    return max(round(math.log2(math.sqrt(pattern.size * sizes[0] * sizes[-1]) / top_size)), 0)


def turn_step(template):
    """It moves the corners by about two pixels."""
    return 2 / abs(middle_of(template))


def refiner(pattern, sizes, threshold, first):
    """Normalised correlation at three turns round a pose, in each level from `first` down."""
    templates = pyramid_of(pattern, first)
    steps = [turn_step(template) for template in templates]

    def tried(scene, level, turn, place):
        size = [side + 2 * MARGIN for side in templates[level].shape[::-1]]
        scores = cv2.matchTemplate(window(scene, turn, place / 2**level, size), templates[level], cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        shift = complex(x + vertex(scores[y], x), y + vertex(scores[:, x], y)) - middle_of(scores)
        return score, turn, place + 2**level * turn * shift

    def refined(levels, score, turn, place):
        for level in range(first, -1, -1):
            for change in (1j * steps[level], steps[level])[: 1 + (len(sizes) > 1)]:
                three = [tried(levels[level], level, turn * cmath.exp(way * change), place) for way in (-1, 0, 1)]
                best = int(np.argmax(scores := [each[0] for each in three]))
                score, turn, place = three[best]
                turn *= cmath.exp(vertex(scores, best) * change)
            if score < threshold * LOWER_EACH_LEVEL**level:
                return
        yield score, turn, place

    return refined


def match_template(pattern, sizes, copies, threshold, top_size):
    """Normalised correlation at every turn in the top level, whose peaks are refined in those below."""
    top = top_level(pattern, sizes, top_size)
    template, refined = pyramid_of(pattern, top)[top], refiner(pattern, sizes, threshold, max(top - 1, 0))
    count = math.ceil(math.tau / turn_step(template))
    turns = np.outer(sizes, np.exp(1j * math.tau * np.arange(count) / count)).ravel().tolist()

    def peaks(scene, turn):
        """The scene is turned, since a turned template would need a mask, which takes several times as long."""
        height, width = scene.shape
        cos, sin = abs((1 / turn).real), abs((1 / turn).imag)
        size = (
            max(int(cos * width + sin * height), template.shape[1]),
            max(int(sin * width + cos * height), len(template)),
        )
        turned = window(scene, turn, middle_of(scene), size, borderMode=cv2.BORDER_REPLICATE)
        scores = cv2.matchTemplate(turned, template, cv2.TM_CCOEFF_NORMED)
        for _ in range(copies):
            _, score, _, at = cv2.minMaxLoc(scores)
            if score < threshold * LOWER_EACH_LEVEL**top:
                return
            yield score, turn, 2**top * (middle_of(scene) + turn * (complex(*at) - middle_of(scores)))
            cv2.circle(scores, at, min(template.shape) // 2, -1, -1)

    def find(scene):
        levels = pyramid_of(scene, top)
        guesses = apart((peak for turn in turns for peak in peaks(levels[top], turn)), pattern)
        return [each for guess in itertools.islice(guesses, copies + SPARE) for each in refined(levels, *guess)]

    return find


def vertex(scores, at):
    """Of the parabola through a peak and its neighbours."""
    if not 0 < at < len(scores) - 1:
        return 0
    return float((scores[at - 1] - scores[at + 1]) / (2 * (scores[at - 1] + scores[at + 1] - 2 * scores[at]) - 1e-9))


def line_mod(pattern, sizes, copies, threshold, reduction, turns):
    features = min(int(math.sqrt(pattern.size) * sizes[0] / reduction), 63)  # a small pattern has no more
    detector = cv2.linemod.Detector([cv2.linemod.ColorGradient.create(10, features, 20)], [5, 8])
    small, poses = pyramid_of(pattern, reduction // 2)[-1], []
    for turn in np.outer(sizes, np.exp(1j * math.tau * np.arange(turns) / turns)).ravel().tolist():
        size = [2 * int(abs(turn * middle_of(small))) + 16] * 2
        picture = window(small, 1 / turn, middle_of(small), size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.erode(window(np.full_like(small, 255), 1 / turn, middle_of(small), size), np.ones((5, 5)))
        # OpenCV takes features only along a mask's border, so a grid of holes lets it take them anywhere.
        mask[(np.indices(size) % 4 < 2).all(0)] = 0
        number, box = detector.addTemplate([cv2.merge([picture] * 3)], "pattern", mask)
        if number >= 0:
            poses.append((turn, middle_of(picture) - complex(*box[:2])))

    def find(scene):
        grey = pyramid_of(scene, reduction // 2)[-1]
        below, right = (-side % 80 for side in grey.shape)  # its levels' sides must divide by 5 and by 8
        colour = cv2.cvtColor(cv2.copyMakeBorder(grey, 0, below, 0, right, cv2.BORDER_REPLICATE), cv2.COLOR_GRAY2BGR)
        matches = detector.match([colour], 100 * threshold)[0][: 100 * copies] if poses else []
        guesses = (
            (each.similarity / 100, turn, reduction * (complex(each.x, each.y) + middle))
            for each in matches
            for turn, middle in [poses[each.template_id]]
        )
        return list(itertools.islice(apart(guesses, pattern), copies + SPARE))

    return find


def refined_line_mod(pattern, sizes, copies, **options):
    """LINE-MOD's poses are several pixels off. Only as many as there are copies are refined, from a level of 40 px."""
    guess, first = line_mod(pattern, sizes, copies, **options), top_level(pattern, sizes, 40)
    refined = refiner(pattern, sizes, 0.5, first)

    def find(scene):
        levels = pyramid_of(scene, first)
        return [each for pose in guess(scene)[:copies] for each in refined(levels, *pose)]

    return find


def answer(find, pattern, scene, runs):
    seconds = []
    for _ in range(runs):
        start, guesses = time.process_time(), find(scene)
        seconds.append(time.process_time() - start)
    finds = [(score, turn, place - turn * middle_of(pattern)) for score, turn, place in apart(guesses, pattern)]
    poses = [(score, [[a.real, -a.imag, b.real], [a.imag, a.real, b.imag], [0, 0, 1]]) for score, a, b in finds]
    return {"seconds": min(seconds), "finds": poses}


def main(job_file, answers_file):
    cv2.setNumThreads(1)
    job, answers = json.loads(Path(job_file).read_text()), []
    matcher = {"matchTemplate": match_template, "LINE-MOD": line_mod, "LINE-MOD, refined": refined_line_mod}[
        job["peer"]
    ]
    for pattern_file, scene_file in job["cases"]:
        pattern, scene = (cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in (pattern_file, scene_file))
        find = matcher(pattern, sizes_between(*job["scales"]), job["copies"], **job["options"])
        answers.append(answer(find, pattern, scene, job["runs"]))
    Path(answers_file).write_text(json.dumps(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
