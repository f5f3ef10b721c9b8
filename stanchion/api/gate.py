"""Who may come in. The gate gives a request its project's `Context`, and a route has no other way to the database."""

import base64
from contextlib import suppress
from ipaddress import ip_address

from anyio import to_thread
from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from stanchion.api.problems import refusal
from stanchion.errors import Forbidden, StanchionError, Unauthorized
from stanchion.services.context import Backend, Context
from stanchion.services.keys import project_of
from stanchion.storage.records import DEFAULT_PROJECT

PUBLIC = ("/healthz", "/readyz", "/metrics", "/openapi.json")


class Gate:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in PUBLIC:
            request = Request(scope)
            try:
                request.state.context = await self._admit(request)
            except StanchionError as error:
                return await refusal(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _admit(self, request: Request) -> Context:
        _check_site(request, self._backend.settings.cors_origins)
        project = await to_thread.run_sync(project_of, self._backend, _key(request))
        if project is None:
            _check_local(request)
        return Context(self._backend, project or DEFAULT_PROJECT, request.state.request_id)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


def _key(request: Request) -> str | None:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(credentials).decode().partition(":")
            return password or user
    return credentials.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key")


def _check_site(request: Request, allowed: tuple[str, ...]) -> None:
    """A browser says which site a request comes from. Another site may link to a page here, and no more."""
    headers = request.headers
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if origin is not None:
        own = site == "same-origin" or (site is None and origin.partition("://")[2] == headers.get("host"))
        if own or origin in allowed or "*" in allowed:
            return
    elif site in (None, "same-origin", "none") or (
        request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    ):
        return
    raise Forbidden(
        "A page on another site may not call this service. The operator lists sites in STANCHION_CORS_ORIGINS.",
        code="cross_site",
    )


def _check_local(request: Request) -> None:
    """Another site can point its own name at 127.0.0.1, so the name in `Host` counts as well as the address."""
    if not is_loopback(request.scope["server"][0]):
        raise Unauthorized("This service has no API keys yet. Its operator makes one with `stanchion keys create`.")
    host = request.headers.get("host", "")
    if not (is_loopback(host) or is_loopback(host.rpartition(":")[0])):
        raise Forbidden("Without API keys this service answers only to the name localhost.", code="unknown_host")
