"""Training and recognition, end to end."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely

from recognition import Index, recognize
from recognition.css.proposer import CssProposer
from recognition.css.published import PublishedSearch
from recognition.css.scale_space import Contour
from recognition.css.segments import model_contour
from recognition.css.settings import DEFAULT, PAPER
from recognition.css.training import NOTHING_IMPORTANT, TOO_FEW_INFLECTIONS, train
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.index import SHAPES, train_artefact
from recognition.indexing.artefacts import Artefact, Training
from recognition.synthetic import shapes
from recognition.synthetic.scenes import compose
from recognition.synthetic.scoring import Tally, score
from recognition.synthetic.settings import BACKLIT
from tests.benchmarks.css_hashing import HashingBaseline

*PARTS, NEWCOMER = shapes.catalogue(13, np.random.default_rng(3))
FIGURES = shapes.catalogue(4, np.random.default_rng(4), [shapes.figure])
DISC = Part("disc", (Outline.from_polygon(shapely.Point(0, 0).buffer(50, quad_segs=64)),))
QUICK_PAPER = replace(PAPER, classifier=replace(PAPER.classifier, epochs=1500))
HEAP = replace(BACKLIT, turned_over=0.5)


@pytest.fixture(scope="module")
def artefact():
    return train(PARTS, Training())


def heaps(parts, count):
    rng = np.random.default_rng(0)
    return [compose(parts, HEAP, rng) for _ in range(count)]


def index_of(parts, artefact):
    return Index({SHAPES: train_artefact(SHAPES, parts), "css": artefact})


def tally(parts, artefact, scenes):
    index = index_of(parts, artefact)
    return sum((score(recognize(index, s.pixels, "css").detections, s.placements) for s in scenes), Tally())


def placed(part, pose):
    return Contour(project(pose, model_contour(part.views[0]).evenly(1500)))


def test_parts_are_found_in_heaps_also_when_turned_over(artefact):
    scenes = heaps(PARTS, 8)
    found = tally(PARTS, artefact, scenes)
    assert sum(placement.mirrored for scene in scenes for placement in scene.placements) > 8
    assert found.recall > 0.85 and found.precision > 0.95


@pytest.mark.parametrize("networks", ["classifier/layer", "bank"])
def test_recall_collapses_when_weights_are_shuffled(artefact, networks):
    rng = np.random.default_rng(0)
    shuffled = {name: rng.permuted(array) for name, array in artefact.arrays.items() if name.startswith(networks)}
    assert tally(PARTS, Artefact(artefact.arrays | shuffled, artefact.facts), heaps(PARTS, 8)).recall < 0.25


def test_a_new_part_is_learnt_without_touching_the_old_networks(artefact):
    stages, parts = set(), [NEWCOMER, *PARTS]
    grown = train(parts, Training(lambda stage, done: stages.add(stage), previous=artefact))
    assert stages == {"preprocess", "recognizers"}
    assert all(np.array_equal(grown.arrays[n], a) for n, a in artefact.arrays.items() if not n.startswith("table"))
    assert tally(parts, grown, heaps([NEWCOMER], 2)).recall > 0.7
    assert tally(parts, grown, heaps(PARTS, 4)).recall >= tally(PARTS, artefact, heaps(PARTS, 4)).recall


def test_removing_renaming_and_drilling_parts_needs_no_training(artefact):
    stages, plate = set(), PARTS[2]
    parts = [replace(PARTS[1], name="renamed"), *PARTS[2:], Part("blank", (Outline(plate.views[0].rings[:1]),))]
    changed = train(parts, Training(lambda stage, done: stages.add(stage), previous=artefact))
    assert stages == {"preprocess"}
    assert tally(parts, changed, heaps(parts[:1], 2)).recall > 0.8
    assert tally(parts, changed, heaps(PARTS[:1], 1)).right == ()


def test_training_reports_its_stages_in_order_and_depends_on_the_seed_alone():
    calls = []
    first, again, other = (train(PARTS[:2], Training(lambda *call: calls.append(call), seed)) for seed in (5, 5, 6))
    stages, shares = zip(*calls[: len(calls) // 3], strict=True)
    assert list(dict.fromkeys(stages)) == ["preprocess", "cluster", "classifier", "recognizers"]
    assert list(shares) == sorted(shares) and 0.9 < shares[-1] <= 1
    assert all(np.array_equal(array, again.arrays[name]) for name, array in first.arrays.items())
    assert not np.array_equal(first.arrays["classifier/layer0"], other.arrays["classifier/layer0"])


def test_training_stops_when_progress_raises():
    def cancel(stage, done):
        if stage == "classifier" and done > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(PARTS[:2], Training(cancel))


@pytest.mark.parametrize("parts", [[DISC], [DISC, PARTS[1]]], ids=["alone", "among others"])
def test_a_part_without_inflections_is_reported(parts):
    trained = train(parts, Training())
    assert trained.facts["warnings"] == [{"parts": ["disc"], "message": TOO_FEW_INFLECTIONS}]
    assert tally(parts, trained, heaps(PARTS[1:2], 1)).recall == len(parts) - 1


def test_parts_without_an_important_group_are_reported():
    twin = Part("twin", (FIGURES[0].views[0].transformed(similarity(2)),))
    warnings = train([*FIGURES[:2], twin], Training(), QUICK_PAPER).facts["warnings"]
    assert warnings == [{"parts": [FIGURES[0].name, "twin"], "message": NOTHING_IMPORTANT}]


def test_a_saved_index_recognises_without_scikit_learn(artefact, tmp_path):
    index_of(PARTS, artefact).save(tmp_path / "index")
    np.save(tmp_path / "scene.npy", heaps(PARTS, 1)[0].pixels)
    script = (
        "import sys, numpy, recognition as r;"
        "found = r.recognize(r.Index.load(sys.argv[1]), numpy.load(sys.argv[2]), 'css').detections;"
        "print(len(found) > 0, 'sklearn' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "index", tmp_path / "scene.npy"]
    assert subprocess.check_output(command, text=True).split() == ["True", "False"]


def test_the_trace_runs_from_coarse_to_fine_and_names_what_was_found(artefact):
    result = recognize(index_of(PARTS, artefact), heaps(PARTS, 1)[0].pixels, "css", explain=True)
    trace = json.loads(json.dumps(result.trace["passes"][0]["steps"]))
    steps = [step for contour in trace["contours"] for step in contour["steps"]]
    for contour in trace["contours"]:
        order = [(step["level"], len(step["segments"])) for step in contour["steps"]]
        assert order == sorted(order)
    assert all(step["outputs"][0]["output"] <= DEFAULT.firing for step in steps if step["answer"] == "null")
    assert not any(step["hypotheses"] for step in steps if step["answer"] != "named")
    assert {step["outputs"][0]["part"] for step in steps if step["deciding"]} >= {result.detections[0].part}


@pytest.mark.parametrize(
    "learn", [lambda parts: CssProposer(train(parts, Training(), QUICK_PAPER)), HashingBaseline], ids=["preset", "hash"]
)
def test_the_papers_methods_recognise_two_parts_with_its_own_verification(learn):
    poses = {1: similarity(3, 40, (200, 200)), 2: similarity(2, 250, (700, 300))}
    contours = [placed(FIGURES[number], pose) for number, pose in poses.items()]
    matches, verified = PublishedSearch(FIGURES).recognize(learn(FIGURES), contours)
    assert [match.view for match in matches] == [1, 2] and verified >= 2
    for match in matches:
        assert match.scene_from_model[:2, :2] == pytest.approx(poses[match.view][:2, :2], abs=0.1)


@pytest.mark.parametrize(("shown", "least_overlap", "found"), [(0.7, 0.6, 1), (0.5, 0.6, 0), (0.5, 0.4, 1)])
def test_the_papers_verification_wants_its_share_of_the_outline(artefact, shown, least_overlap, found):
    piece = Contour(placed(PARTS[1], similarity(3, 0, (200, 200))).points[: int(1500 * shown)], closed=False)
    matches, _ = PublishedSearch(PARTS, least_overlap).recognize(CssProposer(artefact), [piece])
    assert [match.view for match in matches] == [1] * found
