"""Errors as RFC 9457 problems. Status codes are chosen here and nowhere else."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from stanchion import errors
from stanchion.api.unknown_fields import unknown_field
from stanchion.errors import StanchionError
from stanchion.schemas.jobs import Problem
from stanchion.wording import quote

MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type[StanchionError], tuple[int, dict[str, str]]] = {
    # Basic makes a browser ask for the key, as the password. Chromium never asks if the header names Bearer too.
    errors.Unauthorized: (401, {"WWW-Authenticate": 'Basic realm="Stanchion: the password is an API key"'}),
    errors.Forbidden: (403, {}),
    errors.NotFound: (404, {}),
    errors.Conflict: (409, {}),
    errors.TooLarge: (413, {}),
    errors.QueueFull: (429, {"Retry-After": "10"}),
    errors.Unavailable: (503, {"Retry-After": "2"}),
}
_SHOWN = 10


def problem(status: int, fields: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(**{**fields, "type": "about:blank", "title": HTTPStatus(status).phrase, "status": status})
    return Response(body.model_dump_json(fallback=str), status, headers, MEDIA_TYPE)


def refusal(error: StanchionError) -> Response:
    status, headers = next((reply for kind, reply in _STATUSES.items() if isinstance(error, kind)), (422, {}))
    return problem(status, error.as_failure(), headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(StanchionError)
    async def refused(_: Request, error: StanchionError) -> Response:
        return refusal(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        placed = [(_path(e, error.body), e) for e in error.errors()[: 10 * _SHOWN]]
        # Where a field may have several types, the one that was meant is the one whose errors lie deepest.
        outer = {path[:length] for path, _ in placed for length in range(len(path))}
        placed = [(path, e) for path, e in placed if path not in outer][:_SHOWN]
        found = [{"field": _field(path), "message": _message(request, e)} for path, e in placed]
        detail = " ".join(f"{quote(e['field'])}: {e['message']}" for e in found)
        return refusal(errors.InvalidInput(detail, code="invalid_request", errors=found))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}: {request.method} {quote(request.scope['path'])}. The routes are listed at /docs."
        return problem(error.status_code, {"code": code, "detail": detail}, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, __: ClientDisconnect) -> Response:
        return problem(400, {"code": "bad_request", "detail": "The request was cut short."})


def _path(error: Mapping[str, Any], body: Any) -> tuple[str | int, ...]:
    """An error's location, without the names of the types that Pydantic tried on the way."""
    source, *steps = error["loc"]
    if source != "body":
        return source, *steps
    path = [source]
    for position, step in enumerate(steps, 1):
        if (isinstance(body, dict) and step in body) or (isinstance(body, list) and isinstance(step, int)):
            path, body = [*path, step], body[step]
        elif error["type"] in ("missing", "json_invalid") and position == len(steps):
            path.append(step)
    return tuple(path)


def _field(location: tuple[str | int, ...]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location[1:])
    return path.removeprefix(".") or str(location[0])


def _message(request: Request, error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return unknown_field(request, error["loc"])
    if isinstance(error.get("input"), bytes):
        return "Send JSON, with the header `Content-Type: application/json`."
    return str(error["msg"]).removeprefix("Value error, ").rstrip(".") + "."
