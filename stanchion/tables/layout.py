"""Find the table in a grid of cells as people lay them out: below a title, among empty rows and columns."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from stanchion.errors import DataError
from stanchion.schemas.tables import ReadOptions
from stanchion.tables.cells import from_written
from stanchion.tables.spellings import GAPS, NUMBER_GAPS
from stanchion.tables.table import Column
from stanchion.wording import listing, quote

SAMPLE_ROWS = 100
LITERAL = "\ue000"  # a reader ends a cell with this to say that it is text, whatever it spells

_NUMBER = re.compile(r"[-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?")
_TOTAL = re.compile(r"(?:grand )?totals?|sum|summe|gesamt|totale|totaal", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Among the first rows, the one above the data that names most of its columns."""
    filled = {n: own for n, row in enumerate(rows) if (own := {k: c.strip() for k, c in enumerate(row) if c.strip()})}
    if not filled:
        raise DataError("The file is empty.", code="unreadable_file")
    body = list(filled.values())[len(filled) // 2 :]
    used = Counter(k for row in body for k, cell in row.items() if cell.lower() not in NUMBER_GAPS)
    numbers = Counter(k for row in body for k, cell in row.items() if _NUMBER.fullmatch(cell))
    numeric = {k for k, times in numbers.items() if 2 * times > used[k]}
    named = set(sorted(used)[1:] or used)  # R and pandas leave the first column, of row names, without a name
    candidates = []
    for n, row in filled.items():
        cells = [row[k] for k in numeric & row.keys() if row[k].lower() not in NUMBER_GAPS]
        is_wide = 2 * len(named & row.keys()) > len(named)
        if is_wide and cells and all(map(_NUMBER.fullmatch, cells)):
            break
        candidates.append(n)
        if is_wide and not numeric and n + 1 in filled:
            break
    if not candidates:
        raise DataError(
            f"The first row holds data ({listing(next(iter(filled.values())).values(), most=4)}), not the names of "
            "the columns. Add a row of names or, if these are the names, give its number in the option `header_row`.",
            code="ambiguous_file",
            option="header_row",
        )
    names = {n: {k for k, cell in filled[n].items() if cell.lower() not in NUMBER_GAPS} for n in candidates}
    # A title with commas in it may be as wide as the header, but has an empty row below it or a # before it.
    return max(candidates, key=lambda n: (len(named & names[n]), n + 1 in filled, not rows[n][0].startswith("#"), -n))


def from_grid(
    header: Sequence[str], grid: pl.DataFrame, options: ReadOptions, usual: str | None
) -> dict[str, pl.Series]:
    """Typed columns, from the names and the columns of text below them."""
    cell = pl.all()
    grid = grid.select(cell.str.strip_chars().replace("", None))
    grid = grid.filter(pl.any_horizontal(cell.is_not_null()))
    names = [name.replace(LITERAL, "").strip() for name in header] + [""] * (grid.width - len(header))
    kept = [k for k, series in enumerate(grid) if names[k] or series.null_count() < grid.height]
    if len(kept) > 1 and not names[kept[0]]:
        if grid[:, kept[0]].str.contains("^[0-9]+$").all() and grid[:, kept[0]].is_unique().all():
            del kept[0]
        else:
            names[kept[0]] = "row_names"
    grid = grid[:, kept].select(cell.replace(list({*GAPS, *options.missing}), None).str.strip_suffix(LITERAL))
    columns = from_written(grid, told_apart([names[k] or f"column_{k + 1}" for k in kept]), options, usual)
    _refuse_totals(columns)
    return columns


def told_apart(names: Sequence[str]) -> list[str]:
    """Names that repeat are all numbered, so that a formula cannot get the wrong one: x#1, x#2."""
    times, result = Counter(names), []
    numbers: Counter[str] = Counter()
    for name in names:
        numbered = name
        while times[numbered] > (numbered == name):
            numbers[name] += 1
            numbered = f"{name}#{numbers[name]}"
        result.append(numbered)
    return result


def _refuse_totals(columns: dict[str, pl.Series]) -> None:
    texts = (own for own in columns.values() if own.dtype == pl.String and len(own) > 2)
    word = next((own[-1] for own in texts if _TOTAL.fullmatch(own[-1] or "") and own[-1] not in own[:-1]), None)
    for name, own in columns.items() if word else ():
        column = Column(name, own)
        if (
            column.type == "number"
            and (last := column.numbers[-1])
            and np.isclose(np.nansum(column.numbers[:-1]), last, rtol=1e-3)
        ):
            raise DataError(
                f"The last row, {quote(word)}, adds up the rows above it and would count as one of them. Delete it.",
                code="ambiguous_file",
                column=name,
            )
