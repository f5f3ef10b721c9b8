"""From the user's tables to uploads, and from the service's rows to frames."""

import io
import math
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol

import numpy as np
import polars as pl


class PandasFrame(Protocol):
    @property
    def iloc(self) -> Any: ...


type Library = Literal["polars", "pandas"]
type Rows = pl.DataFrame | PandasFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
type Data = str | PathLike[str] | Rows
# A frame of the library that was asked for. A union would make every use of one a type error.
type Frame = Any


def library_of(data: object) -> Library:
    return "pandas" if hasattr(data, "iloc") else "polars"


def to_polars(rows: Any) -> pl.DataFrame:
    if library_of(rows) == "pandas":
        named = [name for name in rows.index.names if name is not None and name not in rows.columns]
        return pl.DataFrame([_column(str(name), column) for name, column in rows.reset_index(named).items()])
    if isinstance(rows, Mapping):
        rows = {name: _column(name, cells) if _is_loose(cells) else cells for name, cells in rows.items()}
    elif isinstance(rows, Sequence):
        rows = [{name: _plain(cell) for name, cell in row.items()} for row in rows]
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)


def to_parquet(rows: Rows) -> bytes:
    file = io.BytesIO()
    to_polars(rows).write_parquet(file)
    return file.getvalue()


def to_frame(rows: list[dict[str, Any]] | Mapping[str, list[Any]] | bytes, library: Library) -> Frame:
    """From records, columns or the bytes of a Parquet file."""
    if isinstance(rows, bytes):
        frame = pl.read_parquet(rows)
    else:
        frame = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    if library == "polars":
        return frame
    import pandas  # optional, and only wanted by those who have it

    return pandas.DataFrame({c.name: c.to_numpy() if c.dtype.is_numeric() else c.to_list() for c in frame})


def _is_loose(cells: Any) -> bool:
    """Whether Polars would have to guess the column's type, or to convert it from pandas."""
    is_objects = isinstance(cells, np.ndarray) and cells.dtype == object
    return is_objects or isinstance(cells, list | tuple) or library_of(cells) == "pandas"


def _column(name: str, cells: Any) -> pl.Series:
    """Polars's own conversion from pandas needs PyArrow, and forgets the order of categories."""
    if library_of(cells) == "pandas":
        if cells.dtype == "category":
            labels = pl.Series(name, [str(label) for label in cells.cat.categories], dtype=pl.String)
            return labels.cast(pl.Enum(labels)).gather(pl.Series(cells.cat.codes.to_numpy()).replace(-1, None))
        if str(cells.dtype).startswith("period"):
            cells = cells.dt.to_timestamp()
        if cells.dtype.kind in "biuf" and not cells.hasnans:
            return pl.Series(name, cells.to_numpy())
        cells = cells.astype(object).where(cells.notna(), None).tolist()
    return pl.Series(name, [_plain(cell) for cell in cells], strict=False)


def _plain(cell: Any) -> Any:
    """Polars cuts a column's cells to the type of a NumPy number that comes first, and among text it spells NaN out."""
    if isinstance(cell, np.generic) and cell.dtype.kind in "biuf":
        cell = cell.item()
    return None if isinstance(cell, float) and math.isnan(cell) else cell
