from typing import Any

from django import template
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html

from webrec.panels.finding import panels_for

register = template.Library()


@register.inclusion_tag("panels/tabs.html", takes_context=True)
def method_tabs(context: template.RequestContext, subject: str, row: Model, own_title: str) -> dict[str, Any]:
    """Tabs from a part's, an index's or a scene's own page to those of the methods."""
    links = {method: reverse(f"{subject}-panel", args=[row.pk, method]) for method in panels_for(subject)}
    return {"row": row, "own_title": own_title, "links": links, "current": context.get("method")}


@register.simple_tag
def panel_link(index: Model, method: str) -> str:
    if method not in panels_for("training"):
        return ""
    link = reverse("training-panel", args=[index.pk, method])
    return format_html('<a class="button small" href="{}">What it learned</a>', link)
