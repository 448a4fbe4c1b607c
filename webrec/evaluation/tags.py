from django import template
from django.utils.html import format_html

register = template.Library()


@register.filter
def rate(share: float | None) -> str:
    """Only a faultless run shows 100 %."""
    if share is None:
        return "\N{EN DASH}"
    return f"{min(share, 0.999):.1%}" if 0 < share < 1 else f"{share:.0%}"


@register.simple_tag
def change(share: float | None, before: float | str | None) -> str:
    """In percentage points. Without a baseline, a template gives an empty string for `before`."""
    if share is None or not isinstance(before, float) or share == before:
        return ""
    kind, sign = ("good", "▲") if share > before else ("bad", "▼")
    return format_html('<span class="badge {}">{} {}</span>', kind, sign, f"{100 * abs(share - before):.1f}")
