"""Tags and filters that every template may use."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from django import template
from django.conf import settings
from django.db.models.fields.files import FieldFile
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince

from webrec.web import svg

HUES = 8  # as static/css/stage.css has

register = template.Library()
register.filter("polyline", svg.polyline)
register.filter("polylines", svg.polylines)
register.filter("rings", svg.rings)


@register.simple_tag
def icon(name: str) -> SafeString:
    return _icon(name)


@cache
def _icon(name: str) -> SafeString:
    lines = (settings.ASSETS_DIR / "static/vendor/lucide" / f"{name}.svg").read_text().splitlines()
    drawing = " ".join(line.strip() for line in lines if not line.startswith("<!--"))
    return mark_safe(drawing.replace("<svg", '<svg aria-hidden="true"', 1))


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@register.filter
def ago(moment: datetime) -> SafeString:
    recent = timezone.now() - moment < timedelta(minutes=1)
    exact = f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}"
    text = "just now" if recent else f"{timesince(moment, depth=1)} ago"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.filter
def hue(number: int) -> int:
    return number % HUES


@register.filter
def by_hue(items: Sequence[Any]) -> list[Sequence[Any]]:
    """Dealt out, so that neighbours differ in colour."""
    return [items[first::HUES] for first in range(HUES)]


@register.filter
def version(file: FieldFile) -> str:
    """For a URL's query, so that a browser never shows another file that it once cached under the same id."""
    return PurePosixPath(file.name or "").stem[-8:]
