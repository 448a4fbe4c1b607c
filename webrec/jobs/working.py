"""The life of a worker process: take one job at a time while a thread shows that it is alive, and end when idle."""

import gc
import logging
import os
import tempfile
import threading
import time
import warnings
from typing import Any, BinaryIO

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, task_postrun, task_prerun
from django import db
from django.conf import settings
from django.db.backends.signals import connection_created
from django.db.models.functions import Now
from django.utils.module_loading import autodiscover_modules

from recognition import recognise_plainly
from webrec.celery import app
from webrec.jobs.models import HEARTBEAT_SECONDS, Queue, Worker
from webrec.jobs.resting import ASLEEP, Idleness
from webrec.jobs.running import Attempt, one_at_a_time, run_waiting
from webrec.server import processes
from webrec.storage import scratch
from webrec.storage.faults import DATABASE_ERRORS

logger = logging.getLogger(__name__)

BEATS_TO_STOP = 5  # that a cancelled job gets before its process is ended
LOOKING_SECONDS = 1
QUICK_POLLING_SECONDS = 0.01  # someone is waiting for each single file
NICENESS = {Queue.SINGLE: 0, Queue.LIVE: 1, Queue.TRAINING: 2, Queue.BATCH: 5, Queue.SLOW_TRAINING: 15}


def work(name: str, queues: list[str]) -> None:
    threading.Thread(target=_exit_with_supervisor, args=[processes.take_standard_input()], daemon=True).start()
    tempfile.tempdir = str(scratch.own_folder())
    connection_created.connect(_commit_without_waiting)
    ready = threading.Event()
    threading.Thread(target=_beat, args=(name, queues, ready), daemon=True).start()
    processes.be_nice(min(NICENESS[Queue(queue)] for queue in queues))
    autodiscover_modules("tasks")
    if Queue.SINGLE in queues:  # any other has a job waiting, which loads just the kernels that it needs
        recognise_plainly()
    gc.freeze()  # what is loaded by now stays, so collections need not walk through it
    ready.set()

    warnings.filterwarnings("ignore", category=SecurityWarning)  # about root; messages are JSON, never pickles
    setup_logging.connect(lambda **_: None, weak=False)  # keeps Django's configuration
    task_prerun.connect(lambda **_: db.close_old_connections(), weak=False)
    task_postrun.connect(lambda **_: _run_waiting(queues, name), weak=False)
    threading.Thread(target=_look_for_jobs, args=(queues, name), daemon=True).start()
    if Queue.SINGLE in queues and not settings.REDIS_URL:
        app.conf.broker_transport_options = {"polling_interval": QUICK_POLLING_SECONDS}
    options = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}
    app.Worker(hostname=name, queues=queues, pool="solo", concurrency=1, quiet=True, **options).start()


def _commit_without_waiting(connection: Any, **_: Any) -> None:
    """If a power cut takes the last second of a worker's results, those jobs simply run again."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA synchronous=NORMAL")


def _look_for_jobs(queues: list[str], name: str) -> None:
    """Messages only make a worker prompt: they can be lost, and the broker can be down."""
    idleness = Idleness(stays_awake=Queue.SINGLE in queues)
    while True:
        _run_waiting(queues, name)
        with one_at_a_time:
            if idleness.calls_for_sleep(Attempt.last_ended_at):
                os._exit(ASLEEP)
        time.sleep(LOOKING_SECONDS)


def _run_waiting(queues: list[str], name: str) -> None:
    try:
        run_waiting(queues, name)
    except DATABASE_ERRORS:  # which the heartbeat reports
        db.connection.close()
    except Exception:
        logger.exception("%s: it could not take a job", name)


def _exit_with_supervisor(pipe: BinaryIO) -> None:
    pipe.read()  # it closes however the supervisor ends
    os._exit(0)


def _beat(name: str, queues: list[str], ready: threading.Event) -> None:
    beats_unwanted = 0
    while True:
        was_ready, attempt = ready.is_set(), Attempt.current
        try:
            # One that wakes from sleep has counted as ready all along.
            fields = {"queues": queues, "seen_at": Now()} | ({"ready": True} if was_ready else {})
            Worker.objects.update_or_create(name=name, defaults=fields)
            unwanted = attempt is not None and not attempt.own_job.update(heartbeat_at=Now())
            # In a batch, the job has often just ended by itself.
            beats_unwanted = beats_unwanted + 1 if unwanted and Attempt.current is attempt else 0
        except db.Error as error:
            logger.warning("%s: the heartbeat failed: %s", name, error)
            db.connection.close()
        if beats_unwanted >= BEATS_TO_STOP:
            os._exit(1)
        if was_ready:
            time.sleep(HEARTBEAT_SECONDS)
        else:
            ready.wait(HEARTBEAT_SECONDS)
