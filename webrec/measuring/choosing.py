"""From what a user says of a scene's scale, by way of the JSON that its recognition keeps, to the engine's options."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recognition import InputError, Measuring, Ruler, Spec, Station as EngineStation
from recognition.measuring import BAR, scale_from_markers
from webrec.catalogue.models import Catalogue, Part
from webrec.measuring.models import Station

_SOURCES = {"markers", "px_per_mm", "points", "station"}


@dataclass(frozen=True)
class ScaleChoice:
    markers: bool | None = None  # whatever was chosen before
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
            chosen["station"] = _copy_of(station)
        if len(chosen.keys() & _SOURCES) > 1:
            raise InputError("Give only one scale: markers, pixels per millimetre, two points or a station.")
        _as_chosen(chosen)
        return chosen


def _copy_of(station: Station) -> dict[str, Any]:
    return {"id": station.pk, "name": station.name, "calibration": station.calibration}


def carried_over(former: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """A scene's next choice. Only a new source replaces the former one; a distance or a bar just adds to it."""
    return chosen if chosen.keys() & _SOURCES else former | chosen


def _as_chosen(chosen: dict[str, Any]) -> Measuring:
    points, station = chosen.get("points"), chosen.get("station")
    return Measuring(
        px_per_mm=chosen.get("px_per_mm"),
        ruler=Ruler(points[:2], points[2:4], points[4]) if points else None,
        station=EngineStation.from_json(station["calibration"]) if station else None,
        distance=chosen.get("distance"),
        bar=chosen.get("bar", BAR),
    )


def measuring_for(catalogue: Catalogue, chosen: dict[str, Any], focal: float | None) -> Measuring:
    """With the thicknesses and tolerances of today, which no index pins."""

    def specs(keys: Collection[str]) -> dict[str, Spec]:
        own = Part.objects.filter(pk__in=keys).order_by().values_list("pk", "thickness", "tolerance")
        return {str(pk): Spec(thickness, tolerance) for pk, thickness, tolerance in own}

    return replace(
        _as_chosen(chosen), spec=Spec(catalogue.thickness, catalogue.tolerance), specs=specs, focal_length=focal
    )


def with_automatic_station(catalogue: Catalogue, chosen: dict[str, Any], pixels: np.ndarray) -> dict[str, Any]:
    """Markers come first if they give a scale: they stay right when the camera has been moved."""
    if chosen.keys() & _SOURCES - {"markers"}:
        return chosen
    station = automatic_station(catalogue, (pixels.shape[1], pixels.shape[0]))
    if station is None or scale_from_markers(pixels, chosen.get("distance"), chosen.get("bar", BAR)):
        return chosen
    return {name: value for name, value in chosen.items() if name != "markers"} | {"station": _copy_of(station)}


def automatic_station(catalogue: Catalogue, size: tuple[int | None, int | None]) -> Station | None:
    automatic = catalogue.stations.filter(automatic=True).order_by("-id")
    return next((each for each in automatic if each.calibrated and each.calibrated.size == size), None)
