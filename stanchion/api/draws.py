"""The route for a fit's draws."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from stanchion.api.access import OpenFit
from stanchion.api.replies import csv_reply, heavy, json_reply, wants_csv
from stanchion.schemas.results import Rows
from stanchion.services.draws import draws_table, export_netcdf
from stanchion.storage.files import storage_error

router = APIRouter(tags=["fits"])

_FILES = {"parquet": ("application/vnd.apache.parquet", "parquet"), "netcdf": ("application/x-netcdf", "nc")}
_CONTENT: dict[str, Any] = {"text/csv": {}, **{media_type: {} for media_type, _ in _FILES.values()}}


@router.get(
    "/v1/fits/{fit}/draws", response_model=Rows[dict[str, float | None]], responses={200: {"content": _CONTENT}}
)
async def get_draws(
    request: Request,
    fitted: OpenFit,
    parameter: Annotated[
        list[str], Query(default_factory=list, description="A name, or `r_id` for all its effects. All if left out.")
    ],
    format: Literal["json", "csv", "parquet", "netcdf"] | None = None,
) -> Response:
    """`chain` and `draw`, from 1, and a column for each parameter. The NetCDF file opens in ArviZ."""
    if format == "netcdf":
        return await heavy(_file_reply, fitted.id, format, partial(export_netcdf, fitted, parameter))
    frame = await heavy(draws_table, fitted, parameter)
    if format == "parquet":
        return await heavy(_file_reply, fitted.id, format, frame.write_parquet)
    if format == "csv" or (format is None and wants_csv(request)):
        return await heavy(csv_reply, frame)
    return await heavy(json_reply, frame, fit=fitted.id, notices=fitted.diagnostics.problems)


def _file_reply(fit: str, format: str, write: Callable[[Path], object]) -> Response:
    try:
        with NamedTemporaryFile() as temporary:
            path = Path(temporary.name)
            write(path)
            size, file = path.stat().st_size, path.open("rb")  # it outlives its name, so nothing is left behind
    except OSError as error:
        raise storage_error(error) from error
    media_type, suffix = _FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{fit}.{suffix}"', "Content-Length": str(size)}
    return StreamingResponse(_chunks(file), headers=headers, media_type=media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, 2**20), b"")
