"""An SVG's elements, each with the properties that its attributes and the style sheets give it. Nothing is fetched."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

import cssselect2
import tinycss2

from recognition.errors import InputError
from recognition.reading.drawings.strokes import MAX_DRAWING_BYTES, MAX_ENTITIES, check_entity_count, check_nesting

_SVG = "{http://www.w3.org/2000/svg}"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_ON_SCREEN = {"", "all", "screen", "only screen"}
_TRANSFORMS = ("translate", "rotate", "scale")  # CSS has these as properties too, and applies them in this order
_KEYWORDS = ("display", "visibility", "overflow", "fill-rule", "clip-rule", "transform-box", "mask-type")


@dataclass(eq=False)
class Node:
    tag: str  # with its namespace, unless that is SVG's
    values: dict[str, str]  # attributes and properties alike, after the cascade and before inheritance
    text: str = ""  # all within it, if it is text
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)


class Document:
    def __init__(self, data: bytes) -> None:
        root = _parse(data := _unpacked(data))
        self.by_id: dict[str, Node] = {}
        self.lacks_styles = bool(re.search(rb"<\?xml-stylesheet\s", data))  # it names a style sheet in another file
        self._rules = cssselect2.Matcher()
        self._inline = cache(lambda style: list(_declarations(style)))  # editors repeat one long style on every path
        for style in (each for each in root.iter() if _tag(each) == "style"):
            if style.get("media", "").strip() in _ON_SCREEN:
                self._add_rules(tinycss2.parse_stylesheet("".join(style.itertext()), True, True))
        self.root = self._node(cssselect2.ElementWrapper.from_xml_root(root), None, 0)
        self.entities = self._count(self.root, {}, 0)

    def target(self, reference: str) -> Node | None:
        """What `#name` or `url(#name)` points to."""
        found = re.match(r"""\s*(?:url\(\s*["']?#([^"')]+)|#(.+))""", reference)
        return self.by_id.get(unquote(found[1] or found[2]).strip()) if found else None

    def _add_rules(self, rules: list[Any]) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                declared = list(_declarations(rule.content))
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except cssselect2.SelectorError:
                    continue  # as CSS prescribes
                for selector in selectors:
                    if selector.pseudo_element is None:
                        self._rules.add_selector(selector, declared)
            elif rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
                if _ON_SCREEN & {medium.strip().lower() for medium in tinycss2.serialize(rule.prelude).split(",")}:
                    self._add_rules(tinycss2.parse_rule_list(rule.content, True, True))
            elif rule.type == "at-rule" and rule.lower_at_keyword in ("layer", "supports") and rule.content:
                if not tinycss2.serialize(rule.prelude).strip().startswith("not"):
                    self._add_rules(tinycss2.parse_rule_list(rule.content, True, True))
            elif rule.type == "at-rule" and rule.lower_at_keyword == "import":
                self.lacks_styles |= "font" not in tinycss2.serialize(rule.prelude).lower()

    def _node(self, element: cssselect2.ElementWrapper, parent: Node | None, depth: int) -> Node:
        check_nesting(depth)
        xml = element.etree_element
        declared = [each for *_, declarations in self._rules.match(element) for each in declarations]
        declared += self._inline(xml.get("style", ""))
        values = {"href": xml.get(_XLINK_HREF, "")} | xml.attrib
        values |= (styled := {name: value for _, name, value in sorted(declared, key=lambda each: each[0])})
        if steps := [f"{name}({styled[name]})" for name in _TRANSFORMS if re.search(r"\d", styled.get(name, ""))]:
            values["transform"] = " ".join([*steps, values.get("transform", "")])
        node = Node(_tag(xml), values, "".join(xml.itertext()) if _tag(xml) in ("text", "tspan") else "", parent)
        if "id" in values:
            self.by_id.setdefault(values["id"], node)
        node.children = [self._node(child, node, depth + 1) for child in element.iter_children()]
        return node

    def _count(self, node: Node, known: dict[Node, int], depth: int) -> int:
        """The number of elements with every `use` expanded, found without expanding them."""
        check_nesting(depth)
        if node not in known:
            used = self.target(node.values["href"]) if node.tag == "use" else None
            children = [*node.children, used] if used else node.children
            # A path counts for more as it grows, or one long path could be used without end.
            weight = 1 + len(node.values.get("d", "") + node.values.get("points", "")) * MAX_ENTITIES // 100_000_000
            known[node] = weight + sum(self._count(child, known, depth + 1) for child in children)
            check_entity_count(known[node])
        return known[node]


def _declarations(block: str | list[Any]) -> Iterator[tuple[bool, str, str]]:
    """Whether each is important, its name and its value."""
    for each in tinycss2.parse_blocks_contents(block, True, True):
        if each.type == "declaration":
            name = each.name if each.name.startswith("--") else each.lower_name
            value = tinycss2.serialize(each.value).strip()
            yield each.important, name, value.lower() if name in _KEYWORDS and "(" not in value else value


def _unpacked(data: bytes) -> bytes:
    """An SVGZ is an SVG in gzip."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_DRAWING_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("the SVGZ is damaged or cut short; export or copy it again") from error
    if len(data) > MAX_DRAWING_BYTES:
        raise InputError(f"the SVGZ unpacks to over {MAX_DRAWING_BYTES // 10**6} MB; split it")
    return data


def _parse(data: bytes) -> ElementTree.Element:
    elements = 0

    def declare_entity(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        # Illustrator abbreviates its namespaces with entities, and those can neither grow nor fetch anything.
        if is_parameter or not re.fullmatch(r"http://[\w./-]{1,80}", value or ""):
            raise InputError("the SVG declares XML entities, which are not safe to expand; save it as plain SVG")

    def start_element(*_: object) -> None:
        nonlocal elements
        check_entity_count(elements := elements + 1)

    scanner = expat.ParserCreate()
    scanner.EntityDeclHandler, scanner.StartElementHandler = declare_entity, start_element
    try:
        scanner.Parse(data.lstrip(), True)
        root = ElementTree.fromstring(data.lstrip())
    except InputError:
        raise
    except (expat.ExpatError, ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"the SVG is not well-formed XML ({error}); export it again") from error
    if _tag(root) != "svg":
        raise InputError("this is XML but not SVG; export the drawing as SVG or DXF")
    return root


def _tag(element: ElementTree.Element) -> str:
    return element.tag.removeprefix(_SVG)
