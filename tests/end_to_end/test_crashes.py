import os
import signal

from playwright.sync_api import expect

from tests import samples
from tests.end_to_end.driving import choose_files, eventually, is_running

SCENES = 40


def test_a_batch_survives_killed_workers_and_each_scene_ends_once(page, server):
    def listed(query):
        return page.request.get(f"/api/v1/{query}&page_size=500").json()["results"]

    page.wait_for_load_state()
    choose_files(page, samples.model_files())
    page.get_by_role("button", name="Train").click()
    page.get_by_role("link", name="Add scenes").click()
    page.wait_for_load_state()
    scenes_page, photo = page.url, samples.png(samples.scene().pixels)
    batch_workers = [pid for pid, command in server.workers().items() if command.endswith(" batch")]
    choose_files(page, {f"{number}.png": photo for number in range(SCENES)})

    eventually(lambda: listed("jobs/?state=running&queue=batch"))
    for pid in batch_workers:
        os.kill(pid, signal.SIGKILL)
    page.wait_for_url("**/?batch=*")
    page.goto(scenes_page)
    choose_files(page, {"single.png": photo})
    expect(page.locator(".found")).to_have_count(3)

    eventually(lambda: len(listed("scenes/?state=done")) == SCENES + 1, 120)
    assert len(listed("detections/?kind=named")) == 3 * (SCENES + 1)

    # Workers do not outlive their supervisor.
    workers = server.workers()
    page.goto("about:blank")
    server.process.kill()
    eventually(lambda: not any(map(is_running, workers)), 10)
