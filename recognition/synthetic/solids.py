"""Paints solid things in 2.5-D, lowest first: their shadows, their walls, and then their faces."""

from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from recognition.geometry.transforms import project
from recognition.synthetic.camera import Camera
from recognition.synthetic.drafting import Rng, on_circle
from recognition.synthetic.finishes import Finish, plain
from recognition.synthetic.raster import oriented_rings, swept, winding_coverage


@dataclass(frozen=True, eq=False)
class Lamp:
    cast: np.ndarray  # where the shadow of a point falls, per unit of its height
    softness: float  # the shadow's blur, likewise
    share: float  # of the light, which its shadow takes


@dataclass(frozen=True, eq=False)
class Light:
    lamps: tuple[Lamp, ...]
    occlusion: float  # the share of the light that is lost deep in a crevice
    glare: np.ndarray  # where in the scene a level, glossy face mirrors the first lamp
    glare_radius: float

    @classmethod
    def draw(cls, camera: Camera, rng: Rng) -> "Light":
        count = rng.choice([1, 1, 1, 2, 3])
        casts = on_circle(rng.uniform(0, 7, count), rng.uniform(0.15, 1.3, count))
        softness = rng.choice([0.04, 0.15, 0.4, 0.8])
        lamps = tuple(Lamp(cast, softness, rng.uniform(0.1, 0.9) / count) for cast in casts)
        return cls(lamps, rng.uniform(0.2, 0.75), rng.random(2) * camera.size, rng.uniform(0.1, 0.5) * camera.size[0])


@dataclass(frozen=True, eq=False)
class Material:
    tone: np.ndarray
    finish: Finish = plain
    wall: float = 0.5  # its brightness beside that of the face
    rim: float = 0.0  # the width in pixels of a chamfer, burr or burn along the face's edge
    rim_gain: float = 1.0  # its brightness beside that of the face
    gloss: float = 0.0  # from 0 to 1: how much the brightness depends on the slope
    domed: bool = False  # round in section, as a shaft or a handle is


@dataclass(frozen=True, eq=False)
class Solid:
    top: shapely.Geometry  # its top face in the scene, in one piece or many
    thickness: float  # in pixels
    material: Material
    gap: tuple[float, float, float] = (0, 0, 0)  # (a, b, c): it lies a x + b y + c above what is under it
    marks: tuple[tuple[shapely.Geometry, np.ndarray], ...] = ()  # what is printed on it, each with its tone


class _Window:
    """The part of the scene that one solid changes."""

    def __init__(self, radiance: np.ndarray, points: np.ndarray, margin: float) -> None:
        low = np.clip(points.min(0) - margin, 0, radiance.shape[1::-1]).astype(int)
        high = np.clip(points.max(0) + margin, 0, radiance.shape[1::-1]).astype(int)
        self.pixels = radiance[low[1] : high[1], low[0] : high[0]]
        self.origin, self.size = tuple(low.tolist()), tuple((high - low).tolist())

    def cover(self, rings: list[np.ndarray]) -> np.ndarray:
        return winding_coverage(rings, self.size, self.origin)


def paint(radiance: np.ndarray, solid: Solid, light: Light, camera: Camera, rng: Rng) -> None:
    top = oriented_rings(solid.top)
    sinking = camera.scene_from_table(solid.thickness) @ np.linalg.inv(camera.scene_from_table())
    foot = [project(sinking, ring) for ring in top]
    gaps = [(ring @ solid.gap[:2] + solid.gap[2]).clip(0)[:, None] for ring in top]
    height = solid.thickness + float(np.vstack(gaps).mean())
    window = _Window(radiance, np.vstack(top + foot), 3 * height + 5)
    if min(window.size) < 4:
        return
    face = window.cover(top)
    body = window.cover(list(map(swept, top, foot)))
    lit = 1 - light.occlusion * _blurred(window.cover(foot), 0.6 * height)
    for lamp in light.lamps:
        under = [ring + gap * lamp.cast for ring, gap in zip(foot, gaps, strict=True)]
        shadow = window.cover([swept(ring, ring + solid.thickness * lamp.cast) for ring in under])
        lit *= 1 - lamp.share * _blurred(shadow, 0.7 * lamp.softness * height)
    material = solid.material
    walls = (body - face).clip(0) * material.wall * (1 + 0.5 * _facing(body, 1 + height / 4, light, material, rng))
    shaded = face * _shading(window, face, solid, light, rng)
    albedo = material.finish(rng, face.shape[1], face.shape[0], material.tone.astype(np.float32))
    for shape, tone in solid.marks:
        mark = window.cover(oriented_rings(shape))
        albedo = cv2.blendLinear(albedo.astype(np.float32), _each_channel(np.ones_like(mark), tone), 1 - mark, mark)
    window.pixels *= _each_channel(lit * (1 - body))
    window.pixels += _each_channel(walls, material.tone) + _each_channel(shaded) * albedo
    if material.gloss:
        window.pixels += _each_channel(face * _highlight(window, face, solid, light, rng))


def _shading(window: _Window, face: np.ndarray, solid: Solid, light: Light, rng: Rng) -> np.ndarray:
    """The face's brightness, as a factor: a rim or a round section slopes to the lamp or from it."""
    material, shade = solid.material, np.ones_like(face)
    if material.domed:
        slope, radius = _dome(face)
        shade += slope * (0.5 * _facing(face, radius / 2, light, material, rng) - 0.35 * slope)
    if material.rim:
        rim = 1 - window.cover(oriented_rings(solid.top.buffer(-material.rim, quad_segs=3)))
        facing = _facing(face, material.rim, light, material, rng)
        shade *= 1 + rim * (material.rim_gain * (1 + (0.2 + 0.6 * material.gloss) * facing) - 1)
    return shade


def _highlight(window: _Window, face: np.ndarray, solid: Solid, light: Light, rng: Rng) -> np.ndarray:
    """The lamp's mirror image: a streak along a round section, or a broad patch on a flat face."""
    strength = 150 * solid.material.gloss
    if solid.material.domed:
        slope, radius = _dome(face)
        towards = slope * _facing(face, radius / 2, light, None, rng)
        return strength * np.exp(-(((towards - rng.uniform(0.1, 0.6)) / rng.uniform(0.08, 0.3)) ** 2))
    centre = light.glare + 8 * light.glare_radius * np.array(solid.gap[:2]) - window.origin
    x, y = (
        np.exp(-(((np.arange(n) - at) / light.glare_radius) ** 2)) for n, at in zip(window.size, centre, strict=True)
    )
    return np.outer((strength * y).astype(np.float32), x.astype(np.float32))


def _dome(face: np.ndarray) -> tuple[np.ndarray, float]:
    """The slope, from 1 at the edge to 0 along the ridge, and the radius of the section."""
    depth = cv2.distanceTransform((face > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    radius = min(max(float(depth.max()), 1), 60)
    ridge = _blurred(cv2.dilate(depth, np.ones((2 * int(radius / 2) + 1,) * 2, np.uint8)), radius / 4)
    return (1 - _blurred(depth, 1) / ridge.clip(1, radius)).clip(0, 1), radius


def _facing(cover: np.ndarray, width: float, light: Light, material: Material | None, rng: Rng) -> np.ndarray:
    """From -1 to 1, how the nearest edge faces the lamp. Glossy material also mirrors the room, in lobes."""
    soft = _blurred(cover, max(width, 1))
    inward = cv2.phase(cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1))
    facing = np.cos(inward - float(np.arctan2(*light.lamps[0].cast[::-1])))
    if material and material.gloss:
        facing += material.gloss * (np.cos(int(rng.integers(2, 5)) * inward + rng.uniform(0, 7)) - facing) / 2
    return facing


def _blurred(field: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 2:
        return cv2.GaussianBlur(field, (0, 0), max(sigma, 0.3))
    box = (2 * round(1.22 * sigma) + 1,) * 2  # two passes of a box cost the same at any width
    return cv2.blur(cv2.blur(field, box), box)


def _each_channel(field: np.ndarray, tone: np.ndarray | tuple[float, ...] = (1, 1, 1)) -> np.ndarray:
    return cv2.merge([field.astype(np.float32, copy=False) * float(level) for level in tone])
