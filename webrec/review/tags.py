from collections.abc import Sequence

from django import template
from django.utils.safestring import SafeString

from recognition.geometry import Rings, bounds_of
from webrec.catalogue.pictures import drawn, face_placing
from webrec.review import checking, pictures, signing, tiles
from webrec.review.standing import Finding
from webrec.scenes.models import Recognition
from webrec.web import svg
from webrec.web.tags import hue

register = template.Library()
register.filter("obstacle", signing.obstacle)
register.filter("tiles", tiles.tiles_of)

LONGEST_LABEL = 32
SHOWN_CROP = 150  # pixels
_SIGNS = {"accepted": "✓", "rejected": "✕", "relabelled": "✎", "added": "+"}


@register.filter
def sign(finding: Finding) -> str:
    """Says without colour what has become of a find."""
    return "≠" if finding.disputed else _SIGNS.get(finding.status, "")


@register.filter
def look(finding: Finding) -> str:
    """Its classes, on the stage and in the list."""
    marks = {"unknown": not finding.part, "undecided": finding.candidates, "disputed": finding.disputed}
    states = filter(None, [finding.status, finding.check_result, *(name for name, applies in marks.items() if applies)])
    return " ".join([f"hue-{hue((finding.detection or finding.source).pk)}", *(f"is-{state}" for state in states)])


@register.filter
def counted(findings: Sequence[Finding], recognition: Recognition) -> dict[str, int]:
    """The counts of their checks that are not 0."""
    return {name: count for name, count in checking.counts_of(findings, recognition).items() if count}


@register.filter
def crop_box(outline: Rings) -> str:
    """The viewBox of an outline's crop."""
    left, top, side = pictures.square_around(outline)
    return f"{left} {top} {side} {side}"


@register.filter
def crop_pixel(outline: Rings) -> float:
    """About how many of the scene's pixels make one of its crop in the inspector."""
    return pictures.square_around(outline)[2] / SHOWN_CROP


@register.filter
def in_its_pose(finding: Finding) -> SafeString:
    """The catalogue's outline and face, in the scene's pixels."""
    revision, transform = finding.revision, finding.transform
    placing = face_placing(revision, transform) if revision and transform else None
    return drawn(svg.rings(finding.outline), revision, placing)


@register.filter
def point_rows(finding: Finding | None) -> list[tuple[str, list[float], list[float] | None]]:
    """Each named point, in pixels and in any millimetres."""
    if not finding:
        return []
    in_mm = (finding.millimetres or {}).get("points", {})
    return [(name, place, in_mm.get(name)) for name, place in finding.points.items()]


@register.filter
def extent(outline: Rings) -> int:
    left, top, right, bottom = bounds_of(outline)
    return round(max(right - left, bottom - top))


@register.filter
def abridged(name: object) -> str:
    """For a label on the photo. Its middle goes, since the names of similar parts often differ only at the end."""
    text, half = str(name), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
