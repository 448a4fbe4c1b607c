"""Starting a real server, and acting on it as a user would."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.migrated import add_database

AXE = Path(__file__).parents[1] / "vendor/axe-core/axe.min.js"
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
ONE_CAMERA = {"WEBREC_LIVE_SESSIONS": "1"}  # however many cores there are
COMPILING_SECONDS = 420  # a first start on a slow machine


def chromium_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return outcome


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def cpu_seconds(process):
    """With that of its children, living and ended."""
    parent = psutil.Process(process.pid)
    while True:
        with contextlib.suppress(psutil.NoSuchProcess):  # a child has just ended, and now counts with the parent
            return sum(sum(each.cpu_times()[:4]) for each in [parent, *parent.children()])
        assert parent.is_running()


class Server:
    """`webrec serve`, run outside the checkout.

    A `first_start` begins without a database, and runs the installed `webrec` that TEST_WEBREC_COMMAND names, if any.
    """

    def __init__(self, folder, environment, first_start=False):
        self.folder, self.log = folder, folder / "serve.log"
        self.environment, self.command = os.environ | ONE_CAMERA | environment, [sys.executable, "-m", "webrec"]
        if not first_start:
            add_database(folder / "data")
        elif installed := os.environ.get("TEST_WEBREC_COMMAND"):
            self.command = [installed]
            self.environment.pop("PYTHONPATH", None)

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", "0", "--data-dir", "data", "--batch-workers", "1"],
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        self.address = eventually(lambda: self.printed(r"http://127.0.0.1:\d+"), COMPILING_SECONDS)
        eventually(self.is_healthy, COMPILING_SECONDS)

    def printed(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        return (match := re.search(pattern, self.log.read_text())) and match[0]

    def is_healthy(self):
        assert not self.printed("Traceback"), self.log.read_text()
        try:
            return urllib.request.urlopen(f"{self.address}/healthz").status == 200
        except urllib.error.HTTPError:
            return False

    def workers(self):
        """The command line of each living worker, by process id."""
        listing = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
        rows = (line.split(None, 2) for line in listing.splitlines())
        return {int(pid): command for pid, parent, command in rows if int(parent) == self.process.pid}

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


def choose_files(page, files):
    payloads = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    page.get_by_label("Choose files").set_input_files(payloads)


def on_screen(page, x, y):
    """Where a point of the stage's picture lies in the window, once the stage is at rest."""
    expect(stage := page.locator(".stage > svg")).to_have_css("transform", "none")
    point = stage.evaluate("(svg, at) => new DOMPoint(...at).matrixTransform(svg.getScreenCTM()).toJSON()", [x, y])
    return point["x"], point["y"]


def assert_accessible(page):
    """axe finds nothing serious or critical on the page as it is now."""
    page.wait_for_load_state()
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], page.url
