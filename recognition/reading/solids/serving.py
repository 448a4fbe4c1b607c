"""The process that `isolation` starts. It answers each file with its solids, or with the text of a refusal."""

import contextlib
import faulthandler
import math
import os
import pickle
import sys
import time
from collections.abc import Iterator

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


@contextlib.contextmanager
def _limited(seconds: int) -> Iterator[None]:
    """The limits hold even if the library keeps the GIL, or the parent has been killed meanwhile."""
    if sys.platform == "win32":  # it has no limits of its own, so the clock stands in for processor time
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        import resource

        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_DATA, limits.MAX_MEMORY_BYTES),
            (resource.RLIMIT_CPU, math.ceil(time.process_time() + seconds)),
        ):
            with contextlib.suppress(ValueError):  # the system's own limit is lower
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    yield
    faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    with open(0, "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # the library prints its complaints
        while requests.peek(1):
            data, seconds = pickle.load(requests)
            with _limited(seconds):
                answer = _answer(data)
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    serve()
