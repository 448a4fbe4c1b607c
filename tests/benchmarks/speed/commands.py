"""The command line, from the start of a process to its end."""

import statistics
import subprocess
import sys
from dataclasses import replace

import numpy as np

from recognition import read_image
from recognition.synthetic import settings
from tests import samples
from tests.benchmarks.speed.figures import Figure, timed
from tests.benchmarks.speed.material import MOST_PARTS, plate

SMALL = replace(settings.BACKLIT, size=(640, 480), count=(1, 2), diameter=(150, 280))
# A child's peak starts at its parent's size, so a small process stands between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""


def webrec(*words):
    return [sys.executable, "-m", "webrec", *words]


def seconds_of(*words, runs=1):
    return statistics.median(
        timed(lambda: subprocess.run(webrec(*words), check=True, capture_output=True))[0] for _ in range(runs)
    )


def figures(material):
    few, index = material.models(20), material.folder / "command.webrec"
    [small] = material.photos("small", material.plates[:20], SMALL, 1)
    yield Figure("`webrec --help`", seconds_of("--help", runs=5), 0.3, "s")
    yield Figure("One small scene, 20 models", seconds_of("recognize", "--models", few, small.path, runs=3), 1.5, "s")
    heaps = [photo.path for photo in material.photos("command", material.plates[:20], settings.BACKLIT, 20)]
    seconds = seconds_of("recognize", "--models", few, "--overlay", material.folder / "overlays", *heaps * 5)
    yield Figure("100 backlit heaps, with overlays", seconds, None, "s")
    for count, limit in ((1000, 5), (MOST_PARTS, 60)):
        seconds = seconds_of("train", "--models", material.models(count), index)
        yield Figure(f"Read {count:,} silhouettes, train and save", seconds, limit, "s")
    yield Figure(f"An index of {MOST_PARTS:,} parts: size a part", index.stat().st_size / 1e3 / MOST_PARTS, 15, "kB")
    seconds = seconds_of("recognize", "--index", index, small.path, runs=3)
    yield Figure(f"One small scene, index of {MOST_PARTS:,} parts", seconds, 1.5, "s")
    (drawing := material.folder / "new.dxf").write_bytes(samples.dxf(*plate(MOST_PARTS).views[0].rings))
    yield Figure(
        f"Add a DXF to a saved index of {MOST_PARTS:,}", seconds_of("train", "--add", drawing, index), None, "s"
    )
    index.unlink()

    tiles = [read_image(photo.path) for photo in material.photos("tile", material.plates[:20], settings.CLUTTER, 7)]
    mosaic = np.vstack([np.hstack(tiles[row:] + tiles[:row]) for row in range(7)])[:6000, :8000]
    command = [sys.executable, "-c", PEAK, *webrec("recognize", "--models", few, material.save("huge", mosaic))]
    seconds, peak = timed(lambda: int(subprocess.check_output(command)))
    yield Figure(f"Peak memory for 48 megapixels of clutter ({seconds:.0f} s)", peak / 1e6, 1500, "MB")
