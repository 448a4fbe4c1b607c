"""What each released version stored. `keep.py` makes the archives."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from recognition import Index, InputError, Part, recognize
from tests import samples
from tests.end_to_end.installation import Installation
from tests.pictures import LATCH, backlit, pose, shape

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def kept(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def facts_of(kept):
    return json.loads((kept / "facts.json").read_text())


def test_its_index_opens_and_finds_the_parts(kept):
    result = recognize(index := Index.load(kept / "index.webrec"), samples.scene().pixels)
    assert "bracket" in index.part_names  # which was added later
    assert sorted(each.part for each in result.detections) == facts_of(kept)["found"]["fragments"] != []


def test_a_part_can_be_added_to_its_index(kept):
    Index.load(file := kept / "index.webrec").updated([Part("latch", (latch := shape(LATCH),))]).save(file)
    index, scenes = Index.load(file), (backlit(latch.transformed(pose(300, 200))), samples.scene().pixels)
    found = [sorted(each.part for each in recognize(index, scene).detections) for scene in scenes]
    assert found == [["latch"], facts_of(kept)["found"]["fragments"]]


def test_damage_to_its_index_is_noticed(kept):
    content = bytearray((file := kept / "index.webrec").read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Index.load(file)


@pytest.mark.parametrize("source", ["data directory", "backup"])
def test_its_rows_files_indexes_and_trash_all_work(kept, source):
    site, facts = Installation(kept), facts_of(kept)
    if source == "backup":
        shutil.rmtree(site.data_dir)
        assert (restored := site.run("restore", "backup.zip")).returncode == 0, restored.stderr
        facts["found"] = {"fragments": facts["found"]["fragments"]}  # the other test loads the other methods
    site.evaluate(f"from tests.released import using; answer = using.check({facts!r})")


RESTORING = """
from webrec.orders.models import Order
from webrec.scenes.models import Detection, Scene
from webrec.trash import deleting, models
answer = [sorted(Scene.objects.values_list("name", flat=True))]
for deletion in models.Deletion.objects.order_by("-id"):
    deleting.restore(deletion)
    answer.append([deletion.kind, Scene.objects.count()])
order = Order.objects.get()
answer += [order.batch.name, sorted(map(str, order.photos.all())), Detection.objects.count()]
"""


def test_all_that_the_first_version_packed_into_its_trash_comes_back(tmp_path):
    """That version made this backup after these deletions: a scene, its batch of three more, an order of that batch, a
    station, an evaluation, a scene whose batch was then purged, and two of the three scenes of a batch, cut short."""
    site, backup = Installation(tmp_path), Path(__file__).with_name("0.1.0-trash.zip")
    assert (restored := site.run("restore", backup)).returncode == 0, restored.stderr
    assert site.evaluate(RESTORING) == [
        ["d", "e", "f", "live"],
        *(["evaluation", 4], ["station", 4], ["order", 4], ["batch", 7], ["scene", 8]),
        *("whole", ["a", "live"], 8),
    ]
    assert site.stored_files() == site.named_files() and len(site.stored_files()) == 8
