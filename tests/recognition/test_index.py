import numpy as np
import pytest

from recognition import Index, InputError, Outline, Part, recognize
from recognition.indexing.artefacts import Artefact, Training
from recognition.indexing.shapes import stored_parts
from recognition.synthetic import shapes
from tests.pictures import LATCH, backlit, pose, shape

PART = Part("Riegel ä", (shape(LATCH),))


def test_a_loaded_index_gives_the_same_result(tmp_path):
    index, scene = Index.train([PART]), backlit(PART.views[0].transformed(pose(300, 200)))
    index.save(tmp_path / "parts.webrec")
    result = recognize(Index.load(tmp_path / "parts.webrec"), scene)
    assert result.detections[0].part == "Riegel ä"
    assert result.to_json() == recognize(index, scene).to_json()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[: len(content) // 2], "damaged or cut short"),
        (lambda content: content[:40], "damaged or cut short"),
        (lambda content: content[:-900] + bytes([content[-900] ^ 1]) + content[-899:], "damaged or cut short"),
        (lambda content: content.replace(b"Riegel", b"Regiel"), "damaged or cut short"),
        (lambda content: content[:-808] + content[-408:-8] + content[-808:-408] + content[-8:], "damaged or cut short"),
        (lambda content: b"", "not a webrec index"),
        (lambda content: content.replace(b'"version": 4', b'"version": 9'), "a newer webrec"),
    ],
)
def test_a_spoilt_index_is_refused_with_the_cause(tmp_path, spoil, message):
    Index.train([PART]).save(path := tmp_path / "parts.webrec")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=f"parts.webrec: .*{message}"):
        Index.load(path)


def test_a_failed_save_leaves_the_former_file(tmp_path):
    Artefact({"kept": np.arange(3)}).save(tmp_path / "file")
    with pytest.raises(TypeError):
        Artefact({"objects": np.array([object()])}).save(tmp_path / "file")
    assert Artefact.load(tmp_path / "file").arrays["kept"].tolist() == [0, 1, 2]
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "no parts"),
        ([PART, PART], "2 parts are named"),
        ([Part("flat", (Outline((np.array([[0.0, 0], [1, 1], [2, 2]]),)),))], "flat: .* encloses an area"),
    ],
)
def test_training_refuses_what_it_cannot_use(parts, message):
    with pytest.raises(InputError, match=message):
        Index.train(parts)


def test_a_plate_takes_at_most_15_kb(tmp_path):
    Index.train(shapes.catalogue(100, np.random.default_rng(0), (shapes.plate,))).save(tmp_path / "plates")
    assert (tmp_path / "plates").stat().st_size < 100 * 15_000


def test_an_outline_of_very_many_vertices_is_kept_to_a_millionth_of_its_size():
    turns = np.linspace(0, 2 * np.pi, 300_000, endpoint=False)
    oval = Outline((np.c_[500 * np.cos(turns), 300 * np.sin(turns)],))
    [stored] = stored_parts(Index.train([Part("oval", (oval,))]).artefacts["shapes"])
    assert oval.diameter == pytest.approx(1000)
    assert abs(stored.views[0].rings[0] - oval.rings[0]).max() < 0.001


def test_progress_only_rises():
    shares = []
    Index.train([PART], training=Training(lambda stage, done: shares.append(done)))
    assert len(shares) > 3 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1


def test_a_method_needs_its_own_training():
    with pytest.raises(InputError, match="not trained for the method 'five-lines'"):
        recognize(Index.train([PART]), np.zeros((9, 9), np.uint8), "five-lines")
