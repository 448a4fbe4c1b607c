from pathlib import Path

from tests.end_to_end.installation import Installation

READING = """
from webrec.review import checking, standing
from webrec.scenes.models import Detection, Scene
from webrec.trash import deleting, models
deleting.restore(models.Deletion.objects.get())
answer = [{scene.name: [each.check_result for each in standing.findings_in(scene)] for scene in Scene.objects.all()}]
checking.count_uncounted()
answer.append({scene.name: list(scene.recognition.check_counts.values()) for scene in Scene.objects.all()})
answer.append([each.inspection.get("former_result") for each in Detection.objects.filter(check_result="not-checkable")])
"""


def test_what_the_first_version_passed_without_seeing_its_size_is_not_checkable(tmp_path):
    """That version passed the part in each of the first four scenes. In the last, which is signed off, a part that
    failed was rejected, and one that passed was relabelled."""
    site = Installation(tmp_path)
    assert (restored := site.run("restore", Path(__file__).with_name("0.1.0-checks.zip"))).returncode == 0, (
        restored.stderr
    )
    words, counts, former = site.evaluate(f"exec({READING!r}, globals())")
    assert words.pop("sound") == ["pass"] and counts.pop("sound") == [1, 0, 0, 0]
    assert sorted(words.pop("judged")) == ["", "not-checkable"]
    assert words == {name: ["not-checkable"] for name in ("no scale", "two points", "deleted")}
    assert list(counts.values()) == [[0, 0, 1, 0]] * 4 and former == ["pass"] * 3
