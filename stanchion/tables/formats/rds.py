"""R's rds files that hold a data frame. They are parsed as data: no R code is run."""

import warnings
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import rdata

from stanchion.errors import DataError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits
from stanchion.wording import listing


class _Frame(dict[str, Any]):
    pass


def read_rds(data: bytes, options: ReadOptions, limits: TableLimits) -> dict[str, pl.Series]:
    altrep = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    lengths: list[int] = []
    for name in (b"compact_intseq", b"compact_realseq"):
        altrep[name] = partial(_sequence, altrep[name], lengths, limits)
    constructors: dict[str | bytes, Any] = {
        "data.frame": _frame,
        "factor": _factor,
        "integer64": _integers,
        "Date": lambda days, _: _times(days, 86_400),
        "POSIXct": lambda seconds, _: _times(seconds, 1),
    }
    with warnings.catch_warnings(action="ignore"):  # of classes such as a tibble's, where the plain data will do
        parsed = rdata.parser.parse_data(data, altrep_constructor_dict=altrep, extension=".rds")
        frame = rdata.conversion.convert(parsed, constructors, default_encoding=options.encoding)
    if not isinstance(frame, _Frame):
        raise DataError("The rds file holds no data frame. Save one with saveRDS().", code="unreadable_file")
    return from_stored({str(name): _series(values) for name, values in frame.items()}, options)


def _sequence(expand: Any, lengths: list[int], limits: TableLimits, state: Any) -> Any:
    """R stores 1:n in a few bytes, however large n is."""
    lengths.append(int(state.value[0]))
    limits.check_shape(max(lengths), len(lengths))
    return expand(state)


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if not isinstance(values, np.ndarray | list):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.size == len(values):  # scale() gives a matrix of one column
        return pl.Series(values.ravel().tolist())
    return pl.Series([str(cell) for cell in values])


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> _Frame:
    """Of columns with one name, rdata keeps only the last."""
    if repeated := [name for name, times in Counter(attributes["names"].tolist()).items() if times > 1]:
        detail = f"The data frame has more than one column named {listing(repeated)}. Give each a name of its own."
        raise DataError(detail, code="ambiguous_file")
    return _Frame(columns)


def _integers(doubles: Any, _: Mapping[str, Any]) -> pl.Series:
    """The package bit64 keeps each in the bits of a double, and has the least for a gap."""
    integers = pl.Series(np.asarray(doubles, dtype=np.float64).view(np.int64))
    return integers.replace(np.iinfo(np.int64).min, None)


def _factor(codes: Any, attributes: Mapping[str, Any]) -> pl.Series:
    levels = [None, *(level or None for level in attributes["levels"].tolist())]
    labels = [levels[code or 0] for code in codes.tolist()]
    return pl.Series(labels, dtype=pl.Enum([level for level in levels if level]))


def _times(values: Any, seconds: int) -> pl.Series:
    microseconds = _series(values).cast(pl.Float64) * (seconds * 1e6)
    return microseconds.round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
