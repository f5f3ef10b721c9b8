"""Columns of text that hold dates."""

import re

import polars as pl

from stanchion.tables.spellings import LIKE_A_DATE

_YEAR_FIRST = re.compile(r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}")
_DAY_AND_NAME = re.compile(r"[0-9]{1,2}([- ]?)[A-Za-z]{3,9}\1([0-9]{4}|[0-9]{2})\b")
_NAME_AND_DAY = re.compile(r"[A-Za-z]{3,9} [0-9]{1,2}(,?) [0-9]{4}")
_TIMES = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")


def read_dates(cells: pl.Series, order: str | None) -> pl.Series | None:
    """None unless all cells are dates, in one way only: 01/02/2024 stays text until an order is given, and
    so does 1/13/65, whose century is anyone's guess."""
    found = [dates for form in _forms(cells.drop_nulls()[0], order) if (dates := _parsed(cells, form)) is not None]
    return plain_dates(found[0]) if found and found[0].equals(found[-1]) else None


def plain_dates(dates: pl.Series) -> pl.Series:
    """In UTC if they have a zone, and without the time if it is always midnight."""
    if isinstance(dates.dtype, pl.Datetime) and dates.dtype.time_zone:
        dates = dates.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    dates = dates.cast(pl.Datetime("us"))
    return dates.cast(pl.Date) if (dates == dates.dt.truncate("1d")).all() else dates


def _forms(cell: str, order: str | None) -> list[str]:
    if found := _YEAR_FIRST.match(cell):
        return [found[1].join(["%Y", "%m", "%d"])]
    if found := _DAY_AND_NAME.match(cell):
        return [found[1].join(["%d", "%B", "%Y" if len(found[2]) == 4 else "%y"])]
    if found := _NAME_AND_DAY.match(cell):
        return [f"%B %d{found[1]} %Y"]
    if not LIKE_A_DATE.fullmatch(cell):
        return []
    mark, year = cell.lstrip("0123456789")[0], "%Y" if re.match(r"(?:[0-9]+.){2}[0-9]{4}", cell) else "%y"
    orders = [order] if order else ["dmy"] if mark == "." else ["dmy", "mdy"]
    return [mark.join([f"%{own[0]}", f"%{own[1]}", year]) for own in orders]


def _parsed(cells: pl.Series, form: str) -> pl.Series | None:
    cells = cells.str.replace(r"([0-9])T([0-9])", "${1} ${2}")
    dates = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    for time in _TIMES[-1:] if not cells.str.contains(":", literal=True).any() else (*_TIMES, f"{_TIMES[0]}%#z"):
        parsed = cells.str.to_datetime(form + time, strict=False, time_unit="us").dt.replace_time_zone(None)
        if (dates := dates.fill_null(parsed)).null_count() == cells.null_count():
            # Excel reads the years 30 to 69 as 1930 to 1969, and R and Python read them as 2030 to 2069 or 2068.
            return None if "%y" in form and (dates.dt.year() % 100).is_between(30, 69).any() else dates
    return None
