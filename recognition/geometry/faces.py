"""What a view looks like within its outline."""

import base64
import io
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from PIL import Image

Box = tuple[float, float, float, float]  # least x and y, then greatest
# `marks` are a drawing's engraved lines and lettering, white on black. A `pattern` is all that its view has: the
# view's ring is just the box, and no edge of anything.
FaceKind = Literal["photo", "marks", "pattern"]
FACE_KINDS: tuple[FaceKind, ...] = ("photo", "marks", "pattern")

LONGEST_SIDE = 512  # pixels. More detail would not place a face any better
SHORTEST_SIDE = 8


def as_stored(pixels: np.ndarray) -> np.ndarray:
    """A picture at the size at which a face keeps it."""
    factor = min(LONGEST_SIDE / max(pixels.shape[:2]), 1)
    size = [max(round(side * factor), SHORTEST_SIDE) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Face:
    """A picture, and the box that it fills in its view's coordinates. Its rows run the way that y grows."""

    kind: FaceKind
    image: bytes  # a photo as JPEG, the others as PNG
    box: Box

    @classmethod
    def of(cls, kind: FaceKind, pixels: np.ndarray, box: Box) -> "Face":
        """From grey or RGB pixels. Those of a pattern may have their opacity as a last channel."""
        picture, file = Image.fromarray(as_stored(pixels)), io.BytesIO()
        picture.save(file, "JPEG" if kind == "photo" else "PNG", quality=92)
        return cls(kind, file.getvalue(), box)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Face":
        """Raises ValueError, TypeError, KeyError or OSError if it is not one."""
        left, top, right, bottom = map(float, data["box"])
        face = cls(data["kind"], base64.b64decode(data["image"]), (left, top, right, bottom))
        with face._opened() as picture:
            if not all(SHORTEST_SIDE <= side <= LONGEST_SIDE for side in picture.size):
                raise ValueError("the face's picture has the wrong size")
            picture.load()
        if face.kind not in FACE_KINDS or not (0 < right - left < np.inf and 0 < bottom - top < np.inf):
            raise ValueError("not a face")
        return face

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "image": base64.b64encode(self.image).decode(), "box": list(self.box)}

    def pixels(self, mode: Literal["L", "RGB"] = "L") -> np.ndarray:
        with self._opened() as picture:
            return np.array(picture.convert(mode))

    def opacity(self) -> np.ndarray:
        """0 where a pixel is no part of a pattern, up to 255."""
        with self._opened() as picture:
            return np.array(picture.convert("RGBA").getchannel("A"))

    def _opened(self) -> Image.Image:
        return Image.open(io.BytesIO(self.image), formats=("JPEG", "PNG"))

    def model_from_pixels(self, shape: tuple[int, ...]) -> np.ndarray:
        """For its picture at any resolution."""
        left, top, right, bottom = self.box
        across, down = (right - left) / shape[1], (bottom - top) / shape[0]
        return np.array([[across, 0, left + across / 2], [0, down, top + down / 2], [0, 0, 1]])

    @property
    def corners(self) -> np.ndarray:
        left, top, right, bottom = self.box
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
