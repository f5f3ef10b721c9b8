"""The files of SPSS, Stata and SAS, in which numbers may carry labels."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
import pyreadstat

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import Table
from stanchion.tables.value_labels import labelled

_DURATION = re.compile(r"[DM]?TIME[0-9.]*")  # a display format of SPSS or SAS


def _read(
    reader: Callable[..., Any], data: bytes, options: ReadOptions, limits: TableLimits, ticks_a_second: int = 1
) -> Table:
    """Values that the file declares missing are gaps."""

    def read(**settings: object) -> Any:
        return reader(io.BytesIO(data), encoding=options.encoding, **settings)

    _, metadata = read(metadataonly=True, output_format="dict")
    limits.check_shape(metadata.number_rows or 0, metadata.number_columns)
    limits.check_unpacked((metadata.number_rows or 0) * sum(metadata.variable_storage_width.values()))
    most = min(limits.rows, limits.cells // max(metadata.number_columns, 1)) + 1  # some files do not say how many
    frame, metadata = read(output_format="polars", row_limit=most)
    # ReadStat makes a time of day of a duration, which loses its days and its sign.
    formats = metadata.original_variable_types
    if times := [name for name in frame.columns if frame[name].dtype == pl.Time or _is_duration(formats[name])]:
        ticks, _ = read(output_format="polars", row_limit=most, usecols=times, disable_datetime_conversion=True)
        frame = frame.with_columns(own.round(9) for own in ticks / ticks_a_second)
    # ReadStat widens Stata's floats, which would turn 0.1 into 0.10000000149.
    narrow = {name for name, type_ in metadata.readstat_variable_types.items() if type_ == "float"}
    frame = frame.cast({name: pl.Float32 for name in narrow if frame[name].dtype == pl.Float64})
    columns, labels = from_stored(frame.to_dict(), options), metadata.variable_value_labels
    return Table.of({name: labelled(series, labels.get(name, {})) for name, series in columns.items()})


def _is_duration(display: str | None) -> bool:
    return bool(_DURATION.fullmatch(display or ""))


read_sav = partial(_read, pyreadstat.read_sav)
read_dta = partial(_read, pyreadstat.read_dta, ticks_a_second=1000)
read_sas7bdat = partial(_read, pyreadstat.read_sas7bdat)
read_xpt = partial(_read, pyreadstat.read_xport)
