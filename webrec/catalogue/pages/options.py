"""The form that says how drawings are read, for a whole upload or for one file."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.http import QueryDict

from recognition.reading.options import MM_PER_UNIT, ROLES

GROUPS = ("layers", "colours")
MAX_GROUPS_SHOWN = 200
FRAME_CHOICES = {"yes": True, "no": False}


def form_context(options: dict[str, Any], reports: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Each layer and colour of the drawings with these reports: where it occurs, and the role that it has."""
    seen: dict[str, dict[str, Counter[str]]] = {group: defaultdict(Counter) for group in GROUPS}
    for report in reports:
        for group in GROUPS:
            for each in report.get(group, ()):
                seen[group][each["name"]][each["role"]] += 1
    groups = {
        group: [
            {"name": name, "files": roles.total(), "roles": sorted(roles), "chosen": options.get(group, {}).get(name)}
            for name, roles in sorted(seen[group].items(), key=lambda item: -item[1].total())[:MAX_GROUPS_SHOWN]
        ]
        for group in GROUPS
    }
    return {"groups": groups, "roles": ROLES, "units": MM_PER_UNIT, "options": options}


def options_from_form(options: dict[str, Any], form: QueryDict) -> dict[str, Any]:
    """The options with the form's choices in place. An empty choice leaves the decision to the reader."""
    chosen = {
        group: {
            name: role for name, role in zip(form.getlist(group), form.getlist(f"{group}-role"), strict=False) if role
        }
        for group in GROUPS
    }
    return options | chosen | {"unit": form.get("unit") or None, "frame": FRAME_CHOICES.get(form.get("frame", ""))}


def with_shape(options: dict[str, Any], key: str, kept: bool) -> dict[str, Any]:
    if key == "frame":
        return options | {"frame": not kept}
    lists = {name: [other for other in options.get(name, ()) if other != key] for name in ("keep", "drop")}
    lists["keep" if kept else "drop"].append(key)
    return options | lists
