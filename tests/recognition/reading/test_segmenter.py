"""Photos that flooding cannot read, and where the segmenter that can comes from."""

import threading

import cv2
import huggingface_hub
import numpy as np
import pytest
import shapely
from safetensors.numpy import save_file

from recognition import InputError, read_parts
from recognition.reading.photos import outlining, remembering
from recognition.reading.photos.sam import weights
from tests.recognition.reading.test_ordinary_photos import (
    BLUE,
    BRACKET,
    DRILLED,
    PAPER,
    SHEET,
    STEEL,
    TABLE,
    assert_outlines,
    cover,
    ground,
    paint,
    shade,
    shot,
)
from tests.recognition.reading.test_pictures import find, part
from tests.samples import png

SLOTTED = BRACKET - shapely.box(245, 175, 275, 260)


@pytest.fixture(autouse=True)
def default_setting(monkeypatch):
    monkeypatch.delenv(weights.SETTING)
    monkeypatch.setattr(weights, "_download", None)


@pytest.fixture
def segmenter():
    if weights.load_weights() is None:
        pytest.skip("the segmenter cannot be downloaded")


@pytest.fixture
def calls_to_absent_hub(monkeypatch):
    calls = []

    def refuse(url, **options):
        calls.append(url)
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args, **options: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse)
    return calls


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setattr(remembering, "user_cache_path", lambda *names: tmp_path / "cache")
    (tmp_path / "models").mkdir()
    return tmp_path / "models"


def under_a_lamp():
    return shot(paint(shade(ground(PAPER), DRILLED, (14, 18), 0.8, 0.5), DRILLED, BLUE))


def test_shiny_steel_with_a_shadowed_slot_on_coloured_card_is_outlined_and_only_once(segmenter, models, monkeypatch):
    scene = shade(paint(ground(TABLE), SHEET, (150, 200, 160)), SLOTTED, (12, 15), 0.8, 0.55)
    glare = cover(shapely.LineString([(330, 120), (380, 250)]).buffer(14), blur=9)
    (models / "bracket.png").write_bytes(png(shot(paint(scene, SLOTTED, STEEL + 90 * glare))))
    warnings = []
    [found] = read_parts(models, on_warning=warnings.append)
    assert_outlines(found.views[0], SLOTTED)
    assert not warnings
    monkeypatch.delattr(remembering, "outline_photo")
    assert read_parts(models)[0].views[0].polygon == found.views[0].polygon


def test_the_hard_shadow_of_grey_steel_is_not_taken_for_its_wall(segmenter):
    assert_outlines(part(shot(paint(shade(ground(PAPER), DRILLED, (14, 18), 0.8, 0.5), DRILLED, STEEL))), DRILLED)


def test_what_the_segmenter_sees_in_noise_is_no_blurred_part(segmenter):
    assert "no part stands out" in find(shot(ground(PAPER))).problem


def test_a_click_takes_the_part_without_what_touches_it(segmenter):
    scene = paint(paint(ground(PAPER), shapely.Point(470, 190).buffer(55), (170, 60, 40)), DRILLED, BLUE)
    assert_outlines(part(shot(paint(scene, DRILLED, BLUE)), picks=[[260, 280]]), DRILLED)


def test_silhouettes_and_scans_do_not_call_on_the_segmenter(monkeypatch):
    monkeypatch.delattr(outlining, "load_weights")
    scan = paint(ground((235, 235, 235)), DRILLED, (30, 30, 30))
    for pixels in (scan.astype(np.uint8), cv2.imdecode(cv2.imencode(".jpg", shot(scan))[1], cv2.IMREAD_COLOR)):
        assert_outlines(part(pixels), DRILLED)


def test_offline_a_photo_is_outlined_with_a_warning_and_the_hub_is_tried_once(calls_to_absent_hub, models):
    for name in ("one.png", "other.png"):
        (models / name).write_bytes(png(under_a_lamp()))
    warnings = []
    assert_outlines(read_parts(models, on_warning=warnings.append)[0].views[0], DRILLED)
    assert ["could not be downloaded" in each for each in warnings] == [True, True]
    assert len(calls_to_absent_hub) == 1
    assert not (models.parent / "cache").exists()


@pytest.mark.parametrize("call", ["get_hf_file_metadata", "hf_hub_download"])
def test_a_hub_that_stalls_is_not_waited_for(call, calls_to_absent_hub, monkeypatch):
    release = threading.Event()
    for name in ("get_hf_file_metadata", "hf_hub_download"):
        monkeypatch.setattr(huggingface_hub, name, lambda *args, name=name, **options: name == call and release.wait())
    for limit in ("_ANSWER_SECONDS", "_DOWNLOAD_SECONDS"):
        monkeypatch.setattr(weights, limit, 0.05)
    assert weights.load_weights() is None
    assert weights._download.is_alive()
    release.set()
    weights._download.join()


def test_a_folder_stands_in_for_the_hub(segmenter, tmp_path, monkeypatch, request):
    (tmp_path / weights.FILE).symlink_to(weights._from_hub())
    calls = request.getfixturevalue("calls_to_absent_hub")
    monkeypatch.setenv(weights.SETTING, str(tmp_path))
    assert weights.load_weights() is not None
    assert not calls


def test_a_folder_without_the_right_weights_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(weights.SETTING, str(tmp_path))
    with pytest.raises(InputError, match=f"{tmp_path}.* cannot be read"):
        find(under_a_lamp())
    save_file({"weight": np.zeros(3)}, tmp_path / weights.FILE)
    with pytest.raises(InputError, match="is another model"):
        weights.load_weights()
