"""Tables as JSON or CSV, and the bounded pools in which heavy work is done."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl
from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json

from stanchion.api.spreadsheets import for_spreadsheet, is_ascii
from stanchion.schemas.results import Page

CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}

_BLOCK_CELLS = 500_000
_reading, _intake = RunVar[CapacityLimiter]("reading"), RunVar[CapacityLimiter]("intake")


def open_pools(size: int) -> None:
    _reading.set(CapacityLimiter(size))
    _intake.set(CapacityLimiter(size))


async def heavy[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run in one of a few threads, so that memory is bounded and light requests never wait their turn."""
    return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=_reading.get())


async def intake[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """As `heavy`, in a pool for reading uploads and building models, which heavy reads cannot fill."""
    return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=_intake.get())


def table_reply(request: Request, rows: pl.DataFrame | Sequence[BaseModel], **fields: object) -> Response:
    """`{"rows": [...], **fields}`, with the id of the fit that the route opened; or the rows as CSV if asked for."""
    if wants_csv(request):
        return csv_reply(rows)
    if fit := getattr(request.state, "fit", None):
        fields = {"fit": fit, **fields}
    return json_reply(rows, **fields)


def page_reply(request: Request, page: Page[Any]) -> Response:
    reply = table_reply(request, page.rows, next=page.next)
    if page.next:
        reply.headers["Link"] = f'<?{request.url.include_query_params(cursor=page.next).query}>; rel="next"'
    return reply


def json_reply(rows: pl.DataFrame | Sequence[BaseModel], **fields: object) -> Response:
    if not isinstance(rows, pl.DataFrame):
        return _reply(iter([_json({**fields, "rows": rows})]), "application/json", whole=True)

    def parts() -> Iterator[bytes]:
        yield _json({**fields, "rows": []})[:-2]
        for n, block in enumerate(_blocks(rows)):
            yield b"," * bool(n) + block.write_json()[1:-1].encode()  # Polars writes null for NaN and infinities
        yield b"]}"

    return _reply(parts(), "application/json", whole=_is_small(rows))


def csv_reply(rows: pl.DataFrame | Sequence[BaseModel]) -> Response:
    if isinstance(rows, pl.DataFrame):
        frame = rows
    else:
        records = [{name: _flat(cell) for name, cell in row.model_dump(mode="json").items()} for row in rows]
        frame = pl.DataFrame(records, infer_schema_length=None)

    def parts() -> Iterator[bytes]:
        # Without the mark Excel misreads all but ASCII; with it some programs misread the first name.
        yield b"" if is_ascii(frame) else codecs.BOM_UTF8
        yield from map(str.encode, for_spreadsheet(frame, _blocks))

    return _reply(parts(), "text/csv", whole=_is_small(frame))


def wants_csv(request: Request) -> bool:
    weights = {}
    for item in request.headers.get("accept", "").lower().replace(" ", "").split(","):
        weight = item.partition(";q=")[2].partition(";")[0]
        weights[item.partition(";")[0]] = float(weight) if weight.replace(".", "", 1).isdecimal() else 1.0
    return weights.get("text/csv", 0) > weights.get("application/json", 0)


def _reply(parts: Iterator[bytes], media_type: str, *, whole: bool) -> Response:
    headers = {"Vary": "Accept"}
    return (
        Response(b"".join(parts), 200, headers, media_type)
        if whole
        else StreamingResponse(parts, 200, headers, media_type)
    )


def _is_small(frame: pl.DataFrame) -> bool:
    return frame.estimated_size() < 2**18


def _blocks(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    row_bytes = frame.estimated_size() / max(1, frame.height)
    return frame.iter_slices(max(32, int(8 * _BLOCK_CELLS / max(1, row_bytes))))


def _json(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _flat(cell: object) -> object:
    return _json(cell).decode() if isinstance(cell, list | dict) else cell
