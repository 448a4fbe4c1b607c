"""A camera fixed over a table. It is calibrated once from photos of markers, and then measures without them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from recognition.errors import InputError
from recognition.geometry.lenses import Lens, fit_lens, fit_plane, focal_length
from recognition.geometry.scales import Doubt, Scale
from recognition.measuring.calibration.markers import FEWEST_FOR_A_LENS, read_markers, sheet_view, table_of
from recognition.measuring.limits import BAR, BARS, DISTANCES, require_within

FORMAT_VERSION = 1
WORST_ERROR = 0.001  # of the picture's diagonal


@dataclass(frozen=True, eq=False)
class Station:
    size: tuple[int, int]  # of its photos
    scale: Scale
    photos: int
    error: float  # the root mean square distance in pixels from the markers' corners to where the calibration puts them

    @classmethod
    def calibrate(
        cls, photos: Iterable[tuple[str, np.ndarray]], distance: float | None = None, bar: float = BAR
    ) -> "Station":
        """From names and pixels. In the first photo the markers lie flat on the table; in others a sheet may tilt."""
        require_within("the camera's distance", distance, DISTANCES)
        require_within("the length of the printed bar", bar, BARS)
        views, first = [], None
        for name, pixels in photos:
            markers, size = read_markers(pixels), (pixels.shape[1], pixels.shape[0])
            view = sheet_view(markers, bar)
            if first and size != first[2]:
                raise InputError(f"{name}: its size differs from that of {first[0]}; take all with the one camera")
            if view and len(view[1][0]) >= 4 * FEWEST_FOR_A_LENS:
                views.append(view[1])
            elif first or not table_of(markers, Lens.perfect(size), bar):
                raise InputError(f"{name}: too few markers can be read; show the whole sheet, sharp and without glare")
            first = first or (name, markers, size)
        if first is None:
            raise InputError("a station needs a photo of the markers lying on its table")
        name, markers, size = first
        lens = fit_lens(views, size) if views else Lens.perfect(size)
        fits = [fit_plane(view, lens) for view in views]
        error = float(np.sqrt(np.mean([np.sum(errors**2, axis=1).mean() for _, errors in fits] or 0)))
        scale = table_of(markers, lens, bar)
        if scale is None or error > WORST_ERROR * 2 * lens.half_diagonal:
            raise InputError(f"{name}: the markers do not lie in one plane; fix the sheet to something flat and stiff")
        focal = focal_length([np.linalg.inv(scale.mm_from_ideal), *(plane for plane, _ in fits)], lens)
        scale = replace(scale.seen_from(focal, distance), source="station", sheet=None, markers=())
        return cls(size, scale, max(len(views), 1), error)

    def scale_for(self, size: tuple[int, int], distance: float | None = None) -> Scale:
        if size != self.size:
            raise InputError(
                f"the photo is {size[0]} by {size[1]} pixels but the station's are {self.size[0]} by {self.size[1]};"
                " use that camera's photos as it saves them"
            )
        return self.scale if self.scale.camera else self.scale.seen_from(None, distance)

    def to_json(self) -> dict[str, Any]:
        scale = self.scale
        return {
            "version": FORMAT_VERSION,
            "size": list(self.size),
            "photos": self.photos,
            "error": self.error,
            "mm_from_ideal": scale.mm_from_ideal.tolist(),
            "lens": asdict(scale.lens),
            "camera": scale.camera,
            "doubt": scale.doubt.to_json(),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Station":
        if data["version"] > FORMAT_VERSION:
            raise InputError("a newer webrec calibrated this station; upgrade, or calibrate it again")
        (width, height), (x, y) = data["size"], data["lens"]["centre"]
        scale = Scale(
            "station",
            np.array(data["mm_from_ideal"], float).reshape(3, 3),
            Lens((float(x), float(y)), *(float(data["lens"][name]) for name in ("half_diagonal", "k1", "k2"))),
            Doubt.from_json(data["doubt"]),
            data["camera"] and tuple(np.array(data["camera"], float).reshape(3).tolist()),
        )
        if not 0 < scale.px_per_mm < np.inf:
            raise ValueError("the station has no scale")
        return cls((width, height), scale, data["photos"], data["error"])

    def save(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(self.to_json(), indent=1))

    @classmethod
    def load(cls, path: str | Path) -> "Station":
        try:
            return cls.from_json(json.loads(Path(path).read_bytes()))
        except InputError:
            raise
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{Path(path).name}: this is not a station; make one with `webrec calibrate`") from error
