"""How many generated patterns are found, and how exactly, under each condition.

python -m tests.benchmarks.patterns [SCENES]
"""

import sys

import cv2
import numpy as np

from recognition.synthetic.patterns import CONDITIONS
from tests.benchmarks.patterns.cases import Setting, cases_of, run_webrec

SEED = 2028
SETTINGS = (
    *(Setting(condition.capitalize(), scales=(0.7, 1.4), condition=condition) for condition in CONDITIONS),
    Setting("0.4 to 2.5 times its size", scales=(0.4, 2.5), frame=(960, 720)),
    Setting("Thirty of 48 px", 48, copies=30),
    Setting("Thirty of 28 px", 28, copies=30),
    Setting("Tilted by 20°", tilt=20),
    Setting("Tilted by 35°", tilt=35),
    Setting("Absent", copies=0),
)


def main(scenes=60):
    cv2.setNumThreads(1)
    print("| Scenes | Copies | Found | False | Median error, px | 95th percentile | Time, ms |\n|---|" + "--:|" * 6)
    for number, setting in enumerate(SETTINGS):
        seconds, tally = run_webrec(cases_of(setting, int(scenes), SEED + number), runs=2)
        errors = [f"{each:.2f}" for each in np.quantile(tally.errors, [0.5, 0.95])] if tally.errors else ["", ""]
        counts = len(tally.found), sum(tally.found), tally.right.count(False)
        print("|", " | ".join([setting.name, *map(str, counts), *errors, f"{1000 * seconds:.1f}"]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
