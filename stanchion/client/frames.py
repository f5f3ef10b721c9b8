"""From the user's tables to uploads, and from the service's rows to frames."""

import io
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Protocol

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
        return _from_pandas(rows)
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


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Polars's own conversion needs PyArrow, and forgets the order of categories."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for name, column in frame.items():
        if column.dtype == "category":
            labels = pl.Series(str(name), [str(label) for label in column.cat.categories], dtype=pl.String)
            codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
            columns.append(labels.cast(pl.Enum(labels)).gather(codes))
        elif column.dtype.kind in "biuf" and not column.hasnans:
            columns.append(pl.Series(str(name), column.to_numpy()))
        else:
            cells = column.astype(object).where(column.notna(), None).tolist()
            columns.append(pl.Series(str(name), cells, strict=False))
    return pl.DataFrame(columns)
