"""SPSS's sav and Stata's dta, in which numbers may carry labels."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl
import pyreadstat

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits


def read_sav(data: bytes, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    return _read(pyreadstat.read_sav, data, options, limits)


def read_dta(data: bytes, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    return _read(pyreadstat.read_dta, data, options, limits)


def _read(read: Callable[..., Any], data: bytes, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    """Values that the file declares missing are gaps."""
    _, metadata = read(io.BytesIO(data), metadataonly=True, output_format="dict", encoding=options.encoding)
    limits.check_shape(metadata.number_rows or 0, metadata.number_columns)
    limits.check_unpacked((metadata.number_rows or 0) * sum(metadata.variable_storage_width.values()))
    most = min(limits.rows, limits.cells // max(metadata.number_columns, 1)) + 1  # some files do not say how many
    frame, metadata = read(io.BytesIO(data), output_format="polars", encoding=options.encoding, row_limit=most)
    # ReadStat widens Stata's floats, which would turn 0.1 into 0.10000000149.
    narrow = {name for name, type_ in metadata.readstat_variable_types.items() if type_ == "float"}
    frame = frame.cast({name: pl.Float32 for name in narrow if frame[name].dtype == pl.Float64})
    columns = from_stored(frame.to_dict(), options)
    return {name: _labelled(series, metadata.variable_value_labels.get(name, {})) for name, series in columns.items()}


def _labelled(series: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """A factor in the order of its codes, if every value has a label. A scale with labelled ends stays numbers."""
    values = series.drop_nulls().unique().sort().to_list() if labels else []
    if not values or not labels.keys() >= set(values):
        return series
    # Labels beyond the values are mostly of codes for a gap, such as 99; one between them is a level without rows.
    codes = sorted(code for code in labels if isinstance(code, str) == isinstance(values[0], str))
    levels = dict.fromkeys(labels[code] for code in codes if values[0] <= code <= values[-1])
    return series.replace_strict(values, [labels[value] for value in values], return_dtype=pl.Enum(list(levels)))
