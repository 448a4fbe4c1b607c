"""What the JSON in an exported catalogue may hold."""

import math
from dataclasses import replace
from typing import Any

from rest_framework import serializers

from recognition import InputError, Outline
from recognition.geometry import with_points, with_zones
from recognition.measuring import THICKNESSES, TOLERANCES
from recognition.reading import MM_PER_UNIT, believed_unit, check_finite
from webrec.catalogue.models import NAME_LENGTH


class _OutlineField(serializers.Field[Outline, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Outline:
        try:
            outline = Outline.from_json(data)
        except OSError as error:
            raise ValueError("not a face's picture") from error
        for ring in (*outline.rings, *([outline.face.corners] if outline.face else [])):
            check_finite(ring)
        flat = all(ring.shape[1:] == (2,) for ring in outline.rings)
        if not (flat and outline.polygon.area > 1e-24 and isinstance(outline.y_up, bool)):
            raise ValueError("not an outline")
        try:
            if outline.zones:
                with_zones(outline, outline.zones)
            outline = with_points(outline, outline.points)
        except InputError as error:
            raise ValueError("not its zones or points") from error
        return replace(outline, mm_per_unit=believed_unit(outline.mm_per_unit))


class _MeasureField(serializers.FloatField):
    def __init__(self, limits: tuple[float, float]) -> None:
        super().__init__(min_value=limits[0], max_value=limits[1], allow_null=True, default=None)

    def run_validation(self, data: Any = None) -> Any:
        """Version 0.1.0 could store and export NaN."""
        return None if isinstance(data, float) and math.isnan(data) else super().run_validation(data)

    def to_internal_value(self, data: Any) -> float:
        return super().to_internal_value(+data)  # which no text passes, and so not "nan"


class _ExportedView(serializers.Serializer[None]):
    outline = _OutlineField()
    file = serializers.CharField(allow_null=True, trim_whitespace=False)
    count = serializers.IntegerField(min_value=1, max_value=10**9)
    unit = serializers.ChoiceField(list(MM_PER_UNIT), allow_blank=True)
    drawn = serializers.BooleanField()
    removed = serializers.BooleanField()
    dismissed = serializers.BooleanField()
    awaits_face = serializers.BooleanField(default=True)
    made_for = serializers.IntegerField()


class Measures(serializers.Serializer[None]):
    thickness = _MeasureField(THICKNESSES)
    tolerance = _MeasureField(TOLERANCES)


class ExportedPart(Measures):
    id = serializers.IntegerField()
    name = serializers.CharField(max_length=NAME_LENGTH)
    number = serializers.CharField(max_length=NAME_LENGTH, allow_blank=True)
    details = serializers.DictField(child=serializers.CharField(allow_blank=True))
    reversible = serializers.BooleanField()
    ignore_face = serializers.BooleanField(default=False)
    tags = serializers.ListField(child=serializers.CharField(max_length=NAME_LENGTH))
    archived = serializers.BooleanField()
    merged_into = serializers.IntegerField(allow_null=True)
    views = _ExportedView(many=True)
