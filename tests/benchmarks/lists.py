"""Every list page and endpoint with 10,000 parts and 100,000 scenes: its time, and its queries then and when small.

python -m tests.benchmarks.lists [--parts 10000] [--scenes 100000] [--all] [--only TEXT]

It makes its own SQLite database, and asks through Django's test client: all of the server but the socket.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

LIMIT_MS = 150
REPEATS = 3
SHOWN = 5


class Timing(NamedTuple):
    path: str
    milliseconds: float
    queries: int
    queries_when_small: int


def measure(parts, scenes, only="", clock=time.perf_counter):
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection, transaction
    from django.test import Client

    from tests.webrec.crowd import list_paths, populate
    from tests.webrec.world import queries_made

    settings.ALLOWED_HOSTS.append("testserver")
    call_command("migrate", verbosity=0)

    def ask(path):
        with queries_made() as queries:
            started = clock()
            status = client.get(path).status_code
            return status, 1000 * (clock() - started), len(queries)

    with transaction.atomic():
        (client := Client()).force_login(owner := populate(6, 6))
        answers = [ask(path) for path in list_paths(owner)]
        transaction.set_rollback(True)
    with transaction.atomic():
        client.force_login(owner := populate(parts, scenes))
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for path, (status, _, when_small) in zip(list_paths(owner), answers, strict=True):
        if status == 200 and only in path:
            statuses, times, queries = zip(*(ask(path) for _ in range(REPEATS)), strict=True)
            assert set(statuses) == {200}, path
            yield Timing(path, statistics.median(times), queries[-1], when_small)


def figures():
    """For `make bench`. It runs in a process of its own, since it sets Django up."""
    command = [sys.executable, "-m", __spec__.name, "--all"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("| `")]
    size = "10,000 parts and 100,000 scenes"
    return [
        (f"Slowest list, {size}: {rows[0][0].strip(' `')}", float(rows[0][1]), LIMIT_MS, "ms"),
        (f"Median list, {size}", statistics.median(float(row[1]) for row in rows), LIMIT_MS, "ms"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=10_000)
    parser.add_argument("--scenes", type=int, default=100_000)
    parser.add_argument("--all", action="store_true", help=f"show every list, and not the {SHOWN} slowest")
    parser.add_argument("--only", default="", help="only the paths with this in them")
    parser.add_argument("--cpu", action="store_true", help="CPU time and not wall time, for a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    timings = sorted(measure(given.parts, given.scenes, given.only, clock), key=lambda each: -each.milliseconds)
    print("| List | ms | Queries | Queries with 6 parts and scenes |\n|---|--:|--:|--:|")
    for each in timings if given.all else timings[:SHOWN]:
        print(f"| `{each.path}` | {each.milliseconds:.0f} | {each.queries} | {each.queries_when_small} |")
    median = statistics.median(each.milliseconds for each in timings)
    slow = sum(each.milliseconds >= LIMIT_MS for each in timings)
    growing = [each.path for each in timings if each.queries > each.queries_when_small]
    print(f"\n{len(timings)} lists; median {median:.0f} ms; {slow} at {LIMIT_MS} ms or more.")
    print(f"More queries than when small: {', '.join(growing) or 'none'}.")


if __name__ == "__main__":
    main()
