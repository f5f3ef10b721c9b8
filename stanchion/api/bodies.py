"""Hold a request's body to its limit as it arrives, and note its `Idempotency-Key`."""

import codecs
from dataclasses import replace
from hashlib import sha256
from urllib.parse import urlencode

from fastapi import Request
from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stanchion.api.problems import refusal
from stanchion.errors import InvalidInput, StanchionError, TooLarge
from stanchion.services.context import Idempotency
from stanchion.settings import Settings

MAX_KEY_LENGTH = 255
_UPLOADS = "/v1/datasets"


class Bodies:
    """An upload streams on to its route. Any other body is read here."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] in ("POST", "PUT") and "context" in scope["state"]:
            try:
                receive = await self._prepare(Request(scope), receive)
            except StanchionError as error:
                return await refusal(error)(scope, receive, send)
            except ClientDisconnect:
                return None
        return await self._app(scope, receive, send)

    async def _prepare(self, request: Request, receive: Receive) -> Receive:
        if request.scope["path"] == _UPLOADS:
            _note_key(request, b"")
            return _limited(request, receive, self._settings.max_upload_bytes, "")
        advice = f" Upload a large table to {_UPLOADS}, and send its id as `dataset`."
        body = await Request(request.scope, _limited(request, receive, self._settings.max_json_bytes, advice)).body()
        if body and "json" in request.headers.get("content-type", "").lower():
            _check_json(body)
        _note_key(request, body)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return replay


def _limited(request: Request, receive: Receive, limit: int, advice: str) -> Receive:
    def check(size: int) -> None:
        if size > limit:
            raise TooLarge(f"The request is larger than the limit of {limit:,} bytes.{advice}", limit=limit)

    check(int(request.headers.get("content-length", 0)))
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return counting


def _check_json(body: bytes) -> None:
    """Python's parser, which FastAPI uses, lets through half a character and nesting of any depth."""
    try:
        from_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise InvalidInput(f"The body is not valid JSON: {error}.", code="invalid_json") from error


def _note_key(request: Request, body: bytes) -> None:
    if (key := request.headers.get("idempotency-key")) is None:
        return
    if not 0 < len(key) <= MAX_KEY_LENGTH:
        raise InvalidInput(f"An `Idempotency-Key` has 1 to {MAX_KEY_LENGTH} characters.", code="invalid_request")
    options = urlencode(sorted(item for item in request.query_params.multi_items() if item[0] != "wait"))
    fingerprint = sha256(f"{request.scope['path']}?{options}\n".encode() + body).hexdigest()
    request.state.context = replace(request.state.context, idempotency=Idempotency(key, fingerprint))
