"""`make bench`: time every interface and the peers, and write docs/reference/benchmarks.md.

Naming sections, as in `make bench ARGS=Library`, takes those again and keeps the rest of the last run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import cv2
import psutil

from recognition.warming import warm_up
from tests.benchmarks import lists, server, starting
from tests.benchmarks.patterns import peers as pattern_peers
from tests.benchmarks.speed import commands, library, peers, report, web
from tests.benchmarks.speed.material import Material

LAST_RUN = report.DOCS.parent / "build" / "bench.json"
PEERS, PATTERNS = "Peers", "Patterns"


def main():
    sections = {
        "Library": lambda: library.figures(material),
        "Command": lambda: commands.figures(material),
        PEERS: lambda: peers.runs(material, given.peers),
        PATTERNS: lambda: pattern_peers.runs(given.peers),
        "Web": lambda: web.figures(material),
        "Server": server.figures,
        "Start": starting.figures,
        "Lists": lists.figures,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has opencv-contrib")
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    given = parser.parse_args()
    if strange := set(given.sections) - set(sections):
        parser.error(f"there is no section {min(strange)}")
    results = json.loads(LAST_RUN.read_text()) if given.sections and LAST_RUN.exists() else {}
    machine = report.machine(psutil.cpu_percent(2))

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installation has its bytecode
    subprocess.run(commands.webrec("compile"), check=True)
    cv2.setNumThreads(1)
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        material = Material(Path(folder))
        for name in given.sections or sections:
            start = time.monotonic()
            results.pop(name, None)
            try:
                results[name] = list(sections[name]())
            except Exception:  # the other sections are still worth having
                traceback.print_exc()
            print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
            LAST_RUN.parent.mkdir(exist_ok=True)
            LAST_RUN.write_text(json.dumps(results))

    figures = report.figures_table({name: rows for name, rows in results.items() if name not in (PEERS, PATTERNS)})
    blocks = {"machine": machine, "figures": figures, "peers": report.peers_table(results.get(PEERS, []))}
    blocks["patterns"] = report.peers_table(results.get(PATTERNS, []))
    print("", *blocks.values(), sep="\n\n")
    if missing := [name for name in sections if name not in results]:
        sys.exit(f'The docs are unchanged, since sections are missing; run make bench ARGS="{" ".join(missing)}"')
    report.write(blocks)
    report.plot(results[PEERS])


if __name__ == "__main__":
    main()
