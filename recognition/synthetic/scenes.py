"""Photos of parts whose poses are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from recognition.geometry.faces import Face
from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import jacobian, project, similarity
from recognition.synthetic.camera import Camera, expose
from recognition.synthetic.drafting import Rng, largest, on_circle
from recognition.synthetic.finishes import FINISHES
from recognition.synthetic.grounds import GROUNDS, colour
from recognition.synthetic.layout import Placement, lay_out
from recognition.synthetic.raster import coverage, model_image
from recognition.synthetic.settings import Setting

__all__ = ["Placement", "Scene", "Setting", "compose", "model_image"]

_MAX_GROUND_SIDE = 1280  # a larger scene gets a magnified ground, as a sharper camera would


@dataclass(frozen=True, eq=False)
class Scene:
    pixels: np.ndarray
    placements: tuple[Placement, ...]  # the catalogue's parts, lowest first
    strangers: tuple[Placement, ...]

    @classmethod
    def of(cls, pixels: np.ndarray, heap: Sequence[Placement]) -> "Scene":
        known, strangers = (tuple(each for each in heap if bool(each.part) == named) for named in (True, False))
        return cls(pixels, known, strangers)

    def resized(self, pixels: np.ndarray, factor: float) -> "Scene":
        """With these pixels, which show it `factor` times as large."""
        matrix = similarity(factor, 0, ((factor - 1) / 2, (factor - 1) / 2))
        heap = [
            replace(each, scene_from_model=matrix @ each.scene_from_model, outline=each.outline.transformed(matrix))
            for each in (*self.placements, *self.strangers)
        ]
        return Scene.of(pixels, heap)


def compose(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    camera = Camera.draw(setting, rng)
    heap = lay_out(parts, setting, camera, rng)
    return photograph(heap, ground_of(setting, camera, rng), setting, camera, rng)


def photograph(heap: Sequence[Placement], radiance: np.ndarray, setting: Setting, camera: Camera, rng: Rng) -> Scene:
    """Paint the heap on the ground's radiance, and expose it."""
    sun = on_circle(np.array(rng.uniform(0, 7)), rng.uniform(0.005, 0.025))
    darkness, ink = setting.shadow * rng.uniform(0.4, 1), rng.uniform(8, 50)
    for placement in heap:
        top = as_cut(placement, setting, rng)
        margin = int(0.08 * placement.diameter) + 4 + int(1.5 * setting.thickness_mm * (setting.px_per_mm or 0))
        low = np.maximum(top.rings[0].min(0).astype(int) - margin, 0)
        high = np.minimum(top.rings[0].max(0).astype(int) + margin, setting.size)
        window = radiance[low[1] : high[1], low[0] : high[0]]
        depth = setting.thickness * placement.diameter * rng.uniform(0.3, 1)
        depth = setting.thickness_mm * (setting.px_per_mm or 0) or depth
        face, body = _face_and_body(top, depth, camera, low, high)
        if not setting.grounds:
            window += body * (ink - window)
            continue
        tone = standing_out(window, setting.contrast, rng)
        if darkness:
            window *= (1 - darkness * _shadow(body, sun * placement.diameter))[..., None]
        if depth:
            window += body[..., None] * (tone * rng.uniform(0.3, 0.8) - window)
        finish = FINISHES[rng.choice(setting.finishes)]
        surface = finish(rng, face.shape[1], face.shape[0], tone)
        if placement.model.face and not placement.mirrored:
            surface = _with_print(surface, placement.model.face, placement.scene_from_model, camera, low, rng)
        window += face[..., None] * (surface - window)
    return Scene.of(expose(radiance, setting, rng), heap)


def ground_of(setting: Setting, camera: Camera, rng: Rng) -> np.ndarray:
    width, height = setting.size
    if not setting.grounds:
        return np.full((height, width), rng.uniform(190, 240), np.float32)
    zoom = max(1, max(setting.size) / _MAX_GROUND_SIDE) * rng.uniform(1, 1.6)
    size = int(width / zoom), int(height / zoom)
    texture = GROUNDS[rng.choice(setting.grounds)](rng, *size)
    scene_from_texture = camera.scene_from_table() @ similarity(zoom, 0, tuple(-camera.middle))
    return cv2.warpPerspective(texture, scene_from_texture, setting.size, borderMode=cv2.BORDER_REFLECT).astype("f4")


def as_cut(placement: Placement, setting: Setting, rng: Rng) -> Outline:
    """The top face as it was really made: off by the kerf, with rough edges."""
    shape = placement.outline.polygon
    if setting.kerf:
        shape = largest(shape.buffer(rng.uniform(-1, 0.4) * setting.kerf * placement.diameter, quad_segs=3))
    if setting.roughness or setting.distortion:
        shape = shape.segmentize(3)
    rings = Outline.from_polygon(shape).rings
    if not setting.roughness:
        return Outline(rings)
    # Displacement by position, so that crowded points stay in order.
    ripples, phases = rng.normal(0, 0.35, (8, 2, 2)), rng.uniform(0, 7, (8, 1, 2))
    return Outline(tuple(ring + setting.roughness / 2 * np.sin(ring @ ripples + phases).sum(0) for ring in rings))


def _face_and_body(
    top: Outline, depth: float, camera: Camera, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coverage, in a window, of the top face and of the face with its walls."""
    table_from_scene = np.linalg.inv(camera.scene_from_table())

    def slice_at(below: float) -> np.ndarray:
        sinking = camera.scene_from_table(below) @ table_from_scene
        rings = [camera.through_lens(project(sinking, ring)) for ring in top.rings]
        return coverage(rings, tuple(high - low), tuple(low))

    face = body = slice_at(0)
    for below in np.linspace(depth, 0, min(int(np.ceil(depth)), 12 if depth > 15 else 5), endpoint=False):
        body = np.maximum(body, slice_at(below))
    return face, body


def _with_print(
    surface: np.ndarray, face: Face, scene_from_model: np.ndarray, camera: Camera, low: np.ndarray, rng: Rng
) -> np.ndarray:
    """A window's surface with marks etched into it, or with a photo's print in its place under another lamp."""
    picture: np.ndarray = face.pixels("RGB").astype(np.float32) / 255
    scene_from_picture = scene_from_model @ face.model_from_pixels(picture.shape)
    shrinking = np.linalg.norm(jacobian(scene_from_picture, np.array(picture.shape[1::-1]) / 2)) / np.sqrt(2)
    if shrinking < 1:  # against aliasing
        picture = cv2.GaussianBlur(picture, (0, 0), 0.4 / shrinking)
    seen = np.indices(surface.shape[1::-1]).T.reshape(-1, 2) + low
    unbent = 2 * seen - camera.through_lens(seen)  # the lens undone, to first order
    places = project(np.linalg.inv(scene_from_picture), unbent).reshape(*surface.shape[:2], 2).astype(np.float32)
    shown = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if face.kind == "marks":
        etched = 0 if surface.mean() > 110 else 255  # it chars a light face, and bares the metal under a dark one
        return surface + shown * rng.uniform(0.35, 0.7) * (etched - surface)
    return 255 * shown ** rng.uniform(0.8, 1.25) * (rng.uniform(0.8, 1) * rng.uniform(0.92, 1.08, 3))


def standing_out(window: np.ndarray, contrast: float, rng: Rng) -> np.ndarray:
    around = np.array(cv2.mean(window)[:3])
    tones = np.array([colour(rng) for _ in range(12)], np.float32)
    return tones[np.minimum(np.linalg.norm(tones - around, axis=1), contrast).argmax()]


def _shadow(body: np.ndarray, offset: np.ndarray) -> np.ndarray:
    moved = cv2.warpAffine(body, similarity(shift=tuple(offset))[:2], body.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    softness = 2 * int(np.hypot(*offset) * 0.7) + 3
    return cv2.blur(cv2.blur(moved, (softness, softness)), (softness, softness))
