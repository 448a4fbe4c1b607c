"""The main loop of each long-running command: duties that come round until the process is told to stop."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from django import db

from webrec.server.processes import HANG_UP

logger = logging.getLogger(__name__)

ROUND_SECONDS = 1

Duties = Mapping[Callable[[], None], float]  # with the seconds between calls


def make_rounds(duties: Duties, pulse: Path | None = None) -> None:
    """A duty that fails, as when the database is restarting, is tried again. `pulse` is touched while none does."""
    stopping = threading.Event()
    under_nohup = signal.getsignal(HANG_UP) is signal.SIG_IGN
    for number in (signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [HANG_UP])):
        signal.signal(number, lambda *_: stopping.set())
    due_at = dict.fromkeys(duties, 0.0)
    faults: dict[Callable[[], None], str] = {}
    while not stopping.wait(ROUND_SECONDS):
        for duty in (duty for duty in duties if due_at[duty] <= time.monotonic()):
            due_at[duty] = time.monotonic() + duties[duty] - ROUND_SECONDS / 2
            try:
                duty()
                faults.pop(duty, None)
            except Exception as error:
                if faults.get(duty) != repr(error):
                    logger.warning("%s will be tried again after this error: %r", duty.__qualname__, error)
                faults[duty] = repr(error)
                db.connection.close()
        db.reset_queries()
        if pulse and not faults:
            pulse.touch()
