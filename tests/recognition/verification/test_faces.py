"""Faces from end to end: they confirm, refuse, choose, turn and find."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

from recognition import SHAPES, Face, Index, Measuring, Part, recognize, train_artefact
from recognition.geometry.transforms import project
from recognition.indexing.confusions import SAME_BUT_FOR_FACES, SAME_SHAPE
from recognition.synthetic import prints, shapes
from recognition.synthetic.drafting import on_circle
from recognition.synthetic.scenes import compose
from recognition.synthetic.settings import BACKLIT, PRINTS
from recognition.verification.faces.weighing import OTHER_FACE
from tests.benchmarks.prints import judge

ALONE = replace(PRINTS, size=(640, 520), count=(1, 1), diameter=(300, 380), min_visible=1, grounds=("paper",))
ON_A_LIGHT = replace(BACKLIT, size=ALONE.size, count=(1, 1), diameter=ALONE.diameter)
PRINTED = prints.printed_parts(12, np.random.default_rng(7))
# One design alone, a family that differs in its number, and one that differs in a symbol. Each lacks its last.
LONER, NUMBERED, SIGNED, UNRELATED = PRINTED[0], PRINTED[1:5], PRINTED[6:10], PRINTED[11]
CARDS = [LONER, *NUMBERED, *SIGNED]
ETCHED = prints.etched_revisions(np.random.default_rng(7))
NOTCHED = shapes.standard(
    shapely.Polygon([(0, 0), (50, 0), (50, 9), (62, 9), (70, 0), (90, 0), (90, 45), (72, 64), (0, 64)])
)
COG = shapes.standard(shapely.Polygon(on_circle(np.arange(48) * np.pi / 24, np.tile([1, 1, 0.89, 0.89], 12))))
LINK = prints.marked_link(np.random.default_rng(7))


def showing(part, seed=0, setting=ALONE):
    return compose([part], setting, np.random.default_rng(seed))


def with_picture(part, name, change):
    [view] = part.views
    face = Face.of("photo", change(view.face.pixels("RGB")), view.face.box)
    return Part(name, (replace(view, face=face),))


def blank(part):
    return replace(part, views=tuple(replace(view, face=None) for view in part.views))


def allowed(detection):
    return {each.part for each in detection.candidates}


def warnings_of(parts):
    return {each["message"]: each["parts"] for each in train_artefact(SHAPES, parts).facts["warnings"]}


@pytest.fixture(scope="module")
def cards():
    return Index.train(CARDS)


@pytest.fixture(scope="module")
def drawings():
    return Index.train([*ETCHED, LINK])


@pytest.mark.parametrize("seed", range(len(CARDS)))
def test_a_print_is_named_and_turned_by_its_face(cards, seed):
    scene = showing(CARDS[seed], seed)
    [found] = recognize(cards, scene.pixels).detections
    assert judge([found], scene) == {"Right": 1}
    assert found.symmetry == 1 and not found.deviating and found.face.likeness > 0.9
    assert {each.kind for each in found.face.stretches} == {"supported"}


def test_the_verdict_shows_where_the_nearest_rival_differs(cards):
    [found] = recognize(cards, showing(NUMBERED[0]).pixels).detections
    assert found.face.role == "chose" and found.face.rivals[0].part in {each.name for each in NUMBERED[1:]}
    assert (
        0
        < sum(cv2.contourArea(ring.astype(np.float32)) for ring in found.face.deciding)
        < 0.05 * found.outline.polygon.area
    )


def test_a_grey_scene_will_do(cards):
    scene = showing(SIGNED[1], 3)
    assert judge(recognize(cards, cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY)).detections, scene) == {"Right": 1}


@pytest.mark.parametrize(
    "stranger", [blank(LONER), UNRELATED, PRINTED[5], PRINTED[10]], ids=["blank", "other", "number", "symbol"]
)
def test_a_plain_outline_with_another_face_is_refused(cards, stranger):
    result = recognize(cards, showing(stranger, 1).pixels)
    assert not result.detections
    assert stranger.views[0].face or [each.reason for each in result.rejected] == [OTHER_FACE]


def test_a_refused_outline_is_an_unknown_object_on_any_ground(cards):
    scene = showing(blank(LONER), 1, replace(ALONE, grounds=("wood",), contrast=120))
    [stranger] = recognize(cards, scene.pixels).unknown
    assert stranger.outline.polygon.hausdorff_distance(scene.placements[0].outline.polygon) < 5


def test_a_blank_of_the_same_outline_takes_the_place_of_a_refused_print():
    index = Index.train([LONER, replace(blank(LONER), name="blank")])
    assert [each.part for each in recognize(index, showing(blank(LONER), 1).pixels).detections] == ["blank"]
    [found] = recognize(index, showing(LONER, 1).pixels).detections
    assert found.part == LONER.name and not found.candidates


def test_a_part_that_ignores_its_face_is_known_by_its_outline():
    [found] = recognize(Index.train([blank(LONER)]), showing(blank(UNRELATED), 1).pixels).detections
    assert found.face is None and found.symmetry == 2


def test_against_the_light_a_print_is_one_of_these(cards):
    [found] = recognize(cards, showing(blank(LONER), 0, ON_A_LIGHT).pixels).detections
    assert allowed(found) == {each.name for each in CARDS} and found.face.role == "unseen"


def test_a_black_rectangle_on_a_table_is_no_silhouette(cards):
    assert not recognize(cards, showing(blank(LONER), 0, ON_A_LIGHT).pixels // 2).detections


def test_a_covered_number_leaves_its_family_open(cards):
    scene = showing(NUMBERED[2], 2)
    [found] = recognize(cards, scene.pixels).detections
    number = np.concatenate(found.face.deciding).mean(0)
    rim = found.outline.rings[0]
    beyond = number + 2 * (rim[np.argmin(np.hypot(*(rim - number).T))] - number)
    covered = cv2.line(scene.pixels.copy(), number.astype(int), beyond.astype(int), (190, 140, 120), 90)
    [found] = recognize(cards, covered).detections
    assert allowed(found) == {each.name for each in NUMBERED}


@pytest.mark.parametrize("seed", range(3))
def test_a_face_finds_a_part_whose_outline_is_lost(cards, seed):
    scene = showing(SIGNED[seed], seed)
    [truth] = scene.placements
    within = cv2.fillPoly(np.zeros(scene.pixels.shape[:2], np.uint8), [truth.outline.rings[0].astype(np.int32)], 1)
    within = cv2.erode(within, np.ones((9, 9), np.uint8)) > 0
    on_its_own_paper = np.where(within[..., None], scene.pixels, np.median(scene.pixels[within], 0).astype(np.uint8))
    [found] = recognize(cards, on_its_own_paper).detections
    assert judge([found], scene) == {"Right": 1} and (found.method, found.face.role) == ("faces", "found")
    assert not found.deviating


def test_half_of_a_print_on_something_else_is_not_that_part(cards):
    face = cv2.resize(LONER.views[0].face.pixels("RGB"), (360, 227), interpolation=cv2.INTER_AREA)
    pixels = cv2.resize(UNRELATED.views[0].face.pixels("RGB"), (700, 450)) // 2 + np.uint8(np.median(face, (0, 1))) // 2
    pixels[110:313, 200:390] = face[12:-12, 25:215]
    assert not recognize(cards, pixels).detections


def test_inks_tell_apart_what_is_the_same_in_grey():
    def tinted(gains):
        return lambda pixels: (pixels.mean(2, keepdims=True) * gains).astype(np.uint8)

    labels = [with_picture(LONER, "red", tinted((1, 0.55, 0.5))), with_picture(LONER, "blue", tinted((0.45, 0.75, 1)))]
    index = Index.train(labels)
    for label in labels:
        scene = showing(label)
        assert judge(recognize(index, scene.pixels).detections, scene) == {"Right": 1}
        [in_grey] = recognize(index, cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2GRAY)).detections
        assert allowed(in_grey) == {"red", "blue"}


@pytest.mark.parametrize(("outline", "turned_over"), [(NOTCHED, 0), (NOTCHED, 1), (COG, 0)])
def test_a_face_never_vetoes_a_telling_outline(outline, turned_over):
    own, *_, other = prints.printed_parts(7, np.random.default_rng(3), outline)
    index = Index.train([own])
    assert len(index.catalogue.appearances.printed)
    for shown in (other, blank(own)):
        [found] = recognize(index, showing(shown, 0, replace(ALONE, turned_over=turned_over)).pixels).detections
        assert found.part == own.name and found.face.role == "unseen"


def test_a_print_that_is_not_searched_for_is_not_taken_for_its_kin(cards):
    pixels = showing(NUMBERED[0]).pixels
    assert [each.part for each in recognize(cards, pixels, only=[NUMBERED[0].name]).detections] == [NUMBERED[0].name]
    assert not recognize(cards, pixels, only=[NUMBERED[1].name, LONER.name]).detections


def test_a_revision_that_is_not_searched_for_is_not_taken_for_its_twin(drawings):
    pixels = showing(ETCHED[1], 4).pixels
    assert not recognize(drawings, pixels, only=[ETCHED[2].name]).detections
    assert len(recognize(drawings, pixels, only=[ETCHED[1].name]).detections) == 1


def test_faces_survive_a_small_change_and_a_saved_index(cards, tmp_path):
    cards.updated([UNRELATED], [LONER.name]).save(tmp_path / "index")
    index = Index.load(tmp_path / "index")
    assert index.catalogue.appearances.artefact.base
    for part, names in ((UNRELATED, [UNRELATED.name]), (SIGNED[0], [SIGNED[0].name]), (LONER, [])):
        assert [each.part for each in recognize(index, showing(part).pixels).detections] == names


@pytest.mark.parametrize("measuring", [None, Measuring(px_per_mm=3)])
@pytest.mark.parametrize("part", ETCHED, ids=lambda part: part.name)
def test_etched_revisions_are_told_apart(part, measuring):
    def sized(each):
        return replace(each, views=tuple(replace(view, mm_per_unit=1.0) for view in each.views))

    scene = showing(sized(part), 4, replace(ALONE, px_per_mm=3, tilt=(0, 0)))
    [found] = recognize(Index.train(list(map(sized, ETCHED))), scene.pixels, measuring=measuring).detections
    assert judge([found], scene) == {"Right": 1} and found.face.role == "chose" and not found.deviating


@pytest.mark.parametrize("setting", [replace(ALONE, turned_over=1), ON_A_LIGHT], ids=["face down", "backlit"])
def test_marks_that_cannot_be_seen_leave_the_revision_open(drawings, setting):
    [found] = recognize(drawings, showing(ETCHED[1], 4, setting).pixels).detections
    assert allowed(found) == {each.name for each in ETCHED}


@pytest.mark.parametrize("seed", range(4))
def test_a_mark_tells_which_way_round_a_symmetric_part_lies(drawings, seed):
    scene = showing(LINK, seed)
    [found] = recognize(drawings, scene.pixels).detections
    ends = (
        project(found.transform, np.array([[30.0, 5]])),
        project(scene.placements[0].scene_from_model, np.array([[30.0, 5]])),
    )
    assert np.allclose(*ends, atol=2) and (found.symmetry, found.face.role) == (1, "turned")


def test_training_says_which_parts_only_their_faces_tell_apart():
    copy = replace(ETCHED[1], name="copy")
    assert warnings_of(CARDS[:3]) == {SAME_BUT_FOR_FACES: [each.name for each in CARDS[:3]]}
    assert warnings_of([*ETCHED[:2], copy]) == {
        SAME_BUT_FOR_FACES: [ETCHED[0].name, ETCHED[1].name, "copy"],
        SAME_SHAPE: [ETCHED[1].name, "copy"],
    }


def test_plain_drawings_store_nothing_for_faces():
    assert not [name for name in train_artefact(SHAPES, [blank(LINK)]).arrays if "face" in name or "keypoints" in name]
