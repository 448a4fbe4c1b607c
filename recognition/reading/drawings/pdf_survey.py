"""What PDFium does not tell about a PDF: how much it holds, before that is loaded, and which layers are off."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pypdf import PdfReader
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, DictionaryObject, StreamObject

from recognition.errors import InputError
from recognition.reading.drawings.strokes import check_entity_count, check_nesting

MAX_CONTENT_BYTES = 30_000_000  # of drawing instructions, unpacked, with every use of a form counted

_ENTITY = re.compile(rb"[\s\d.](?:[mcvy]|re)(?![a-zA-Z])|T[jJ]")  # subpaths, curves and pieces of text
_FORM_USE = re.compile(rb"/([^\s/<>\[\]()]{1,127})\s+Do(?![a-zA-Z])")
_SHAPES = ("/Square", "/Circle", "/Polygon", "/PolyLine", "/Ink")
_AUTOCAD = "AutoCAD SHX Text"
_TOO_MUCH = f"the PDF's pages unpack to over {MAX_CONTENT_BYTES // 10**6} MB; save the part's pages alone"

logging.getLogger("pypdf").setLevel(logging.ERROR)  # it remarks on flaws that do no harm here


@dataclass
class Content:
    """A page or a form, which is PDF's word for a block."""

    entities: int = 0
    size: int = 0
    forms: list["Content"] = field(default_factory=list)  # in the order of their use
    layer: str = ""
    points_per_unit: float = 1.0
    lettering: list[tuple[str, list[float]]] = field(default_factory=list)  # text that is drawn as lines, and its box
    is_masked: bool = False  # by a soft mask
    is_marked_up: bool = False  # with comments that are shapes

    def include(self, other: "Content") -> None:
        self.entities, self.size = self.entities + other.entities + 1, self.size + other.size
        self.check()
        self.forms.append(other)
        self.is_masked |= other.is_masked
        self.is_marked_up |= other.is_marked_up

    def check(self) -> None:
        check_entity_count(self.entities)
        if self.size > MAX_CONTENT_BYTES:
            raise InputError(_TOO_MUCH)


def survey(data: bytes) -> tuple[Content, frozenset[str]]:
    """The document, whose `forms` are its pages, and the names of the layers that are switched off."""
    reader, document = PdfReader(io.BytesIO(data)), Content()
    known: dict[int, Content] = {}
    try:
        for page in reader.pages:
            content = _content(_entry(page, "/Contents"), _entry(page, "/Resources"), known, 0)
            content.points_per_unit = float(_entry(page, "/UserUnit") or 1)
            content.lettering = list(_lettering(page))
            content.is_marked_up = any(map(_is_shape, _items(_entry(page, "/Annots"))))
            document.include(content)
    except LimitReachedError as error:
        raise InputError(_TOO_MUCH) from error
    return document, frozenset(_hidden_layers(_entry(reader.root_object, "/OCProperties")))


def _entry(holder: Any, *keys: str) -> Any:
    for key in keys:
        holder = holder[key] if isinstance(holder, DictionaryObject) and key in holder else None
    return holder


def _items(value: Any) -> list[Any]:
    return [each.get_object() for each in value] if isinstance(value, ArrayObject) else [value] * (value is not None)


def _content(streams: Any, resources: Any, known: dict[int, Content], depth: int) -> Content:
    check_nesting(depth)
    content, pieces = Content(), []
    for stream in _items(streams):
        if isinstance(stream, StreamObject):
            pieces.append(stream.get_data())
            content.size += len(pieces[-1])
            content.check()
    instructions = b"\n".join(pieces)
    content.entities = _ENTITY.subn(b"", instructions)[1]
    content.check()
    states = _entry(resources, "/ExtGState")
    content.is_masked = isinstance(states, DictionaryObject) and any(
        _entry(states, name, "/SMask", "/G") is not None for name in states
    )
    for use in _FORM_USE.finditer(instructions):
        name = re.sub(rb"#([0-9a-fA-F]{2})", lambda code: bytes([int(code[1], 16)]), use[1]).decode(errors="replace")
        form = _entry(resources, "/XObject", f"/{name}")
        if _entry(form, "/Subtype") != "/Form":
            check_entity_count(content.entities + 1)
            content.entities += 1
            continue
        if id(form) not in known:
            known[id(form)] = _content(form, _entry(form, "/Resources") or resources, known, depth + 1)
            known[id(form)].layer = str(_entry(form, "/OC", "/Name") or "")
        content.include(known[id(form)])
    return content


def _is_shape(comment: Any) -> bool:
    return _entry(comment, "/Subtype") in _SHAPES and _entry(comment, "/T") != _AUTOCAD


def _lettering(page: DictionaryObject) -> Iterator[tuple[str, list[float]]]:
    """AutoCAD plots its own fonts as lines, and lays a comment with the words over them."""
    for comment in _items(_entry(page, "/Annots")):
        words, box = _entry(comment, "/Contents"), _items(_entry(comment, "/Rect"))
        if _entry(comment, "/T") == _AUTOCAD and isinstance(words, str) and len(box) == 4:
            yield str(words), [float(each) for each in box]


def _hidden_layers(properties: Any) -> Iterator[str]:
    def names(*keys: str) -> set[str]:
        return {str(_entry(layer, "/Name")) for layer in _items(_entry(properties, *keys))}

    yield from names("/D", "/OFF")
    if _entry(properties, "/D", "/BaseState") == "/OFF":
        yield from names("/OCGs") - names("/D", "/ON")
