"""Scales and checks on the scene's page."""

from collections.abc import Iterable
from typing import Any

from django import template

from recognition.measuring import hole_text
from recognition.overlay import banded
from webrec.measuring.forms import ScaleForm
from webrec.web import svg

register = template.Library()
register.filter("hole_text", lambda hole: hole_text(hole).replace(" x ", " \N{MULTIPLICATION SIGN} "))

_BANDS = {None: "unchecked", 0: "true", -1: "under", 1: "over", -2: "far-under", 2: "far-over"}
_SOURCES = {"station": "station", "points": "two points", "px-per-mm": "as given"}
_SHEETS = {"a4": "A4 sheet", "letter": "Letter sheet", "loose": "loose markers"}
_FINDINGS = {
    "missing-hole": ("Missing hole", "Ø {:.2f} mm"),
    "extra-hole": ("Extra hole", "Ø {:.2f} mm"),
    "misplaced-hole": ("Misplaced hole", "{:.2f} mm off"),
    "wrong-hole-size": ("Hole of the wrong size", "{:+.2f} mm"),
    "missing-material": ("Missing material", "{:.2f} mm deep"),
    "excess-material": ("Excess material", "{:.2f} mm high"),
    "wrong-size": ("Wrong size", "{:+.2f} mm"),
}


@register.filter
def deviation_paths(inspection: dict[str, Any]) -> list[tuple[str, str]]:
    """A CSS class and an SVG path for each band of the colour map, the worst last."""
    bands = banded(inspection)
    return [(name, svg.polylines(bands[level])) for level, name in _BANDS.items() if level in bands]


@register.filter
def described_findings(inspection: dict[str, Any]) -> list[dict[str, Any]]:
    described = []
    for finding in inspection["findings"]:
        (x, y), reach = finding["place"], 2 * finding["radius"] + 40
        title, size = _FINDINGS[finding["kind"]]
        box = f"{x - reach:.0f} {y - reach:.0f} {2 * reach:.0f} {2 * reach:.0f}"
        title += f", in {dimension}" if (dimension := finding.get("dimension")) else ""
        ring = finding["radius"] + 8
        described.append(finding | {"title": title, "size": size.format(finding["size_mm"]), "box": box, "ring": ring})
    return described


@register.filter
def any_checked(findings: Iterable[Any]) -> bool:
    return any(each.check_result or (each.detection and each.detection.check_result) for each in findings)


@register.filter
def any_waiting(findings: Iterable[Any]) -> bool:
    return any(each.awaits_check for each in findings)


@register.filter
def scale_source(scale: dict[str, Any]) -> str:
    return _SHEETS.get(scale["sheet"]) or _SOURCES[scale["source"]]


@register.simple_tag
def scale_form(scene: Any) -> ScaleForm:
    return ScaleForm.of_scene(scene)
