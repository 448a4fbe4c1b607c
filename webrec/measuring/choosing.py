"""From what a user says of a scene's scale, by way of the JSON that its recognition keeps, to the engine's options."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from recognition.errors import InputError
from recognition.measuring import stations
from recognition.measuring.markers import shows_a_marker
from recognition.measuring.settings import BAR, Measuring, Ruler, Spec
from webrec.catalogue.models import Catalogue, Part
from webrec.measuring.models import Station
from webrec.prepared import Blank, Select, Values

_SOURCES = {"markers", "px_per_mm", "points", "station"}
_automatic_stations = Select(Station.objects.filter(catalogue=Blank("catalogue"), automatic=True).order_by("-id"))


@dataclass(frozen=True)
class ScaleChoice:
    markers: bool | None = None  # and nothing else, whatever was chosen before
    px_per_mm: float | None = None
    points: Sequence[float] | None = None  # x, y, x, y, mm
    station: Station | None = None
    distance: float | None = None
    bar: float | None = None

    def to_json(self, catalogue: Catalogue) -> dict[str, Any]:
        """Empty if nothing was chosen. A station is copied, so that the result outlasts it."""
        chosen = {name: value for name, value in vars(self).items() if value is not None and value is not False}
        if station := self.station:
            if station.catalogue_id != catalogue.pk:
                raise InputError(f"That station does not belong to {catalogue}.")
            if not station.calibration:
                raise InputError(f"{station} is not calibrated.")
            chosen["station"] = {"id": station.pk, "name": station.name, "calibration": station.calibration}
        if len(chosen.keys() & _SOURCES) > 1:
            raise InputError("Give only one scale: markers, pixels per millimetre, two points or a station.")
        _as_chosen(chosen)
        return chosen


def _as_chosen(chosen: dict[str, Any]) -> Measuring:
    points, station = chosen.get("points"), chosen.get("station")
    return Measuring(
        px_per_mm=chosen.get("px_per_mm"),
        ruler=Ruler(points[:2], points[2:4], points[4]) if points else None,
        station=stations.Station.from_json(station["calibration"]) if station else None,
        distance=chosen.get("distance"),
        bar=chosen.get("bar", BAR),
    )


def measuring_for(catalogue: Catalogue, chosen: dict[str, Any], pixels: np.ndarray, focal: float | None) -> Measuring:
    """With the thicknesses and tolerances of today, which no index pins."""

    def specs(keys: Collection[str]) -> dict[str, Spec]:
        own = _specs_of_parts(len(keys))(**{str(place): int(key) for place, key in enumerate(keys)})
        return {str(pk): Spec(thickness, tolerance) for pk, thickness, tolerance in own}

    measuring = replace(
        _as_chosen(chosen), spec=Spec(catalogue.thickness, catalogue.tolerance), specs=specs, focal_length=focal
    )
    return measuring if chosen.keys() & _SOURCES else replace(measuring, station=_automatic(catalogue, pixels))


@lru_cache(maxsize=64)
def _specs_of_parts(count: int) -> Values:
    ids: list[Any] = [Blank(str(place)) for place in range(count)]
    return Values(Part.objects.filter(pk__in=ids).order_by().values_list("pk", "thickness", "tolerance"))


def _automatic(catalogue: Catalogue, pixels: np.ndarray) -> stations.Station | None:
    """Markers come first: they stay right when the camera has been moved."""
    calibrated = (station.calibrated for station in _automatic_stations(catalogue=catalogue.pk))
    fitting = next((each for each in calibrated if each and each.size == pixels.shape[1::-1]), None)
    return fitting if fitting and not shows_a_marker(pixels) else None
