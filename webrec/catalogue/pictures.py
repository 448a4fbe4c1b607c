"""Faces and zones as pages show them."""

import io
import secrets
from collections.abc import Sequence

import numpy as np
from django.http import FileResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recognition import Outline
from recognition.drawing import THUMBNAIL_SIDE, in_thumbnail, model_from_thumbnail, picture_placing
from recognition.geometry import bounds_of
from webrec.catalogue.models import FaceImage, Revision
from webrec.storage.storing import content_response
from webrec.web import svg

_MARGIN = THUMBNAIL_SIDE // 9
THUMBNAIL_BOX = f"{-_MARGIN} {-_MARGIN} {THUMBNAIL_SIDE + 2 * _MARGIN} {THUMBNAIL_SIDE + 2 * _MARGIN}"

_IMAGE = '<image href="{href}" width="1" height="1" preserveAspectRatio="none" transform="{placing}"/>'
_PICTURE = '<clipPath id="{id}"><path d="{path}"/></clipPath><g clip-path="url(#{id})">' + _IMAGE + "</g>"
_MARKS = '<mask id="{id}">' + _IMAGE + '</mask><path class="marks" mask="url(#{id})" d="{path}"/>'


def face_response(image: FaceImage) -> FileResponse:
    content = bytes(image.content)
    return content_response(io.BytesIO(content), "image/png" if content.startswith(b"\x89PNG") else "image/jpeg")


def drawn(path: str, revision: Revision | None, placing: str | None) -> SafeString:
    """An outline's path, with the face where `placing` puts the unit square."""
    outline = format_html('<path d="{}"/>', path)
    if not (revision and placing):
        return outline
    href = f"{reverse('face-image', args=[revision.face_image_id])}?{revision.face_digest}"
    # A page may show one face twice, and a reference to the copy in a hidden row would fail.
    facts = {"id": f"face-{secrets.token_hex(4)}", "href": href, "path": path, "placing": placing}
    if revision.face_kind == "marks":
        return outline + format_html(_MARKS, **facts)
    return format_html(_PICTURE + '<path class="rim" d="{path}"/>', **facts)


def thumbnail(revision: Revision) -> SafeString:
    return drawn(revision.thumbnail, revision, revision.face and revision.face["in_thumbnail"])


def face_placing(revision: Revision, transform: Sequence[Sequence[float]]) -> str | None:
    """In a scene."""
    if not revision.face:
        return None
    left, top, right, bottom = revision.face["box"]
    corners = Outline((np.array([[left, top], [right, top], [right, bottom], [left, bottom]]),))
    return svg.matrix(picture_placing(corners.transformed(np.array(transform)).rings[0]))


def close_box(revision: Revision) -> str:
    """As `THUMBNAIL_BOX`, but with no more margin on one side than on another."""
    outline = revision.faceless_outline
    left, top, right, bottom = map(round, bounds_of([in_thumbnail(outline, outline.rings[:1])[0].tolist()]))
    return f"{left - _MARGIN} {top - _MARGIN} {right - left + 2 * _MARGIN} {bottom - top + 2 * _MARGIN}"


def zone_paths(revision: Revision) -> list[str]:
    """In its thumbnail."""
    outline = revision.faceless_outline
    return [svg.rings([ring.round(1).tolist()]) for ring in in_thumbnail(outline, outline.zones)]


def thumbnail_points(revision: Revision) -> list[tuple[str, list[float]]]:
    points = revision.all_points
    [places] = in_thumbnail(revision.faceless_outline, [np.array(list(points.values()))])
    return list(zip(points, places.tolist(), strict=True))


def from_thumbnail(revision: Revision) -> str:
    """The transform to its own coordinates."""
    return svg.matrix(model_from_thumbnail(revision.faceless_outline))
