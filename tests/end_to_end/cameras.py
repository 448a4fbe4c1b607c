"""Chromium with a clip for its camera."""

import cv2


def camera_flags(clip, folder):
    """The frames are raw, as a phone's camera gives them. Chromium loops them, so they run forwards and backwards."""
    frames = [cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420) for pixels, _ in clip.frames()]
    with (path := folder / "camera.y4m").open("wb") as file:
        file.write(b"YUV4MPEG2 W%d H%d F30:1 Ip A1:1 C420jpeg\n" % clip.size)
        file.writelines(b"FRAME\n" + frame.tobytes() for frame in frames + frames[::-1])
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={path}"]
