"""What to say of a field that a request's body should not have: those that it may have in that place."""

from collections.abc import Iterator, Sequence
from typing import Any

from fastapi import Request

from stanchion.wording import FIELD_LIKENESS, listing, nearest, quote

type JsonSchema = dict[str, Any]


def unknown_field(request: Request, location: Sequence[str | int]) -> str:
    """The location is Pydantic's: `body`, the path to the field, and its name."""
    _, *path, name = location
    openapi = request.app.openapi()
    known = openapi["components"]["schemas"]
    operation = openapi["paths"].get(request.scope["route"].path_format, {}).get(request.method.lower(), {})
    content = operation.get("requestBody", {}).get("content", {}).values()
    fields = _fields([each["schema"] for each in content], path, known)
    if owners := [field for field, schema in fields.items() if name in _fields([schema], (), known)]:
        hint = f" It belongs within {listing(owners, last='or')}."
    else:
        hint = f" Did you mean {quote(match)}?" if (match := nearest(str(name), fields, FIELD_LIKENESS)) else ""
    return f"There is no such field.{hint}" + (f" The fields here are {listing(fields, most=40)}." if fields else "")


def _fields(schemas: list[JsonSchema], path: Sequence[str | int], known: JsonSchema) -> dict[str, JsonSchema]:
    """Of the objects at the end of a path. A step that leads nowhere names one of a union's types, and is skipped."""
    choices = [choice for schema in schemas for choice in _choices(schema, known)]
    if not path:
        return {name: field for choice in choices for name, field in choice.get("properties", {}).items()}
    step, *rest = path
    inner = (
        each.get("items")
        if isinstance(step, int)
        else each.get("properties", {}).get(step, each.get("additionalProperties"))
        for each in choices
    )
    return _fields([schema for schema in inner if isinstance(schema, dict)] or choices, rest, known)


def _choices(schema: JsonSchema, known: JsonSchema) -> Iterator[JsonSchema]:
    if "$ref" in schema:
        yield from _choices(known[schema["$ref"].rpartition("/")[2]], known)
    elif "anyOf" in schema:
        yield from (choice for member in schema["anyOf"] for choice in _choices(member, known))
    else:
        yield schema
