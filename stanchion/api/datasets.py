"""Routes for data sets."""

from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from starlette.datastructures import UploadFile

from stanchion.api.access import Caller, Paged
from stanchion.api.replies import CSV, intake, page_reply
from stanchion.errors import InvalidInput
from stanchion.schemas.datasets import Dataset, UploadOptions
from stanchion.schemas.results import Page
from stanchion.services import datasets, deletion
from stanchion.storage.files import storage_error

router = APIRouter(tags=["datasets"])

_FILE = {"type": "string", "format": "binary"}
_BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
        "application/octet-stream": {"schema": _FILE},
    },
}


@router.post("/v1/datasets", status_code=201, openapi_extra={"requestBody": _BODY})
async def upload_dataset(
    request: Request, response: Response, context: Caller, options: Annotated[UploadOptions, Query()]
) -> Dataset:
    """Upload a table, as the body or as the multipart field `file`. Its format is told from its content."""
    reading = await to_thread.run_sync(datasets.read_options, context, options)
    try:
        with NamedTemporaryFile() as spool:
            name = await _spool(request, spool)
            dataset = await intake(datasets.upload_dataset, context, Path(spool.name), name, reading)
    except OSError as error:
        raise storage_error(error) from error
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("/v1/datasets", response_model=Page[Dataset], responses=CSV)
def list_datasets(request: Request, context: Caller, paging: Paged) -> Response:
    return page_reply(request, datasets.list_datasets(context, paging))


@router.get("/v1/datasets/{dataset}")
def get_dataset(context: Caller, dataset: str) -> Dataset:
    return datasets.get_dataset(context, dataset)


@router.delete("/v1/datasets/{dataset}", status_code=204)
def delete_dataset(context: Caller, dataset: str) -> None:
    """Delete a data set and its file. While a fit uses it, this is a 409."""
    deletion.delete_dataset(context, dataset)


async def _spool(request: Request, spool: IO[bytes]) -> str | None:
    """Write the uploaded file out, and return its name."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        await _copy(request.stream(), spool)
        return None
    async with request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile) or len(form) > 1:
            raise InvalidInput(
                "A form must have one field, `file`, that holds a file. Options go in the query string.",
                code="invalid_request",
            )
        await _copy(_chunks(file), spool)
        return "".join(filter(str.isprintable, file.filename or ""))[:200] or None


async def _chunks(file: UploadFile) -> AsyncIterator[bytes]:
    while chunk := await file.read(2**20):
        yield chunk


async def _copy(chunks: AsyncIterator[bytes], spool: IO[bytes]) -> None:
    async for chunk in chunks:
        await to_thread.run_sync(spool.write, chunk)
    spool.flush()
