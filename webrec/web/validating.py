"""What the API asks of every request, beyond what its serializer does."""

import math
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from rest_framework import serializers

ANYWHERE = ("wait", "csrfmiddlewaretoken")  # passed over where there is nothing to wait for


def validate(serializer: serializers.Serializer[Any], echoed: Collection[str] = ()) -> None:
    """Also refuses fields that would be ignored. The `echoed` ones are of a row that is being sent back."""
    serializer.is_valid()
    data = serializer.initial_data
    faults = _unknown(serializer, data, [*ANYWHERE, *echoed]) or dict(serializer.errors)  # which may follow from those
    if not faults:
        faults = {name: ["Give finite numbers."] for name, each in serializer.validated_data.items() if _infinite(each)}
    if not faults and not any(name in data for name in _writable(serializer)):
        faults = {name: ["This cannot be changed."] for name in data if name in echoed}
    if faults:
        raise serializers.ValidationError(faults)


def _writable(serializer: serializers.Serializer[Any]) -> list[str]:
    return [name for name, field in serializer.fields.items() if not field.read_only]


def _unknown(field: Any, data: Any, passed_over: Collection[str] = ()) -> dict[str, Any]:
    if isinstance(field, serializers.ListSerializer | serializers.ListField) and isinstance(data, list):
        return {str(place): faults for place, each in enumerate(data) if (faults := _unknown(field.child, each))}
    if not isinstance(field, serializers.Serializer) or not isinstance(data, Mapping):
        return {}
    found: dict[str, Any] = {}
    for name in data:
        if name in field.fields:
            if not field.fields[name].read_only and (faults := _unknown(field.fields[name], data[name])):
                found[name] = faults
        elif name not in passed_over and not _is_piece(name, field.fields):
            found[name] = [f"There is no such field; {_advice(name, _writable(field))}"]
    return found


def _is_piece(name: str, fields: Mapping[str, Any]) -> bool:
    """A form spells lists and mappings as `lines[0]quantity` and `details.colour`."""
    lists = (serializers.ListField, serializers.ListSerializer)
    return (isinstance(fields.get(name.partition("[")[0]), lists) and "[]" not in name) or isinstance(
        fields.get(name.partition(".")[0]), serializers.DictField | serializers.Serializer
    )


def _advice(name: str, known: list[str]) -> str:
    meant = get_close_matches(name.lower(), known, 1, cutoff=0.75)
    return f"did you mean “{meant[0]}”?" if meant else f"choose from {', '.join(known)}."


def _infinite(value: Any) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_infinite, value))
    return isinstance(value, float) and not math.isfinite(value)


def refuse_misspelt_filters(given: Iterable[str], known: list[str]) -> None:
    """A list would come back whole. Parameters that are like no filter pass, since proxies and caches add their own."""
    meant = {name: get_close_matches(name.lower(), known, 1, cutoff=0.8) for name in given if name not in known}
    if faults := {
        name: [f"There is no such filter; did you mean “{each[0]}”?"] for name, each in meant.items() if each
    }:
        raise serializers.ValidationError(faults)
