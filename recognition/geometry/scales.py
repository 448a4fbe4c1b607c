"""A scene's scale: the map from its pixels to millimetres on the table, x right and y down."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from recognition.errors import InputError
from recognition.geometry.lenses import Lens, camera_over, focal_length
from recognition.geometry.outlines import Points
from recognition.geometry.transforms import jacobian, project, similarity

SLIGHT_TILT = np.radians(2)
PRINT_STRETCH = 0.001  # by which a printer may make a sheet longer than it is wide


@dataclass(frozen=True, eq=False)
class Doubt:
    """By what share a size may be wrong: `least` at `anchor`, and more away from it if the table's tilt is unsure."""

    least: float = 0.0
    anchor: np.ndarray = field(default_factory=lambda: np.zeros(2))
    growth: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))  # a quadratic form on offsets in pixels
    height: float = 0.0  # the share by which the camera's height may be wrong

    @classmethod
    def among(cls, points: np.ndarray, least: float) -> "Doubt":
        """For a scale fixed at these points of the scene: `least` among them, and thrice that twice as far out."""
        radius = np.linalg.norm(points - points.mean(0), axis=1).max()
        return cls(least, points.mean(0), np.eye(2) * (least / radius) ** 2)

    def at(self, point: np.ndarray) -> float:
        offset = point - self.anchor
        return self.least + float(np.sqrt(offset @ self.growth @ offset))

    def to_json(self) -> dict[str, Any]:
        place = {"anchor": self.anchor.tolist(), "growth": self.growth.tolist()}
        return {"least": float(self.least), **place, "height": self.height}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Doubt":
        place = np.reshape(data["anchor"], 2), np.reshape(data["growth"], (2, 2))
        return cls(float(data["least"]), *place, float(data.get("height", 0)))


@dataclass(frozen=True, eq=False)
class Scale:
    source: Literal["markers", "station", "points", "px-per-mm", "parts"]
    mm_from_ideal: np.ndarray
    lens: Lens
    doubt: Doubt = field(default_factory=Doubt)
    camera: tuple[float, float, float] | None = None  # the point of the table under it, and its height
    sheet: str | None = None  # which markers
    markers: tuple[np.ndarray, ...] = ()  # the corners in the scene of those that were read

    def seen_from(self, focal: float | None, distance: float | None) -> "Scale":
        """With the camera's place, if either tells it."""
        if focal is None and distance is None:
            return self
        x, y, z = camera_over(np.linalg.inv(self.mm_from_ideal), self.lens, focal or (distance or 0) * self.px_per_mm)
        return replace(self, camera=(x, y, distance or z))

    def seen_at_a_slight_tilt(self) -> "Scale":
        """With the camera's place from foreshortening, which is now hardly more than the error of the print."""
        scale = self.seen_from(focal_length([np.linalg.inv(self.mm_from_ideal)], self.lens, SLIGHT_TILT), None)
        if scale.camera is None:
            return self
        tilt = np.linalg.norm(self.to_mm(np.array(self.lens.centre)) - scale.camera[:2]) / scale.camera[2]
        return replace(
            scale, doubt=replace(self.doubt, height=min(float((self.doubt.least + PRINT_STRETCH) / tilt**2), 1))
        )

    def shifted(self, by: tuple[int, int]) -> "Scale":
        """For a picture in which all lies this many pixels further right and down."""
        if by == (0, 0):
            return self
        return replace(
            self,
            mm_from_ideal=self.mm_from_ideal @ similarity(shift=(-by[0], -by[1])),
            lens=replace(self.lens, centre=(self.lens.centre[0] + by[0], self.lens.centre[1] + by[1])),
            doubt=replace(self.doubt, anchor=self.doubt.anchor + by),
            markers=tuple(corners + by for corners in self.markers),
        )

    @property
    def px_per_mm(self) -> float:
        """In the middle of the picture."""
        return float(abs(np.linalg.det(jacobian(self.mm_from_ideal, np.array(self.lens.centre)))) ** -0.5)

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(jacobian(self.mm_from_ideal, np.array(self.lens.centre))) < 0)

    def plane(self, height: float | None) -> np.ndarray:
        """`mm_from_ideal` for the top of a part this thick, which is nearer the camera and so looks larger."""
        if not height or self.camera is None:
            return self.mm_from_ideal
        x, y, z = self.camera
        if height >= z / 2:
            raise InputError(f"a part cannot be {height:g} mm thick if the camera is {z:.0f} mm away; check both")
        return similarity(1 - height / z, 0, (x * height / z, y * height / z)) @ self.mm_from_ideal

    def to_mm(self, points: np.ndarray, height: float | None = None) -> np.ndarray:
        return project(self.plane(height), self.lens.ideal(points))

    def points_to_mm(self, points: Points, height: float | None = None) -> Points:
        places = self.to_mm(np.reshape(list(points.values()), (-1, 2)), height)
        return dict(zip(points, map(tuple, places.tolist()), strict=True))

    def to_scene(self, mm: np.ndarray, height: float | None = None) -> np.ndarray:
        return self.lens.real(project(np.linalg.inv(self.plane(height)), mm))

    def doubt_at(self, point: np.ndarray, thickness: float | None) -> float:
        """A thickness that cannot be corrected for adds its effect under a wide lens."""
        share = self.doubt.height / self.camera[2] if self.camera else self.px_per_mm / self.lens.half_diagonal
        return self.doubt.at(point) + (thickness or 0) * share

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "px_per_mm": self.px_per_mm,
            "mm_from_scene": (self.mm_from_ideal / self.mm_from_ideal[2, 2]).tolist(),
            "lens": vars(self.lens) | {"centre": list(self.lens.centre)},
            "distance": self.camera and round(self.camera[2], 1),
            "sheet": self.sheet,
            "markers": [np.round(corners, 2).tolist() for corners in self.markers],
            "camera": self.camera and [float(value) for value in self.camera],
            "doubt": self.doubt.to_json(),
        }

    @staticmethod
    def is_whole(data: dict[str, Any]) -> bool:
        """Whether JSON holds all that `from_json` needs. That of version 0.1.0 does not."""
        return "doubt" in data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Scale":
        return cls(
            data["source"],
            np.array(data["mm_from_scene"]),
            Lens(**data["lens"] | {"centre": tuple(data["lens"]["centre"])}),
            Doubt.from_json(data["doubt"]),
            data["camera"] and tuple(data["camera"]),
            data["sheet"],
            tuple(map(np.array, data["markers"])),
        )
