"""Links that are opened on another device, and their QR codes."""

from urllib.parse import urlsplit

from django import template
from django.conf import settings
from django.http import HttpRequest
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


def shareable(request: HttpRequest, path: str) -> str:
    return (settings.PUBLIC_URL or request.build_absolute_uri("/")).rstrip("/") + path


@register.filter
def is_local(link: str) -> bool:
    return urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")


@register.simple_tag
def own_fingerprint() -> str:
    """Of the certificate that browsers will warn of, if the links lead to one."""
    return getattr(settings.LAN_CERTIFICATE, "fingerprint", "")


@register.simple_tag
def qr_code(link: str) -> SafeString:
    import segno

    code = segno.make_qr(link, error="m")
    return mark_safe(code.svg_inline(omitsize=True, svgclass="qr", light="#fff", title="The link as a QR code"))
