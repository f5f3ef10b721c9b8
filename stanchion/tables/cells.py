"""Give each column a type: from how its cells are written, or from the type that its file stored."""

import json
from collections.abc import Mapping

import polars as pl

from stanchion.schemas.tables import ReadOptions
from stanchion.tables.dates import plain_dates, read_dates
from stanchion.tables.numbers import UNUSUAL, plain_numbers, readings, settle
from stanchion.tables.spellings import NUMBER_GAPS, TRUTH


def from_written(grid: pl.DataFrame, names: list[str], options: ReadOptions, usual: str | None) -> dict[str, pl.Series]:
    """From columns of text, in which a gap is null. `usual` is the decimal mark to expect, if any."""
    cells = dict(zip(names, (series.alias("") for series in grid), strict=True))
    # Most columns are plain numbers, and all of those are found in one pass.
    numbers = grid.select(pl.all().cast(pl.Float64, strict=False).fill_nan(None))
    typed: dict[str, pl.Series | None] = {}
    for name, own, unusual in zip(names, numbers, _contain(grid, UNUSUAL), strict=True):
        if own.null_count() == cells[name].null_count():
            typed[name] = plain_numbers(cells[name]) if unusual else own
    rest = {name: _without_gap_words(own) for name, own in cells.items() if name not in typed}
    rest = {name: own for name, own in rest.items() if own.null_count() < len(own)}
    marked = {name: readings(own) for name, own in rest.items()}
    if options.decimal == "," or usual != "." or any(marked.values()):  # a point may then mean something else
        for name, has_point in zip(names, _contain(grid, r"\."), strict=True):
            if has_point and name in typed:
                rest[name], marked[name] = cells[name], readings(cells[name])
    plain = settle(marked, rest, options.decimal, usual)
    for name, own in rest.items():
        typed[name] = plain_numbers(plain[name]) if name in plain else _other_type(own, options)
    return {
        name: own if (found := typed.get(name)) is None else _without_codes(found, options)
        for name, own in cells.items()
    }


def _contain(grid: pl.DataFrame, pattern: str) -> tuple[bool, ...]:
    return grid.select(pl.all().str.contains(pattern).any()).row(0)


def _without_gap_words(cells: pl.Series) -> pl.Series:
    return pl.select(pl.when(~pl.lit(cells).str.to_lowercase().is_in(NUMBER_GAPS)).then(cells)).to_series()


def _without_codes(series: pl.Series, options: ReadOptions) -> pl.Series:
    """A code for a gap, such as -99, counts however its number is spelt."""
    if not options.missing or series.dtype != pl.Float64:
        return series
    codes = pl.Series(options.missing).cast(pl.Float64, strict=False).to_list()
    return series.set(series.is_in(codes).fill_null(False), None)


def _other_type(cells: pl.Series, options: ReadOptions) -> pl.Series | None:
    if cells.drop_nulls()[0].lower() not in TRUTH:
        return read_dates(cells, options.date_order)
    lower = cells.str.to_lowercase()
    words = set(lower.drop_nulls().unique())
    # R writes T and F, but F alone is as likely to be a sex, and t and f a pair of conditions.
    if words <= TRUTH.keys() and (not words & {"t", "f"} or set(cells.drop_nulls().unique()) == {"T", "F"}):
        return lower.replace_strict(TRUTH, default=None, return_dtype=pl.Boolean)
    return None


def from_stored(columns: Mapping[str, pl.Series], options: ReadOptions) -> dict[str, pl.Series]:
    """Text stays text even if it spells numbers, as the file could have said otherwise. Only dates are sought."""
    return {name: _from_stored(series.alias(""), options) for name, series in columns.items()}


def _from_stored(series: pl.Series, options: ReadOptions) -> pl.Series:
    dtype = series.dtype
    if dtype in (pl.Boolean, pl.Enum):
        return series
    if dtype in (pl.Date, pl.Datetime):
        return plain_dates(series)
    if dtype == pl.Duration:
        return (series.dt.total_microseconds() / 1e6).round(6)
    if dtype == pl.Time:
        return (series.to_physical() / 1e9).round(9)
    is_whole = dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0)
    if is_whole and (series.cast(pl.Float64).abs() >= 1e15).any():
        return pl.Series(plain_numbers(series.cast(pl.String)))
    if dtype.is_numeric() or dtype == pl.Null:
        # By way of its digits, a 32-bit 0.1 stays 0.1.
        numbers = (series.cast(pl.String) if dtype == pl.Float32 else series).cast(pl.Float64).fill_nan(None)
        return _without_codes(numbers, options)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
        series = pl.Series([None if cell is None else json.dumps(cell, default=str) for cell in series.to_list()])
    text = series.cast(pl.String).str.normalize("NFC")
    text = text.set((text.str.strip_chars().is_in(["", *options.missing])).fill_null(False), None)
    dates = read_dates(text, options.date_order) if dtype == pl.String and text.null_count() < len(text) else None
    return text if dates is None else dates
