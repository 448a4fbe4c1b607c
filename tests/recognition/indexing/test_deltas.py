import numpy as np
import pytest

from recognition import Index, InputError, Outline, Part, index as indexing, recognize
from recognition.indexing import deltas
from recognition.synthetic import shapes
from tests.pictures import FLIP, LATCH, backlit, pose, shape

NEW = Part("latch", (shape(LATCH),))
SCENE = backlit(NEW.views[0].transformed(pose(300, 200)))


@pytest.fixture(scope="module")
def parts():
    return shapes.catalogue(16, np.random.default_rng(0), (shapes.plate,))


@pytest.fixture(scope="module")
def index(parts):
    return Index.train(parts)


def found(index, scene=SCENE):
    return [detection.part for detection in recognize(index, scene).detections]


def learnt(index):
    return {len(artefact.arrays["fingerprints"]) for artefact in index.artefacts.values()}


def test_an_added_part_is_found_and_nothing_else_is_learnt_again(index):
    grown = index.updated([NEW])
    assert (found(index), found(grown), learnt(grown)) == ([], ["latch"], {1})
    assert grown.artefacts["fragments"].base is index.artefacts["fragments"]


def test_parts_keep_their_names_and_poses_when_an_earlier_one_is_removed(index, parts):
    scene = backlit(parts[9].views[0].transformed(pose(300, 200) @ np.diag([2.5, 2.5, 1])))
    [before], [after] = (recognize(each, scene).detections for each in (index, index.updated(remove=[parts[2].name])))
    assert before.part == after.part == parts[9].name
    assert after.transform == pytest.approx(before.transform, abs=0.01)
    assert found(index.updated(remove=[parts[9].name]), scene) == []


def test_an_added_part_replaces_the_one_with_its_name(index, parts):
    revised = index.updated([Part(parts[0].name, NEW.views)])
    assert (found(revised), len(revised.part_names)) == ([parts[0].name], 16)


def test_a_saved_delta_opens_and_can_be_extended(index, parts, tmp_path):
    index.updated([NEW]).save(tmp_path / "index")
    again = Index.load(tmp_path / "index").updated([Part("copy", parts[3].views)])
    assert (found(again), learnt(again)) == (["latch"], {2})
    assert [warning["parts"] for warning in again.warnings] == [[parts[3].name, "copy"]]
    assert not again.updated(remove=[parts[3].name]).warnings


def test_a_delta_that_grows_too_large_becomes_a_new_base(index, monkeypatch):
    monkeypatch.setattr(deltas, "MOST_FRESH", 0)
    grown = index.updated([NEW])
    assert (found(grown), learnt(grown), grown.artefacts["shapes"].base) == (["latch"], {17}, None)


def test_removing_a_part_that_is_not_there_is_refused(index):
    with pytest.raises(InputError, match="no part named 'latch'"):
        index.updated(remove=["latch"])


def test_an_index_of_another_recipe_is_trained_again_as_it_opens(index, tmp_path, monkeypatch):
    index.updated([NEW]).save(tmp_path / "index")
    monkeypatch.setattr(indexing, "RECIPES", dict.fromkeys(indexing.RECIPES, 99))
    opened = Index.load(tmp_path / "index")
    assert (found(opened), learnt(opened)) == (["latch"], {17})


def test_a_drawing_far_from_its_origin_is_found():
    assert found(Index.train([Part("far", (Outline(tuple(ring + 3e9 for ring in NEW.views[0].rings)),))])) == ["far"]


def test_any_number_of_copies_give_one_warning():
    copies = [Part(f"copy {number}", NEW.views) for number in range(40)]
    assert [len(warning["parts"]) for warning in Index.train(copies).warnings] == [40]


@pytest.mark.parametrize("reversible", [False, True])
def test_mirror_images_are_twins_only_if_one_may_lie_turned_over(reversible):
    pair = [Part("left", NEW.views, False), Part("right", (NEW.views[0].transformed(FLIP),), reversible)]
    assert len(Index.train(pair).warnings) == reversible
