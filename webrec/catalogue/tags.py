"""Template tags for parts and catalogues."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from recognition.geometry import default_pick
from recognition.reading import length_text
from webrec.catalogue import pictures
from webrec.catalogue.models import Revision, SourceFile
from webrec.catalogue.status import status_of

register = template.Library()
register.simple_tag(status_of, name="status_of")
register.simple_tag(lambda: pictures.THUMBNAIL_BOX, name="thumbnail_box")
register.filter("thumbnail", pictures.thumbnail)
register.filter("close_box", pictures.close_box)
register.filter("zone_paths", pictures.zone_paths)
register.filter("thumbnail_points", pictures.thumbnail_points)
register.filter("default_pick", lambda revision: default_pick(revision.faceless_outline))
register.filter("from_thumbnail", pictures.from_thumbnail)


@register.simple_tag
def shape(revision: Revision, classes: str = "") -> SafeString:
    drawing = '<svg class="shape {}" viewBox="{}" aria-hidden="true">{}</svg>'
    return format_html(drawing, classes, pictures.THUMBNAIL_BOX, pictures.thumbnail(revision))


@register.filter
def size(revision: Revision) -> str:
    return _size((revision.length, revision.width), revision.size_mm, revision.drawn)


@register.filter
def holes(revision: Revision) -> str:
    return "a pattern" if revision.is_pattern else f"{revision.holes or 'no'} hole{pluralize(revision.holes)}"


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
