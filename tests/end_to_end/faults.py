"""Sends scenes to an installation of its own while killing its processes, and checks that nothing was lost.

python -m tests.end_to_end.faults [--jobs 1000] [--rounds 4] [embedded] [redis]
"""

import argparse
import contextlib
import itertools
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import requests

from tests import samples
from tests.end_to_end.backends import PostgreSQL, Redis
from tests.end_to_end.driving import eventually, is_running
from tests.end_to_end.installation import APART, EMBEDDED, Installation

SET_UPS = ("embedded", "redis")
RESTART_LIMIT = 45
PARTS_IN_SCENE = 3

# The database itself records each change of a job's state, so that the record depends on no process that is killed.
_CHANGED = "AFTER UPDATE ON jobs_job FOR EACH ROW WHEN (new.state != old.state OR new.attempt != old.attempt)"
_RECORD = "INSERT INTO changes VALUES (new.id, new.state, {now});"
_BEGUN = "SELECT id FROM jobs_job WHERE attempt > 0 AND state IN ('queued', 'running')"
RECORDING = {
    "table": "CREATE TABLE changes (job bigint, state text, at double precision)",
    "sqlite": f"CREATE TRIGGER record {_CHANGED} BEGIN {_RECORD.format(now='''julianday('now') * 86400''')} END",
    "postgresql": f"""CREATE FUNCTION record() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN {_RECORD.format(now="extract(epoch FROM clock_timestamp())")} RETURN NULL; END $$;
        CREATE TRIGGER record {_CHANGED} EXECUTE FUNCTION record()""",
}


@dataclass
class Outcome:
    faults: Counter
    accepted: int
    ended_once: int  # done, by one change of state, with each part found once
    interrupted: int
    slowest_restart: float  # from the start of one attempt to that of the next
    stray_files: int
    missing_files: int

    @property
    def passes(self):
        whole = self.ended_once == self.accepted and not (self.stray_files or self.missing_files)
        return whole and self.interrupted > 0 and self.slowest_restart <= RESTART_LIMIT


class Sender:
    """Sends lots of scenes and single ones. A request without an answer does not count, though it may have arrived."""

    def __init__(self, user, catalogue):
        self.user, self.catalogue, self.accepted = user, catalogue, []
        self.batch = user.api("batches/", catalogue=catalogue, name="Faults")["id"]
        self.photo, self.numbers = samples.png(samples.scene().pixels), itertools.count()
        self.giving_up = threading.Event()

    def send(self, count):
        wanted, deadline = len(self.accepted) + count, time.monotonic() + 300
        while (missing := wanted - len(self.accepted)) and not self.giving_up.is_set():
            assert time.monotonic() < deadline, "the web app stayed away"
            try:
                self.accepted += [scene["id"] for scene in self._send_some(min(5, missing))]
            except requests.RequestException as error:
                assert error.response is None or error.response.status_code in (200, 201, 503), error
                time.sleep(0.2)

    def _send_some(self, count):
        if next(self.numbers) % 3 == 2:
            return [self.user.api("scenes/", self._files("image", 1), catalogue=self.catalogue)]
        return self.user.api(f"batches/{self.batch}/scenes/", self._files("images", count))

    def _files(self, field, count):
        return [
            (field, f"{number}.png", self.photo + b"%d" % number) for number in itertools.islice(self.numbers, count)
        ]


def signal_all(processes, number):
    for process in processes:
        process.send_signal(number)


def faults_of(site, commands, redis=None, postgresql=None):
    supervisor = "worker" if redis else "serve"

    def kill_workers():
        """They are frozen until one is seen in the middle of a job, since jobs are too short to aim at."""
        workers = [worker for worker in site.workers(supervisor) if worker.cmdline()[-1:] != ["slow-training"]]
        for _ in range(200):
            signal_all(workers, signal.SIGSTOP)
            if site.sql("SELECT id FROM jobs_job WHERE state = 'running'"):
                break
            signal_all(workers, signal.SIGCONT)
            time.sleep(0.005)
        signal_all(workers, signal.SIGKILL)

    def kill(name):
        workers = [worker.pid for worker in site.workers(name)]
        site.stop(name, signal.SIGKILL)
        eventually(lambda: not any(map(is_running, workers)), 10)  # none outlives its supervisor
        site.start(name, commands[name])

    def restart(backend):
        backend.stop()
        time.sleep(1)
        backend.start()

    faults = {"workers killed": kill_workers, f"`{supervisor}` killed": lambda: kill(supervisor)}
    if redis:
        faults |= {"`web` killed": lambda: kill("web"), "`sweeper` killed": lambda: kill("sweeper")}
        faults |= {"Redis flushed": redis.flush, "Redis restarted": lambda: restart(redis)}
        faults |= {"PostgreSQL restarted": lambda: restart(postgresql)}
    return faults


def inject(site, sender, faults, jobs, rounds):
    """Each fault strikes while its share of the scenes is being sent and recognised.

    The next waits for the jobs that it interrupted, so that each restart is timed against one fault.
    """
    plan, struck = list(faults) * rounds, Counter()
    running = "SELECT id FROM jobs_job WHERE state = 'running' AND attempt = 1 AND id > "
    with ThreadPoolExecutor(1) as pool:
        try:
            for step, name in enumerate(plan):
                last = site.sql("SELECT max(id) FROM jobs_job")[0][0]
                sending = pool.submit(sender.send, jobs * (step + 1) // len(plan) - len(sender.accepted))
                while not site.sql(f"{running}{last}") and (not sending.done() or site.unfinished_jobs()):
                    time.sleep(0.005)
                faults[name]()
                begun = set(site.sql(_BEGUN))
                struck[name] += 1
                sending.result()
                eventually(lambda begun=begun: begun.isdisjoint(site.sql(_BEGUN)), 300)
        finally:
            sender.giving_up.set()
    return struck


def judge(site, accepted, struck):
    eventually(lambda: not site.unfinished_jobs(), 600)
    endings = dict(site.sql("SELECT job, count(*) FROM changes WHERE state NOT IN ('queued', 'running') GROUP BY job"))
    scenes = site.sql("""SELECT r.scene_id, j.id, j.state, count(d.id) FROM scenes_recognition r
        JOIN jobs_job j ON j.id = r.job_id LEFT JOIN scenes_detection d ON d.recognition_id = r.id GROUP BY 1, 2, 3""")
    sound = Counter(
        scene for scene, job, *result in scenes if [endings.get(job), *result] == [1, "done", PARTS_IN_SCENE]
    )
    starts = site.sql("SELECT job, at FROM changes WHERE state = 'running' ORDER BY job, at")
    restarts = [later - earlier for (job, earlier), (same, later) in itertools.pairwise(starts) if job == same]
    named = site.named_files()
    with contextlib.suppress(AssertionError):  # what stays is counted below
        eventually(lambda: site.stored_files() <= named, 40)
    stored = site.stored_files()
    once = sum(sound[scene] == 1 for scene in accepted)
    return Outcome(
        struck, len(accepted), once, len(restarts), max(restarts, default=0), len(stored - named), len(named - stored)
    )


def run(set_up, folder, jobs, rounds):
    with contextlib.ExitStack() as stack:
        backends = [stack.enter_context(each()) for each in (Redis, PostgreSQL) if set_up == "redis"]
        settings = {name: value for backend in backends for name, value in backend.settings.items()}
        site, commands = stack.enter_context(Installation(folder, settings)), APART if backends else EMBEDDED
        site.start_all(commands)
        [user] = site.add_users()
        sender = Sender(user, user.trained_catalogue())
        site.sql(RECORDING["table"])
        site.sql(RECORDING["postgresql" if backends else "sqlite"])
        struck = inject(site, sender, faults_of(site, commands, *backends), jobs, rounds)
        outcome = judge(site, sender.accepted, struck)
        assert "not-for-logs" not in site.log() and user.token not in site.log()
        return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set_ups", nargs="*", default=SET_UPS)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument(
        "--rounds", type=int, default=2, help="of the Redis set-up's faults; embedded takes thrice that"
    )
    chosen, passed = parser.parse_args(), True
    print(
        "| Set-up | Faults | Jobs accepted | Ended exactly once | Interrupted | Slowest restart | Files lost, stray |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for set_up in chosen.set_ups:
        with tempfile.TemporaryDirectory() as folder:
            it = run(set_up, Path(folder), chosen.jobs, chosen.rounds * (3 if set_up == "embedded" else 1))
        faults = ", ".join(f"{name} {count}" for name, count in it.faults.items())
        figures = f"{it.accepted:,} | {it.ended_once:,} | {it.interrupted} | {it.slowest_restart:.0f} s"
        print(f"| {set_up} | {faults} | {figures} | {it.missing_files}, {it.stray_files} |", flush=True)
        passed &= it.passes
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
