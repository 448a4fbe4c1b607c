"""Many users upload and review at once, over loopback, against an installation of this run's own.

python -m tests.benchmarks.load [--users 50] [--seconds 300] [--redis]
"""

import argparse
import contextlib
import itertools
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil
import requests

from tests import samples
from tests.end_to_end.backends import PostgreSQL, Redis
from tests.end_to_end.driving import eventually
from tests.end_to_end.installation import APART, EMBEDDED, Installation

THINKING_SECONDS = (1, 3)  # between one step and the next: far brisker than people
LEVEL = 1.1  # the most that memory may grow from the second fifth of the run to the last


class Visitor:
    """Uploads a photo, opens it, judges a part, signs off and looks at the list. Now and then it uploads ten more."""

    def __init__(self, user, catalogue, number):
        self.user, self.catalogue, self.rng = user, catalogue, random.Random(number)
        self.photo, self.names = samples.png(samples.scene().pixels), itertools.count()
        self.batch = user.api("batches/", catalogue=catalogue, name=f"Batch {number}")["id"]
        self.times, self.errors = defaultdict(list), []

    def step(self, name, action):
        time.sleep(self.rng.uniform(*THINKING_SECONDS))
        started = time.perf_counter()
        outcome = action()
        self.times[name].append(time.perf_counter() - started)
        return outcome

    def files(self, field, count):
        return [(field, f"{next(self.names)}.png", self.photo) for _ in range(count)]

    def look_at(self, *paths):
        for path in paths:
            self.user.ask("GET", path)

    def review_one(self):
        api, photo = self.user.api, self.files("image", 1)
        scene = self.step("Photo to result", lambda: api("scenes/", photo, catalogue=self.catalogue, wait=60))
        page, result = f"/scenes/{scene['id']}/", scene["recognition"]
        assert len(result["detections"]) == 3, result
        self.step("Scene page with its picture", lambda: self.look_at(page, f"{page}preview.jpg"))
        self.step("Verdict", lambda: api("verdicts/", action="accept", detection=result["detections"][0]["id"]))
        self.step("Sign-off", lambda: api(f"reviews/{scene['id']}/sign-off/", recognition=result["id"]))
        self.step("List of scenes", lambda: self.look_at(f"/catalogues/{self.catalogue}/scenes/"))
        if self.rng.random() < 0.2:
            self.step("Upload of 10 scenes", lambda: api(f"batches/{self.batch}/scenes/", self.files("images", 10)))

    def visit(self, until):
        while time.monotonic() < until:
            try:
                self.review_one()
            except (requests.RequestException, AssertionError) as error:
                self.errors.append(str(error)[:400])


def megabytes(site):
    """Of all its processes, but for mapped files."""
    parents = [psutil.Process(process.pid) for process in site.processes.values()]
    memories = [each.memory_info() for parent in parents for each in [parent, *parent.children()]]
    return sum(memory.rss - getattr(memory, "shared", 0) for memory in memories) / 1e6


def run(site, users, seconds):
    people = site.add_users(users)
    catalogue = people[0].trained_catalogue()
    visitors = [Visitor(user, catalogue, number) for number, user in enumerate(people)]
    memory, until = [], time.monotonic() + seconds
    with ThreadPoolExecutor(users) as pool:
        visits = [pool.submit(visitor.visit, until) for visitor in visitors]
        while wait(visits, timeout=1).not_done:
            memory.append(megabytes(site))
        for visit in visits:
            visit.result()
    eventually(lambda: not site.unfinished_jobs(), 600)
    return visitors, [float(np.mean(fifth)) for fifth in np.array_split(memory, 5)]


def report(site, visitors, memory):
    print("| Step | Times | Median | Slowest in twenty | Slowest |\n|---|--:|--:|--:|--:|")
    for name in dict.fromkeys(name for visitor in visitors for name in visitor.times):
        times = np.concatenate([visitor.times[name] for visitor in visitors]) * 1000
        cells = " | ".join(f"{each:,.0f} ms" for each in np.percentile(times, [50, 95, 100]))
        print(f"| {name} | {len(times):,} | {cells} |")
    errors = [error for visitor in visitors for error in visitor.errors]
    jobs = dict(site.sql("SELECT state, count(*) FROM jobs_job WHERE task = 'recognize' GROUP BY state"))
    logged = [line for line in site.log().splitlines() if " ERROR " in line or "database is locked" in line]
    print(f"\nFailed requests: {len(errors)}. Errors or locks in the log: {len(logged)}. Recognitions: {jobs}.")
    print(f"Memory in each fifth of the run: {', '.join(f'{each:,.0f}' for each in memory)} MB.")
    print(*errors[:5], *logged[:5], sep="\n")
    return not (errors or logged) and set(jobs) == {"done"} and memory[-1] <= LEVEL * memory[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--redis", action="store_true", help="with Redis and PostgreSQL, and not SQLite")
    chosen = parser.parse_args()
    with contextlib.ExitStack() as stack:
        backends = [stack.enter_context(each()) for each in (Redis, PostgreSQL) if chosen.redis]
        settings = {name: value for backend in backends for name, value in backend.settings.items()}
        site = stack.enter_context(Installation(Path(stack.enter_context(tempfile.TemporaryDirectory())), settings))
        site.start_all(APART if backends else EMBEDDED)
        raise SystemExit(not report(site, *run(site, chosen.users, chosen.seconds)))


if __name__ == "__main__":
    main()
