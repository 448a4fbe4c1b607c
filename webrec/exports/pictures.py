"""The formats that hold images. None of them carries the metadata of a photo."""

import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO, Any

from django.utils import timezone
from PIL import ExifTags, Image

from recognition import read_image
from recognition.reading import without_location
from webrec.catalogue.models import Part
from webrec.exports.records import Record, decided_part, finding_json
from webrec.review.standing import Finding
from webrec.scenes.models import Scene
from webrec.scenes.pictures import pixels_of
from webrec.storage import previews
from webrec.storage.storing import opened

UNKNOWN_CATEGORY = {"id": 0, "name": "unknown", "supercategory": "unknown"}
# What training tools read, and how to write it with little or no loss.
_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "TIFF": {"compression": "tiff_lzw"},
    "WEBP": {"lossless": True, "method": 0},
    "BMP": {},
    "PPM": {},
}
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f<>:"|?*]')  # on Windows


class _Places:
    """A scene keeps its name. Where that is taken, it moves into a folder of its own."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def place(self, scene: Scene, suffix: str | None = None) -> str:
        path = PurePosixPath(_NOT_IN_NAMES.sub("_", scene.path))
        path = path.with_suffix(suffix) if suffix else path
        while str(path).casefold() in self.taken:
            path = f"scene-{scene.pk}" / path
        self.taken.add(str(path).casefold())
        return str(path)


def overlay(record: Record) -> bytes:
    from recognition.overlay import draw_outlines

    scene = record.scene
    pixels = pixels_of(scene)
    marks = [
        (each.outline, str(decided_part(each) or ""), each.check_result, _caption(each), each.points)
        for each in record.findings
    ]
    return previews.as_jpeg(draw_outlines(pixels, marks, scene.width or 1), previews.PREVIEW_SIDE).getvalue()


def _caption(finding: Finding) -> str:
    names = " or ".join(map(str, finding.candidates)) or str(finding.part or "unknown")
    if finding.status != "unreviewed":
        names += " (disputed)" if finding.disputed else f" ({finding.status})"
    elif finding.score is not None:
        names += f" {finding.score:.2f}"
    note = finding.check_word.lower() or ("deviates" if finding_json(finding)["deviating"] else "")
    return f"{names} ({note})" if note else names


def write_overlays(records: Iterable[Record], file: IO[bytes]) -> None:
    places = _Places()
    with zipfile.ZipFile(file, "w") as archive:
        for record in records:
            if record.has_result:
                archive.writestr(places.place(record.scene, ".jpg"), overlay(record))


def write_coco(records: Iterable[Record], file: IO[bytes], parts: Iterable[Part]) -> None:
    """A scene without a result is left out, since an image without annotations would say that it is empty."""
    places, images, categories, count = _Places(), [], {part.pk: part for part in parts}, 0
    with zipfile.ZipFile(file, "w") as archive, tempfile.TemporaryFile() as draft:
        draft.write(b'{"annotations":[')
        for record in filter(lambda record: record.has_result, records):
            scene = record.scene
            content, suffix = _upright_copy(scene)
            archive.writestr(f"images/{(place := places.place(scene, suffix))}", content)
            facts = {"id": scene.pk, "file_name": place, "width": scene.width, "height": scene.height}
            warnings = scene.recognition.warnings if scene.recognition else []
            images.append(facts | {"original_name": scene.path, "status": scene.status, "warnings": warnings})
            categories |= {part.pk: part for finding in record.findings if (part := decided_part(finding))}
            for annotation in filter(None, map(_annotation, record.findings)):
                count += 1
                draft.write(b"," * (count > 1) + json.dumps({"id": count} | annotation).encode())
        named = [
            {"id": pk, "name": part.name, "supercategory": "part", "number": part.number}
            for pk, part in sorted(categories.items())
        ]
        info = {"description": "Exported from webrec", "date_created": timezone.now().isoformat()}
        rest = {"images": images, "categories": [UNKNOWN_CATEGORY, *named], "info": info, "licenses": []}
        draft.write(b"]," + json.dumps(rest).encode()[1:])
        draft.seek(0)
        entry = zipfile.ZipInfo("annotations/instances_default.json", timezone.localtime().timetuple()[:6])
        entry.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(entry, "w", force_zip64=True) as packed:
            shutil.copyfileobj(draft, packed)


def _annotation(finding: Finding) -> dict[str, Any] | None:
    from recognition.drawing import coco_shape

    scene, part = finding.scene, decided_part(finding) if finding.stands else None
    shape = coco_shape(finding.outline, (scene.width or 0, scene.height or 0))
    attributes = {"review": finding.status, "disputed": finding.disputed, "check": finding.check_result}
    attributes["candidates"] = " | ".join(map(str, finding.candidates))
    facts = {"image_id": scene.pk, "category_id": part.pk if part else 0, "iscrowd": 0, "attributes": attributes}
    return shape and facts | shape | ({} if finding.score is None else {"score": finding.score})


def _upright_copy(scene: Scene) -> tuple[bytes, str | None]:
    """Its content, and the suffix that it needs if its own will not do. Many tools ignore a photo's orientation tag."""
    with opened(scene.file) as file:
        data = file.read()
    named = Image.registered_extensions().get(PurePosixPath(scene.name).suffix.lower(), "")
    if data.startswith((b"\xff\xd8", b"\x89PNG")) and named in ("JPEG", "PNG"):
        with Image.open(io.BytesIO(clean := without_location(data))) as image:
            if image.format == named and not image.getexif().get(ExifTags.Base.Orientation):
                return clean, None
    kind = named if named in _SAVING else "JPEG"
    Image.fromarray(read_image(io.BytesIO(data), scene.name)).save(content := io.BytesIO(), kind, **_SAVING[kind])
    return content.getvalue(), None if kind == named else ".jpg"
