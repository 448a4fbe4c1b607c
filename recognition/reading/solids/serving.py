"""The process that `isolation` starts. It answers each file with its solids, or with the text of a refusal."""

import contextlib
import math
import os
import pickle
import resource
import time

from recognition.errors import InputError
from recognition.reading.solids import limits
from recognition.reading.solids.plates import Solid, solid_of


def _answer(data: bytes) -> tuple[list[Solid], int] | str:
    try:
        from recognition.reading.solids.meshing import read_bodies

        bodies, faults = read_bodies(data)
        return [solid_of(*body) for body in bodies], faults
    except InputError as error:
        return str(error)
    except ImportError as error:
        return f"the STEP library cannot be loaded ({error}); on Debian, install the packages libgl1 and libx11-6"
    except MemoryError:
        return "it takes too much memory to read; export only its flat parts, or split it"


def _limit(kind: int, most: int) -> None:
    with contextlib.suppress(ValueError):  # the system's own limit is lower
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def serve() -> None:
    with open(0, "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # the library prints its complaints
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_DATA, limits.MAX_MEMORY_BYTES)
        while requests.peek(1):
            data, seconds = pickle.load(requests)
            # The system enforces this, so it holds even if the parent has been killed meanwhile.
            _limit(resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds))
            pickle.dump(_answer(data), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
