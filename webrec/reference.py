"""The API's reference page. The server draws it from the OpenAPI schema, so it needs no network and no script."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

from django import template
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from drf_spectacular.generators import SchemaGenerator

Schema = dict[str, Any]

register = template.Library()


@register.filter
def with_code(text: str) -> SafeString:
    return mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(text)))


def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html", _contents() | {"address": request.build_absolute_uri("/api/v1/")})


@cache
def _contents() -> dict[str, Any]:
    schema = SchemaGenerator().get_schema(public=True)
    records = schema["components"]["schemas"]
    groups = defaultdict(list)
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            groups[operation["tags"][0]].append(_operation(method, path, operation, records))
    answers = {
        name: _fields(record, records)
        for name, record in records.items()
        if "properties" in record and not name.endswith("Request") and not name.startswith("Paginated")
    }
    return {"groups": sorted(groups.items()), "records": sorted(answers.items())}


def _operation(method: str, path: str, operation: Schema, records: Schema) -> dict[str, Any]:
    queries = [each for each in operation.get("parameters", ()) if each["in"] == "query"]
    body = _content(operation.get("requestBody", {}))
    status, answer = min(operation["responses"].items())
    return {
        "method": method.upper(),
        "path": path.removeprefix("/api/v1/"),
        "description": operation.get("description", ""),
        "query": [_field(each["name"], each["schema"] | each, each.get("required"), records) for each in queries],
        "body": sorted(_fields(records.get(_name(body), body), records), key=lambda field: not field["required"]),
        "status": status,
        "answer": _kind(_content(answer), records) if _content(answer) else None,
    }


def _content(message: Schema) -> Schema:
    return next((each["schema"] for each in message.get("content", {}).values()), {})


def _name(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _fields(record: Schema, records: Schema) -> list[dict[str, Any]]:
    required = record.get("required", ())
    return [_field(name, each, name in required, records) for name, each in record.get("properties", {}).items()]


def _field(name: str, schema: Schema, required: bool | None, records: Schema) -> dict[str, Any]:
    notes = [schema.get("description", "").partition("* `")[0]]  # what follows only lists the choices
    if schema.get("default") not in (None, [], {}, ""):
        notes.append(f"The default is {schema['default']}.")
    return {"name": name, "required": required, "kind": _kind(schema, records), "note": " ".join(notes)}


def _kind(schema: Schema, records: Schema, prefix: str = "") -> dict[str, str]:
    """In words, with the name of the record that they end in, if any."""
    schema = next(iter(schema.get("allOf") or schema.get("oneOf") or ()), schema)
    name = _name(schema)
    schema = records.get(name, schema)
    if name.startswith("Paginated"):
        return _kind(schema["properties"]["results"]["items"], records, "pages of ")
    if "items" in schema:
        return _kind(schema["items"], records, f"{prefix}list of ")
    if "enum" in schema:
        return {"text": prefix + " | ".join(str(each) for each in schema["enum"] if each)}
    if name and not name.endswith("Request"):
        return {"text": prefix, "record": name}
    if "properties" in schema:
        return {"text": prefix + "{" + ", ".join(schema["properties"]) + "}"}
    return {"text": prefix + ("file" if schema.get("format") == "binary" else schema.get("type", "JSON"))}
