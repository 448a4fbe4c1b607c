"""The Live page at 720p: `python -m tests.benchmarks.live`. Chromium, the server and its workers share this machine.

A frame's lag runs from the camera's own time stamp until the page has drawn it with its outlines.
"""

import argparse
import contextlib
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from recognition.synthetic import clips, shapes
from recognition.synthetic.raster import model_image
from tests import samples
from tests.end_to_end import backends
from tests.end_to_end.cameras import camera_flags
from tests.end_to_end.driving import CHROMIUM_FLAGS, chromium_path
from tests.end_to_end.installation import APART, EMBEDDED, Installation

RATE, LAG_MS = 20, 120  # the targets
PARTS, PIECES = 20, 16
WATCH = """seconds => new Promise((resolve) => {
    const lags = [];
    addEventListener("shown", ({ detail }) => lags.push(detail.now - detail.taken));
    setTimeout(() => resolve([...lags]), 1000 * seconds);
})"""


def cpu_seconds():
    """Of the processes that this one started, by what they are."""
    used = Counter()
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            words = process.cmdline()
            kind = "browser" if "chrom" in process.name() else "worker" if words[-1:] == ["live"] else "server"
            used[kind] += sum(process.cpu_times()[:2])
    return used


def photo_ms(user, catalogue, photo):
    def once():
        start = time.perf_counter()
        user.api("scenes/", [("image", "photo.png", photo)], catalogue=catalogue, wait=60)
        return 1000 * (time.perf_counter() - start)

    return np.median([once() for _ in range(5)])


def measure(site, clip, parts, folder, seconds):
    [user], photo = site.add_users(), samples.png(next(clip.frames())[0])
    catalogue = user.trained_catalogue(
        {f"{each.name}.png": samples.png(model_image(each.views[0])[0]) for each in parts}
    )
    alone = photo_ms(user, catalogue, photo)
    with sync_playwright() as playwright:
        flags = CHROMIUM_FLAGS + camera_flags(clip, folder)
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, permissions=["camera"])
        cookie = {"name": "webrec_session", "value": user.cookies["webrec_session"], "url": site.address}
        page.context.add_cookies([cookie])
        page.goto(f"{site.address}/catalogues/{catalogue}/live/")
        page.locator(".line").first.wait_for(timeout=120_000)
        before, _ = cpu_seconds(), psutil.cpu_percent()
        lags = np.array(page.evaluate(WATCH, seconds))
        used, all_used = cpu_seconds() - before, psutil.cpu_percent() / 100 * os.cpu_count()
        size = page.locator("canvas").evaluate("canvas => `${canvas.width} x ${canvas.height}`")
        beside = photo_ms(user, catalogue, photo)
        page.get_by_role("button", name="Finish").click()
        page.wait_for_url("**/tallies/*/")
    counted = Counter(piece["name"] for piece in user.api("pieces/")["results"])
    rate, (median, slow) = len(lags) / seconds, np.percentile(lags, [50, 95])
    print(
        f"{size} for {seconds} s on {os.cpu_count()} cores; others used {max(all_used - used.total() / seconds, 0):.1f}"
    )
    print(f"{rate:.1f} frames a second (target {RATE})")
    print(f"{median:.0f} ms behind the camera at the median (target {LAG_MS}), {slow:.0f} ms at the 95th percentile")
    print("CPU a frame:", ", ".join(f"{kind} {1000 * each / len(lags):.0f} ms" for kind, each in sorted(used.items())))
    print(f"A photo takes {alone:.0f} ms alone, and {beside:.0f} ms beside the session")
    right, extra = (counted & clip.counts).total(), (counted - clip.counts).total()
    print(f"{right} of {clip.counts.total()} pieces, and {extra} extra")
    return rate >= RATE and median < LAG_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--redis", action="store_true", help="with Redis, PostgreSQL and separate processes")
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    parts = shapes.catalogue(PARTS, rng, (shapes.plate,))
    table = clips.table_of([parts[number] for number in rng.integers(PARTS, size=PIECES)], clips.TABLE, 2, rng)
    with contextlib.ExitStack() as stack:
        folder, settings = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for backend in (backends.Redis, backends.PostgreSQL) if given.redis else ():
            settings |= stack.enter_context(backend()).settings
        site = stack.enter_context(Installation(folder, settings | {"WEBREC_REQUESTS_PER_MINUTE": "6000"}))
        site.start_all(APART if given.redis else EMBEDDED)
        met = measure(site, clips.sweep(table, clips.TABLE.size, 6, rng), parts, folder, given.seconds)
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
