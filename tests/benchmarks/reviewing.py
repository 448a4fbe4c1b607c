"""The viewer on a 12-megapixel scene with 200 parts, and how well a clicked part snaps to its edges.

python -m tests.benchmarks.reviewing

It makes its own SQLite database. The frames need Chromium on the PATH.
"""

import gc
import os
import shutil
import statistics
import time
from dataclasses import replace

import numpy as np
import shapely

from recognition.snapping import Hint, snap
from recognition.synthetic import settings, shapes
from recognition.synthetic.raster import model_image
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import TOLERANCE, outline_distance
from tests import samples

PARTS = shapes.catalogue(20, np.random.default_rng(11))
FULL_TABLE = replace(
    settings.BACKLIT, size=(4000, 3000), count=(200, 200), diameter=(130, 220), heaped=0, min_visible=0.8
)
SNAPPED = {
    "Backlit heaps, 35 % or more visible": replace(settings.BACKLIT, min_visible=0.35, heaped=1),
    "Textured ground, 35 % or more visible": replace(settings.CLUTTER, min_visible=0.35),
    "Thick, rough, printed, dim and tilted": settings.WORKSHOP,
}
SNAPS = 20
# Zooms in and pans, one step a frame. With `redraw`, the picture is drawn afresh for each, as plain SVG would be.
FRAMES = """async (redraw) => {
  const { view } = await import("/static/js/viewer/page.js");
  const frame = () => new Promise(requestAnimationFrame);
  view.zoomBy(0.01);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const started = await frame();
  for (let step = 0; step < 60; step++) {
    step < 30 ? view.zoomBy(1.04) : view.pan(12, 6);
    if (redraw) view.draw();
    await frame();
  }
  return (performance.now() - started) / 60;
}"""


def snapping():
    rng = np.random.default_rng(12)
    print("| Scenes | Right after a click | Right after a drag |\n|---|--:|--:|")
    for name, setting in SNAPPED.items():
        tries = []
        while len(tries) < SNAPS:
            scene = compose(PARTS, setting, rng)
            tries += [(scene, each) for each in scene.placements[:4] if len(scene.placements) > 1]
        clicks, drags = (sum(try_snap(*each, sized, rng) for each in tries[:SNAPS]) for sized in (False, True))
        print(f"| {name} | {clicks} of {SNAPS} | {drags} of {SNAPS} |")


def try_snap(scene, wanted, sized, rng):
    size, others = scene.pixels.shape[1::-1], [each for each in scene.placements if each is not wanted]
    if sized:
        point = np.array(shapely.Polygon(wanted.outline.rings[0]).envelope.centroid.coords[0])
        point, diameter = point + rng.normal(0, 0.04 * wanted.diameter, 2), wanted.diameter * rng.uniform(0.85, 1.15)
    else:
        points = rng.uniform(0, size, (50_000, 2))
        point, diameter = points[shapely.contains_xy(wanted.outline.polygon, points)][0], None
    hint = Hint(tuple(point), diameter, [each.outline.rings for each in others], others[0].scene_from_model)
    found = snap(next(part for part in PARTS if part.name == wanted.part), scene.pixels, hint, size)
    error = outline_distance(wanted.model.transformed(found.transform), wanted.outline) if found else np.inf
    return error <= TOLERANCE * wanted.diameter


def full_table():
    """A signed-in client, and the recognised scene as the API gives it."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.core.management import call_command
    from django.test import Client
    from django.utils.module_loading import autodiscover_modules

    from webrec.jobs.running import run_waiting
    from webrec.teams.models import Role, Team, User

    call_command("migrate", verbosity=0)
    autodiscover_modules("tasks")
    team, owner, client = Team.objects.create(), User.objects.create_user("owner"), Client(SERVER_NAME="localhost")
    team.memberships.create(user=owner, role=Role.OWNER)
    client.force_login(owner)
    catalogue = {"catalogue": team.catalogues.create(name="Parts").pk}
    models = [SimpleUploadedFile(f"{part.name}.png", samples.png(model_image(part.views[0])[0])) for part in PARTS]
    photo = SimpleUploadedFile("table.png", samples.png(compose(PARTS, FULL_TABLE, np.random.default_rng(13)).pixels))
    for collection, fields in (("uploads", {"files": models}), ("scenes", {"image": photo})):
        made = client.post(f"/api/v1/{collection}/", catalogue | fields).json()
        run_waiting(["single", "batch", "training"], "benchmark")
    return client, client.get(f"/api/v1/scenes/{made['id']}/").json()


def steps(client, scene):
    def timed(path, **body):
        started = time.process_time()
        answer = client.post(f"/api/v1/{path}/", body, "application/json") if path[0] != "/" else client.get(path)
        assert answer.status_code < 300, answer.text
        return 1000 * (time.process_time() - started)

    page, finds = scene["page"], scene["recognition"]["detections"][:5]
    rows = {
        "Open the page": [timed(page) for _ in finds],
        "Choose a find": [timed(f"{page}finding/?key=d{find['id']}") for find in finds],
        "Reject it": [timed("verdicts", action="reject", detection=find["id"]) for find in finds],
        "Mark a missed part with a click": [
            timed("verdicts", action="add", scene=scene["id"], part=find["part"], point=find["centre"])
            for find in finds
        ],
        "Accept the rest and sign off": [timed(f"reviews/{scene['id']}/sign-off")],
    }
    print(f"| Step, with {scene['recognition']['found']} parts | ms |\n|---|--:|")
    for name, times in rows.items():
        print(f"| {name}: the server's CPU | {statistics.median(times):.0f} |")


def frames(client, scene):
    from django.conf import settings
    from playwright.sync_api import sync_playwright

    from tests.end_to_end.driving import CHROMIUM_FLAGS
    from webrec.cli.listening import listen

    address, session = f"http://127.0.0.1:{listen('127.0.0.1', 0)}", client.cookies[settings.SESSION_COOKIE_NAME]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": address}])
        page.goto(address + scene["page"])
        for name, redraw in (("A frame of zooming or panning", False), ("The same if each frame were redrawn", True)):
            print(f"| {name} | {page.evaluate(FRAMES, redraw):.0f} |")


def main():
    snapping()
    print()
    client, scene = full_table()
    gc.freeze()  # as the server does once it has started
    steps(client, scene)
    frames(client, scene)


if __name__ == "__main__":
    main()
