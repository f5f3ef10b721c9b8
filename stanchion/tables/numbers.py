"""Columns of text that hold numbers, with a point or a comma for decimals and perhaps marks between thousands."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.tables.spellings import LEADING_ZERO, UNIT
from stanchion.wording import quote

_SPACES = "' \u00a0\u2019\u202f"
_INFINITY = r"^[-+]?(?i:inf|infinity)$"
_OTHER_MARK = {".": ",", ",": "."}
_MARKED = re.compile(rf"[-+]?(?:[0-9.,][0-9.,eE+\-{_SPACES}]*|(?i:inf|infinity))")
# Signs and digits as typesetters and East Asian keyboards have them.
_TYPESET = {"\u2212": "-", "\u2013": "-"} | {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789+-.,"}

# Only these can differ as labels yet agree as numbers. Whole numbers of 16 digits are past a float's precision.
_PADDED_OR_LONG = rf"^{LEADING_ZERO}|^-?[0-9]{{16,}}$"
UNUSUAL = rf"{_PADDED_OR_LONG}|\.[0-9]*0$|[eE+]|\.$|^-?\."


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """From cells with a point for decimals. Their spelling is kept where it tells more labels apart."""
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count():
        return None
    if cells.str.contains(_PADDED_OR_LONG).any() or numbers.n_unique() < cells.n_unique():
        spelt = pl.struct(number=numbers, label=cells)
        return pl.select(pl.when(numbers.is_not_nan()).then(spelt)).to_series()
    return numbers.fill_nan(None)


def readings(cells: pl.Series) -> dict[str, pl.Series]:
    """The cells in plain spelling, for each decimal mark under which all of them are numbers."""
    if not _MARKED.fullmatch(cells.drop_nulls()[0].translate(str.maketrans(_TYPESET))):
        return {}
    cells = cells.str.replace_many(_TYPESET)
    return {mark: _plain(cells, mark) for mark in _OTHER_MARK if cells.str.contains(_number(mark)).all()}


def numbers_with(cells: pl.Series, mark: str) -> Array:
    """What each cell spells with this decimal mark, or else NaN.

    A number may have a currency, a percent sign or a unit, which are dropped. It is negative in brackets or with a
    minus after it, as accountants write it.
    """
    cells = cells.str.replace_all("[\u2010-\u2015\u2212]", "-").str.replace_all("\u00b7", mark)
    cells = cells.str.normalize("NFKC").str.replace_all(r"\s*[\p{Sc}%\u2030]\s*|^['=]", "").str.strip_chars()
    cells = cells.str.replace(r"^\(\s*(.*?)\s*\)$|^(.*?)\s*-$", "-${1}${2}").str.replace(r"^([-+])\s+", "${1}")
    cells = cells.str.replace(rf"([0-9])\s*(?:{UNIT})$", "${1}")
    numbers = _plain(cells, mark).cast(pl.Float64, strict=False)
    return np.where(cells.str.contains(_number(mark)).fill_null(False), numbers, np.nan)


def respelt(labels: Sequence[str]) -> Array:
    """The number that each label spells in any way, or else NaN. One such as `1,234` follows the other labels."""
    cells = pl.Series(labels, dtype=pl.String)
    point, comma = numbers_with(cells, "."), numbers_with(cells, ",")
    has_point, has_comma = (np.isnan(comma) & ~np.isnan(point)).any(), (np.isnan(point) & ~np.isnan(comma)).any()
    if has_point == has_comma:
        differ = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
        point[differ] = comma[differ] = np.nan
    usual, other = (comma, point) if has_comma else (point, comma)
    numbers = np.where(np.isnan(usual), other, usual)
    units = cells.filter(~np.isnan(numbers)).str.extract(rf"[0-9]\s*({UNIT})$").drop_nulls()
    # Grams and kilograms are not one scale.
    return numbers if units.n_unique() < 2 else np.full(len(cells), np.nan)


def _number(mark: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}][0-9]{{3}})+"
    return rf"^[-+]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$|{_INFINITY}"


def _plain(cells: pl.Series, mark: str) -> pl.Series:
    return cells.str.replace_all(f"[{_OTHER_MARK[mark]}{_SPACES}]", "").str.replace(",", ".", literal=True)


def settle(
    columns: Mapping[str, Mapping[str, pl.Series]],
    cells: Mapping[str, pl.Series],
    decimal: str | None,
    usual: str | None,
) -> dict[str, pl.Series]:
    """Choose each column's reading. One that could be read both ways follows the columns that could not.

    `usual` is the decimal mark that goes with the file's delimiter, if any does. Where some column bears it out, cells
    such as `1,2` with the other mark are labels.
    """
    shown = {mark for own in columns.values() if len(own) == 1 for mark in own}
    marks = {decimal} if decimal else {usual} & shown or shown
    chosen = {}
    for name, own in columns.items():
        if len(own) == 2 and not decimal and (differ := own["."] != own[","]).any():
            cell = cells[name].filter(differ)[0]
            point_is_usual = usual == "." and "," not in cell
            if "," in marks if point_is_usual else len(marks) != 1:
                raise DataError(
                    f"{quote(name)} has {quote(cell)}, which could be {own['.'].filter(differ)[0]} or "
                    f"{own[','].filter(differ)[0]}. Give the decimal mark in the option `decimal`: `.` or `,`.",
                    code="ambiguous_file",
                    column=name,
                    option="decimal",
                )
        if fitting := [mark for mark in own if mark in marks or not marks]:
            chosen[name] = own[fitting[0]]
    return chosen
