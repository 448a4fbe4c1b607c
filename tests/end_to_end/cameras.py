"""Chromium with a clip for its camera."""

from webrec.storage.previews import as_jpeg


def camera_flags(clip, folder):
    """Chromium plays the file in a loop, so the clip runs forwards and then backwards."""
    frames = [as_jpeg(pixels, max(clip.size)).getvalue() for pixels, _ in clip.frames()]
    (path := folder / "camera.mjpeg").write_bytes(b"".join(frames + frames[::-1]))
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={path}"]
