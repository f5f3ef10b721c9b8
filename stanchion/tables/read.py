"""A user's file or records -> a Table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table


def read_table(path: Path, options: ReadOptions | None = None, limits: TableLimits | None = None) -> Table:
    """The format is told from the content, never from the file's name."""
    data = path.read_bytes()
    header = data.partition(b"\n")[0]
    separator = max(",;\t", key=lambda mark: header.count(mark.encode()))
    return _table(pl.read_csv(data, separator=separator, null_values="NA", infer_schema_length=None), limits)


def from_records(records: Sequence[Mapping[str, object]], limits: TableLimits | None = None) -> Table:
    return _table(pl.from_dicts(records, infer_schema_length=None), limits)


def from_columns(columns: Mapping[str, object]) -> Table:
    """From a list or array for each column."""
    return _table(pl.DataFrame(columns, strict=False), None)


def _table(frame: pl.DataFrame, limits: TableLimits | None) -> Table:
    (limits or TableLimits()).check_shape(*frame.shape)
    return Table(pl.DataFrame([s.cast(pl.Float64).fill_nan(None) if s.dtype.is_numeric() else s for s in frame]))
