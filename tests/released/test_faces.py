"""The first version made `0.1.0-faces.zip` of three parts, and of a signed-off photo of the card `king`.

`ace` had a hole brushed into it. `king` was chosen by a box from two cards in a JPEG that lies on its side.
The engraved `Angle` was renamed and given another unit.
"""

from pathlib import Path

import numpy as np

from recognition import Outline
from tests import samples
from tests.end_to_end.installation import Installation

LOOKING = """
import json
from tests.released.using import Owner
from webrec.catalogue.models import View
from webrec.scenes.models import Detection
owner = Owner()
def stored():
    views = View.objects.select_related("part", "source", "revision")
    return {
        "corrections": [[view.part.name, view.part.number, view.unit, view.source.options] for view in views],
        "outlines": {view.part.name: view.revision.outline.to_json() for view in views},
        "signed off": json.loads(owner.client.get("/api/v1/scenes/1/result.json").getvalue()),
    }
"""
TRAINING = """
answer = [stored()]
owner.ask("post", "indexes/", catalogue=1)
owner.ask("post", "batches/1/recognize/")
owner.ask("post", "recognitions/", scene=1)
owner.client.post("/api/v1/views/1/zones/", {"strokes": [{"radius": 9, "points": [[99, 99]]}]}, format="json")
answer += [stored(), list(Detection.objects.order_by("id").values_list("part__name", "face_role"))]
"""


def looked_at(folder, backup, code):
    site = Installation(folder)
    assert (restored := site.run("restore", backup)).returncode == 0, restored.stderr
    return site, site.evaluate(f"exec({LOOKING + code!r}, globals())")


def test_its_parts_gain_faces_and_lose_nothing_also_through_a_backup(tmp_path):
    site, (before, after, finds) = looked_at(tmp_path / "old", Path(__file__).with_name("0.1.0-faces.zip"), TRAINING)
    assert site.run("backup", backup := tmp_path / "backup.zip").returncode == 0
    assert looked_at(tmp_path / "new", backup, "answer = stored()")[1] == after
    assert (finds[0], finds[-1]) == (["king", None], ["king", "chose"])

    faces = {name: Outline.from_json(outline).face for name, outline in after["outlines"].items()}
    assert {name: face.kind for name, face in faces.items()} == {"ace": "photo", "king": "photo", "Angle": "marks"}
    left, top, right, bottom = np.ceil(faces["king"].box).astype(int)
    assert (
        np.abs(faces["king"].pixels("RGB") - samples.card(2)[top:bottom, left - 400 : right - 400].astype(int)).mean()
        < 4
    )

    del after["outlines"]["ace"]["zones"]
    for outline in after["outlines"].values():
        del outline["face"]
    assert after == before
