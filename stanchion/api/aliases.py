"""Routes for aliases."""

from fastapi import APIRouter, Request, Response

from stanchion.api.access import Caller, Paged
from stanchion.api.replies import CSV, page_reply
from stanchion.schemas.aliases import Alias, AliasName, AliasRequest
from stanchion.schemas.results import Page
from stanchion.services import aliases

router = APIRouter(tags=["aliases"])


@router.get("/v1/aliases", response_model=Page[Alias], responses=CSV)
def list_aliases(request: Request, context: Caller, paging: Paged) -> Response:
    return page_reply(request, aliases.list_aliases(context, paging))


@router.get("/v1/aliases/{name}")
def get_alias(context: Caller, name: str) -> Alias:
    return aliases.get_alias(context, name)


@router.put("/v1/aliases/{name}")
def put_alias(context: Caller, name: AliasName, body: AliasRequest) -> Alias:
    """Make or move an alias, which then stands wherever a fit's id does."""
    return aliases.put_alias(context, name, body)


@router.delete("/v1/aliases/{name}", status_code=204)
def delete_alias(context: Caller, name: str) -> None:
    """Delete the alias. Its fit stays."""
    aliases.delete_alias(context, name)
