import struct
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from recognition import InputError
from recognition.tracking import Recorder, Stream, Update, VideoFile
from tests.streams import serving


def write_video(path, frames, codec="mp4v"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame[..., ::-1].copy())
    writer.release()
    return path


def marked(grey=0):
    """With a red corner at its top left."""
    pixels = np.full((48, 96, 3), grey, np.uint8)
    pixels[:16, :16] = 255, 0, 0
    return pixels


def read(path):
    with VideoFile(path) as video:
        return list(video)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mp4v"), ("a.mov", "mp4v"), ("a.mkv", "mp4v"), ("a.avi", "MJPG"), ("a.webm", "VP80")]
)
def test_frames_come_in_rgb_with_their_times(tmp_path, name, codec):
    frames = read(write_video(tmp_path / name, [marked()] * 3, codec).rename(tmp_path / "100%d: ä"))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2])
    assert frames[0].pixels[8, 8].tolist() == pytest.approx((255, 0, 0), abs=12)


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    data = (path := write_video(tmp_path / "a.mp4", [marked()] * 2)).read_bytes()
    matrix = data.index(b"tkhd") + 44
    path.write_bytes(data[:matrix] + struct.pack(">5i", 0, 65536, 0, -65536, 0) + data[matrix + 20 :])
    pixels = read(path)[0].pixels
    assert pixels.shape == (96, 48, 3) and pixels[8, 40, 0] > 200


def test_a_variable_frame_rate_keeps_its_times_and_so_does_the_overlay(tmp_path):
    first, *rest = (Image.fromarray(marked(60 * number)) for number in range(4))
    first.save(tmp_path / "a.gif", append_images=rest, duration=[100, 500, 200, 100])
    frames, recorder = read(tmp_path / "a.gif"), Recorder(tmp_path / "b.mp4", 10)
    for frame in frames:
        recorder.write(frame.pixels, Update(frame.time))
    recorder.close()
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.6, 0.8])
    assert [round(frame.pixels[40, 80, 1] / 60) for frame in read(tmp_path / "b.mp4")] == [0, 1, 1, 1, 1, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 3], "damaged or incomplete"),
        (lambda data: b"ffconcat version 1.0\nfile good.mp4\n", "no video"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, spoil, cause):
    (tmp_path / "bad.mp4").write_bytes(spoil(write_video(tmp_path / "good.mp4", [marked()]).read_bytes()))
    with pytest.raises(InputError, match=f"bad.mp4: .*{cause}"):
        read(tmp_path / "bad.mp4")


def test_a_file_that_ends_early_says_so(tmp_path):
    data = write_video(tmp_path / "a.avi", [marked()] * 60, "MJPG").read_bytes()
    (tmp_path / "a.avi").write_bytes(data[: len(data) // 2])
    with VideoFile(tmp_path / "a.avi") as video:
        assert 10 < len(list(video)) < 40 and "of its 60 frames" in video.shortfall


def test_frames_over_the_limit_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("recognition.tracking.videos.MAX_FRAME_PIXELS", 4000)
    with pytest.raises(InputError, match="96 by 48 pixels, over the limit"):
        VideoFile(write_video(tmp_path / "a.mp4", [marked()]))


def test_a_slow_reader_gets_the_newest_frame_of_a_stream():
    with serving([marked(number) for number in range(250)], rate=100) as server, Stream(server.url) as stream:
        frames = iter(stream)
        first = next(frames)
        while stream.frames_dropped < 30:
            time.sleep(0.01)
        assert int(next(frames).pixels[40, 80, 1]) - int(first.pixels[40, 80, 1]) >= 28


def test_a_stream_that_breaks_off_is_opened_again():
    warnings = []
    with serving([marked()] * 40, rate=200) as server, Stream(server.url, warnings.append) as stream:
        next(frame for frame in stream if len(warnings) > 1)
    assert warnings[:2] == [f"{server.url} sends no frames; reconnecting", f"{server.url} is back"]


def test_a_stream_that_gives_no_video_is_refused_without_its_password():
    with serving([]) as server, pytest.raises(InputError, match="gives no video") as error:
        Stream(server.url.replace("//", "//ada:secret@") + "?key=secret")
    assert "secret" not in str(error.value)
