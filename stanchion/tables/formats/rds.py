"""R's rds files that hold a data frame. They are parsed as data: no R code is run."""

import warnings
import zoneinfo
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import rdata

from stanchion.errors import DataError
from stanchion.schemas.model import Contrasts
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_stored
from stanchion.tables.limits import TableLimits
from stanchion.tables.table import ContrastColumn, DeclaredContrasts, Table
from stanchion.tables.value_labels import labelled
from stanchion.wording import listing, quote

_CONTRASTS: dict[str, Contrasts] = {
    "contr.treatment": "treatment",
    "contr.sum": "sum",
    "contr.helmert": "helmert",
    "contr.poly": "polynomial",
}


class _Frame(dict[str, Any]):
    pass


@dataclass(frozen=True)
class _Vector:
    """A column, with those of its attributes that apply once it has a type."""

    series: pl.Series
    labels: Mapping[Any, str] | None = None
    contrasts: DeclaredContrasts | None = None


def read_rds(data: bytes, options: ReadOptions, limits: TableLimits) -> Table:
    altrep = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    lengths: list[int] = []
    for name in (b"compact_intseq", b"compact_realseq"):
        altrep[name] = partial(_sequence, altrep[name], lengths, limits)
    altrep[b"deferred_string"] = partial(_as_character, altrep[b"deferred_string"])
    constructors: dict[str | bytes, Any] = {
        "data.frame": _frame,
        "factor": _factor,
        "haven_labelled": _haven_labelled,
        "integer64": _integers,
        "Date": lambda days, _: _times(days, 86_400),
        "POSIXct": lambda seconds, _: _times(seconds, 1),
        "POSIXlt": _clock_times,
    }
    with warnings.catch_warnings(action="ignore"):  # of classes such as a tibble's, where the plain data will do
        parsed = rdata.parser.parse_data(data, altrep_constructor_dict=altrep, extension=".rds")
        frame = rdata.conversion.convert(parsed, constructors, default_encoding=options.encoding)
    if not isinstance(frame, _Frame):
        raise DataError("The rds file holds no data frame. Save one with saveRDS().", code="unreadable_file")
    vectors = {str(name): own if isinstance(own, _Vector) else _Vector(_series(own)) for name, own in frame.items()}
    typed = from_stored({name: own.series for name, own in vectors.items()}, options)
    table = Table.of({name: labelled(typed[name], own.labels or {}) for name, own in vectors.items()})
    return replace(table, contrasts={name: own.contrasts for name, own in vectors.items() if own.contrasts})


def _as_character(expand: Any, state: Any) -> Any:
    """R stores as.character() of numbers as the numbers. It would write 15 digits of each, and keep a gap a gap."""
    stored = state.value[0]
    numbers = np.ma.filled(np.ma.asarray(stored.value, dtype=float), np.nan)
    rounded = replace(stored, value=[float(f"{number:.15g}") for number in numbers])
    if stored.info.type == rdata.parser.RObjectType.INT:  # whole numbers never have an exponent
        state = replace(state, value=(stored, replace(state.value[1], value=np.inf)))
    info, cells = expand(replace(state, value=(rounded, state.value[1])))
    return info, [
        replace(cell, value=None) if gap else cell for cell, gap in zip(cells, np.isnan(numbers), strict=True)
    ]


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


def _factor(codes: Any, attributes: Mapping[str, Any]) -> _Vector:
    levels = [None, *(level or None for level in attributes["levels"].tolist())]
    labels = [levels[code or 0] for code in _series(codes).cast(pl.Float64).fill_nan(None).cast(pl.Int64)]
    series = pl.Series(labels, dtype=pl.Enum([level for level in levels if level]))
    return _Vector(series, contrasts=_contrasts(attributes.get("contrasts"), levels[1:]))


def _contrasts(declared: Any, levels: list[str | None]) -> DeclaredContrasts | None:
    """From a matrix with a row for each level, or the name of the function that gives one."""
    if declared is None:
        return None
    matrix = np.asarray(declared)
    if matrix.dtype.kind != "U":
        is_named = "dim_1" in getattr(declared, "coords", ())
        names = declared["dim_1"].values if is_named else range(1, matrix.shape[1] + 1)
        rows = matrix[[level is not None for level in levels]].astype(float)
        return tuple(ContrastColumn(str(name), tuple(own)) for name, own in zip(names, rows.T.tolist(), strict=True))
    if (kind := _CONTRASTS.get(matrix[0])) is None:
        raise DataError(
            f"The contrasts of a factor are named as {quote(matrix[0])}, which only R can work out. Set them as a "
            f"matrix, as in `contrasts(x) <- {matrix[0]}(nlevels(x))`.",
            code="unreadable_file",
        )
    return kind


def _haven_labelled(values: Any, attributes: Mapping[str, Any]) -> _Vector:
    series = _series(values)
    if (codes := attributes.get("na_values")) is not None:
        series = series.set(series.is_in(_series(codes).cast(series.dtype).to_list()).fill_null(False), None)
    if (ends := attributes.get("na_range")) is not None:
        series = series.set(series.is_between(*_series(ends)).fill_null(False), None)
    labels: Any = attributes.get("labels")
    if not hasattr(labels, "coords"):  # rdata keeps the names of numbers, but not those of text
        return _Vector(series)
    return _Vector(series, dict(zip(labels.values.tolist(), labels["dim_0"].values.tolist(), strict=True)))


def _clock_times(fields: Mapping[str, Any], attributes: Mapping[str, Any]) -> pl.Series:
    """A POSIXlt is a list of what the clock and the calendar showed. Its fields may run over, as in a 32nd day."""
    year, month, day, hour, minute, second = (
        _series(fields[name]).cast(pl.Float64).fill_nan(None) for name in ("year", "mon", "mday", "hour", "min", "sec")
    )
    first = pl.select(pl.date(pl.lit(year + 1900 + month // 12), pl.lit(month % 12 + 1), 1)).to_series().to_physical()
    times = _times(((first + day - 1) * 24 + hour) * 3600 + minute * 60 + second, 1)
    zone = str(attributes.get("tzone", [""])[0])
    if zone not in zoneinfo.available_timezones() or (times == times.dt.truncate("1d")).all():
        return times
    summer = _series(fields["isdst"]).cast(pl.Float64) != 0
    which = summer.replace_strict([True, False], ["earliest", "latest"], default="earliest")
    return times.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")


def _times(values: Any, seconds: int) -> pl.Series:
    microseconds = _series(values).cast(pl.Float64) * (seconds * 1e6)
    return microseconds.round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
