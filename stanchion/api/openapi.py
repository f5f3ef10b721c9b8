"""Add to the OpenAPI document what the middleware does for every route."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from stanchion.api.bodies import MAX_KEY_LENGTH
from stanchion.api.gate import PUBLIC
from stanchion.api.problems import MEDIA_TYPE
from stanchion.schemas.jobs import Problem

_PROBLEM = {
    "description": "A problem, with a stable `code`.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Sending the same request again with the same key gives what the first one made.",
    "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        schema = get_openapi(title=app.title, version=app.version, summary=app.summary, routes=app.routes)
        components = schema["components"]
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = Problem.model_json_schema()
        for unused in ("HTTPValidationError", "ValidationError"):
            del components["schemas"][unused]
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                _complete(operation, is_public=path in PUBLIC)
        app.openapi_schema = schema
    return app.openapi_schema


def _complete(operation: dict[str, Any], *, is_public: bool) -> None:
    responses = operation["responses"]
    responses.pop("422", None)
    responses |= {"4XX": _PROBLEM, "503": _PROBLEM}
    if not is_public:
        operation["security"] = [{"key": []}, {}]
    if "201" in responses:
        operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
