"""Columns of text that hold numbers, with a point or a comma for decimals and perhaps marks between thousands."""

import re
from collections.abc import Mapping

import polars as pl

from stanchion.errors import DataError
from stanchion.tables.spellings import LEADING_ZERO
from stanchion.wording import quote

_SPACES = "' \u00a0\u2019\u202f"
_INFINITY = r"^[-+]?(?i:inf|infinity)$"
_OTHER_MARK = {".": ",", ",": "."}
_MARKED = re.compile(rf"[-+\u2212]?(?:[0-9.,][0-9.,eE+\-\u2212{_SPACES}]*|(?i:inf|infinity))")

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
    if not _MARKED.fullmatch(cells.drop_nulls()[0]):
        return {}
    cells, found = cells.str.replace_all("\u2212", "-"), {}
    for mark, other in _OTHER_MARK.items():
        grouped = rf"[1-9][0-9]{{0,2}}(?:[{other}{_SPACES}][0-9]{{3}})+"
        number = rf"^[-+]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$|{_INFINITY}"
        if cells.str.contains(number).all():
            found[mark] = cells.str.replace_all(f"[{other}{_SPACES}]", "").str.replace(",", ".", literal=True)
    return found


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
