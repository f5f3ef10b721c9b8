"""Templates as replies, and errors as pages."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from stanchion.api.problems import refusal
from stanchion.errors import StanchionError
from stanchion.rounding import rounded

# The browser itself then refuses anything from another host, and any script that found its way into a page.
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


def _with_code(message: str) -> Markup:
    """Messages quote names in backticks."""
    parts = enumerate(message.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else escape(part) for n, part in parts)


def _marked(text: str, position: int) -> Markup:
    """With the word or sign at this position picked out."""
    found = re.match(r"(\w+|.?)(.*)", text[position:], re.DOTALL)
    assert found is not None
    return Markup("{}<mark>{}</mark>{}").format(text[:position], found[1] or " ", found[2])


def _breakable(name: str) -> Markup:
    return Markup("__<wbr>").join(name.split("__"))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {"rounded": rounded, "with_code": _with_code, "thousands": "{:,}".format}
_TEMPLATES.filters |= {"marked": _marked, "breakable": _breakable}


def render(template: str, status: int = 200, **values: object) -> Response:
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, headers)


class PageRoute(APIRoute):
    """A route whose errors are shown as a page."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except StanchionError as error:
                return render("error.html", refusal(error).status_code, detail=error.detail)

        return handle_or_explain
