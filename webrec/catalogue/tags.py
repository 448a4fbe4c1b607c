"""Template tags for parts and catalogues."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from recognition.drawing import THUMBNAIL_SIDE
from recognition.reading import length_text
from webrec.catalogue.models import Revision, SourceFile
from webrec.catalogue.status import status_of

register = template.Library()
register.simple_tag(status_of, name="status_of")

_MARGIN = THUMBNAIL_SIDE // 9


@register.simple_tag
def shape(revision: Revision, classes: str = "") -> SafeString:
    box = f"{-_MARGIN} {-_MARGIN} {THUMBNAIL_SIDE + 2 * _MARGIN} {THUMBNAIL_SIDE + 2 * _MARGIN}"
    drawing = '<svg class="shape {}" viewBox="{}" aria-hidden="true"><path d="{}"/></svg>'
    return format_html(drawing, classes, box, revision.thumbnail)


@register.filter
def size(revision: Revision) -> str:
    return _size((revision.length, revision.width), revision.size_mm, revision.drawn)


@register.filter
def shape_size(shape: dict[str, Any], source: SourceFile) -> str:
    """For a shape in a file's preview."""
    return _size(shape["size"], shape["size_mm"], source.is_drawing)


def _size(sides: Sequence[float], sides_mm: Sequence[float] | None, drawn: bool) -> str:
    unit = "mm" if sides_mm else "units" if drawn else "px"
    length, width = (length_text(side, 2 if drawn or sides_mm else 0) for side in sides_mm or sides)
    return f"{length} \N{MULTIPLICATION SIGN} {width} {unit}"


@register.filter
def without_name(message: str, source: SourceFile) -> str:
    """A message about a file, for where its name is shown already."""
    return capfirst(message.removeprefix(f"{source.path}: ").removeprefix(f"{source.name}: ")) or ""


@register.simple_tag(takes_context=True)
def part_name(context: template.RequestContext, key: str | int) -> str:
    """The name of the part that the engine knows by this key."""
    return context["catalogue"].part_names[int(key)]


@register.simple_tag(takes_context=True)
def part_link(context: template.RequestContext, key: str | int) -> SafeString:
    return format_html('<a href="{}">{}</a>', reverse("part", args=[key]), part_name(context, key))
