"""What routes ask for: the caller's project, one of its fits, a page."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query as QueryParameter

from stanchion.errors import InvalidInput
from stanchion.services.context import Context
from stanchion.services.fitted import Accepted, Fitted, open_accepted, open_fit
from stanchion.services.records import Paging
from stanchion.wording import FIELD_LIKENESS, quote, suggest


async def _context(request: Request) -> Context:
    context: Context = request.state.context
    return context


Caller = Annotated[Context, Depends(_context)]
FitName = Annotated[str, Path(description="The id of a fit, or an alias.")]


def _fitted(request: Request, context: Caller, fit: FitName) -> Fitted:
    fitted = open_fit(context, fit)
    request.state.fit = fitted.id
    return fitted


def _accepted(request: Request, context: Caller, fit: FitName) -> Accepted:
    accepted = open_accepted(context, fit)
    request.state.fit = accepted.id
    return accepted


async def _paging(
    limit: Annotated[int, Query(ge=1, le=1000, description="The most rows on a page.")] = 50,
    cursor: Annotated[str | None, Query(pattern=r"^[\w.-]{1,100}$", description="The last page's `next`.")] = None,
) -> Paging:
    return Paging(limit, cursor)


async def known_parameters(request: Request) -> None:
    """A misspelt parameter would otherwise be passed over, and its default used in silence."""
    if request.query_params and request.scope["path"].startswith("/v1/"):
        fields = get_flat_params(request.scope["route"].dependant)
        known = [
            f.validation_alias or f.alias
            for f in fields
            if isinstance(f.field_info, QueryParameter) or not hasattr(f.field_info, "in_")
        ]
        for name in request.query_params:
            if name not in known:
                hint = suggest(name, known, "parameters", FIELD_LIKENESS)
                raise InvalidInput(f"This route has no parameter {quote(name)}. {hint}", code="invalid_request")


OpenFit = Annotated[Fitted, Depends(_fitted)]
AcceptedFit = Annotated[Accepted, Depends(_accepted)]
Paged = Annotated[Paging, Depends(_paging)]
