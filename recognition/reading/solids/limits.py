"""What a STEP file may ask for."""

from recognition.errors import InputError

STEP_SUFFIXES = frozenset({".step", ".stp", ".p21"})

MAX_STEP_BYTES = 50_000_000
MAX_FACES = 30_000
MAX_BODIES = 2_000  # different ones
MAX_PIECES = 50_000  # with every use in an assembly counted
MAX_MEMORY_BYTES = 4_000_000_000
# Seconds of processor time. A sound file takes about two for each megabyte.
BASE_SECONDS, SECONDS_PER_MB, MAX_SECONDS = 15, 15, 240

CHORD_ERROR = 0.01  # mm between a curve and the polygon that stands for it

DAMAGED = "this STEP file is damaged or cut short; export or copy it again"


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"the model has over {limit:,} {what}; export only its flat parts, or split it")
