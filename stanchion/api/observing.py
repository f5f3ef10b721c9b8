"""Give each request an id, a line in the log and a place in the metrics."""

import re
import secrets
from http import HTTPMethod
from logging import DEBUG, ERROR, INFO
from time import perf_counter

from fastapi import Request
from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stanchion.api.gate import PUBLIC
from stanchion.api.problems import problem
from stanchion.logs import log, logging_with


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        labels = ["method", "route"]
        self._count = Counter("stanchion_requests", "Requests answered.", [*labels, "status"], registry=registry)
        self._time = Histogram("stanchion_request_seconds", "Time to answer a request.", labels, registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, began, status = Request(scope), perf_counter(), 0
        given = request.headers.get("x-request-id", "")
        id = request.state.request_id = (
            given if re.fullmatch(r"[\w.:-]{1,100}", given, re.ASCII) else secrets.token_hex(8)
        )

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                headers.update({"X-Request-ID": id, "X-Content-Type-Options": "nosniff"})
                if fit := scope["state"].get("fit"):
                    headers["Stanchion-Fit"] = fit
            await send(message)

        with logging_with(request_id=id):
            try:
                await self._app(scope, receive, stamped)
            except Exception as error:
                log("request_crashed", ERROR, cause=error)
                if status:
                    raise
                detail = f"The request met a fault in Stanchion. The log has it under the request id {id}."
                await problem(500, {"code": "internal_error", "detail": detail})(scope, receive, stamped)
            finally:
                self._record(scope, status, perf_counter() - began)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, so that no client can make the metrics grow.
        method = scope["method"] if scope["method"] in HTTPMethod else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._count.labels(method, route, status).inc()
        self._time.labels(method, route).observe(seconds)
        project = getattr(scope["state"].get("context"), "project", None)
        level = DEBUG if scope["path"] in PUBLIC else INFO
        log(
            "request",
            level,
            method=method,
            path=scope["path"],
            status=status,
            ms=round(1000 * seconds, 1),
            project=project,
        )
