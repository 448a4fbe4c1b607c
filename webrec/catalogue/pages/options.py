"""The form that says how drawings are read, for a whole upload or for one file."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.http import QueryDict

from recognition.reading import MM_PER_UNIT, ROLES, ImportOptions, scale_text
from webrec.web.stale_forms import OPENED_WITH, opened_values

GROUPS = ("layers", "colours")
MAX_GROUPS_SHOWN = 200
YES_OR_NO = {"yes": True, "no": False}
PLAIN = ("unit", "scale", "frame", "common_lines", "hands_apart")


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
    shown = {name: options[name] for name in (*GROUPS, *PLAIN) if name in options}
    return {
        "groups": groups,
        "roles": ROLES,
        "units": MM_PER_UNIT,
        "options": options,
        "scale": scale_text(options["scale"], 9) if "scale" in options else "",
        "opened_with": json.dumps(shown),
    }


def options_from_form(options: dict[str, Any], form: QueryDict) -> dict[str, Any]:
    """The options with the choices that were changed on the page. An empty one leaves the decision to the reader."""
    opened = ImportOptions.from_json(opened_values(form)).to_json() if OPENED_WITH in form else options
    plain: dict[str, Any] = {
        name: YES_OR_NO.get(form.get(name, "")) for name in ("frame", "common_lines", "hands_apart")
    }
    plain["unit"] = form.get("unit") or None
    plain["scale"] = ImportOptions.from_json({"scale": form.get("scale", "").strip() or None}).scale
    chosen: dict[str, Any] = {name: value for name, value in plain.items() if value != opened.get(name)}
    for group in GROUPS:
        typed = zip(form.getlist(group), form.getlist(f"{group}-role"), strict=False)
        changed = {name: role for name, role in typed if role != opened.get(group, {}).get(name, "")}
        chosen[group] = {name: role for name, role in (options.get(group, {}) | changed).items() if role}
    return options | chosen


def with_pattern(options: dict[str, Any], answer: str) -> dict[str, Any]:
    return options | {"pattern": YES_OR_NO.get(answer)}


def with_only(options: dict[str, Any], key: str) -> dict[str, Any]:
    return with_shape(options, key, kept=True) | {"only": [key], "keep": []}


def with_shape(options: dict[str, Any], key: str, kept: bool) -> dict[str, Any]:
    if key == "frame":
        return options | {"frame": not kept}
    lists = {name: [other for other in options.get(name, ()) if other != key] for name in ("keep", "drop")}
    lists["keep" if kept else "drop"].append(key)
    lists["only"] = [other for other in options.get("only", ()) if kept or other != key]
    return options | lists
