"""A grid of text -> typed columns of its cases, and a list of the rows that were left out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from stanchion.arrays import Indices, Mask
from stanchion.schemas.tables import ReadOptions, Skipped, SkippedRow, SkipReason
from stanchion.tables.cells import from_written
from stanchion.tables.layout.cases import Cases, beginning
from stanchion.tables.layout.footers import Footers
from stanchion.tables.layout.subheaders import count_subheaders
from stanchion.tables.layout.summaries import count_leading
from stanchion.tables.layout.words import is_type, is_unit
from stanchion.tables.spellings import GAPS
from stanchion.tables.table import Table

LITERAL = "\ue000"  # a reader ends a cell with this to say that it is text, whatever it spells
_MOST_LISTED = 100

type Line = tuple[int, Sequence[str | None]]  # a row's place in the file, and its cells


@dataclass(frozen=True)
class Grid:
    titles: Sequence[Line]  # the rows above the header
    header: Sequence[str]
    below: pl.DataFrame
    lines: pl.Series  # where each of the rows below starts in the file


def from_grid(grid: Grid, options: ReadOptions, usual: str | None) -> Table:
    """`usual` is the decimal mark to expect, if any."""
    cell = pl.all()
    cells = grid.below.select(cell.str.strip_chars().replace("", None))
    filled = cells.select(pl.any_horizontal(cell.is_not_null())).to_series()
    cells, lines = cells.filter(filled), grid.lines.filter(filled)
    cells = cells.select(cell.replace(list({*GAPS, *options.missing}), None).str.strip_suffix(LITERAL))
    names = [name.replace(LITERAL, "").strip() for name in grid.header] + [""] * (cells.width - len(grid.header))

    titles = [(line, row) for line, row in grid.titles if beginning(row)]
    skipped = [_listed("title", len(titles), titles)]
    after_gaps = (~filled).shift(1, fill_value=False).filter(filled).to_numpy()
    found = _find_other_rows(names, cells, lines, after_gaps, options) if cells.height else {}
    for reason, rows in found.items():
        skipped.append(_listed(reason, len(rows), ((lines[n], cells.row(n)) for n in rows.tolist())))
    names = _completed(names, [cells.row(n) for n in found.get("subheader", np.array([]))[:_MOST_LISTED].tolist()])
    if any(map(len, found.values())):
        cells = cells.filter(np.isin(np.arange(cells.height), np.concatenate(list(found.values())), invert=True))

    kept = [k for k, series in enumerate(cells) if names[k] or series.null_count() < cells.height]
    if not kept:
        return Table.of({})
    if len(kept) > 1 and not names[kept[0]]:
        if cells[:, kept[0]].str.contains("^[0-9]+$").all() and cells[:, kept[0]].is_unique().all():
            del kept[0]
        else:
            names[kept[0]] = "row_names"
    columns = from_written(cells[:, kept], told_apart([names[k] or f"column_{k + 1}" for k in kept]), options, usual)
    return replace(Table.of(columns), skipped=tuple(own for own in skipped if own.count))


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


def _find_other_rows(
    names: list[str], cells: pl.DataFrame, lines: pl.Series, after_gaps: Mask, options: ReadOptions
) -> dict[SkipReason, Indices]:
    """The positions of the rows that are not cases. Files that were joined end to end repeat their header."""
    repeats = _copies(cells, [name or None for name in names]) if sum(map(bool, names)) > 1 else np.arange(0)
    top = options.subheader_rows
    if top is None:
        top = count_subheaders(Cases(names, cells, lines), 1 + len(repeats))
    top = min(top, cells.height)
    end = max(top, cells.height - (options.footer_rows or 0))
    if len(repeats):
        repeats = np.concatenate([repeats, *(_copies(cells, cells.row(n)) for n in range(min(top, _MOST_LISTED)))])
        repeats = np.unique(repeats[(repeats >= top) & (repeats < end)])
    found: dict[SkipReason, Indices] = {"subheader": np.arange(top), "repeated_header": repeats}
    rest = np.delete(np.arange(top, end), repeats - top)
    if options.footer_rows != 0 and len(rest) > 1:
        own = cells[rest] if len(repeats) else cells[top:end]
        after_gap = int(np.argmax(after_gaps[rest[1:]])) + 1 if after_gaps[rest[1:]].any() else None
        cases = Cases(names, own, lines[rest])
        footers = Footers(cases, after_gap, options.footer_rows is None).find()
        if options.subheader_rows != 0:
            others = np.delete(np.arange(len(rest)), list(footers))
            leading = count_leading(cases, others, top if options.subheader_rows is None else None)
            footers.update(dict.fromkeys(range(leading), "summary"))
        for reason in ("summary", "note"):
            found[reason] = rest[[n for n, why in footers.items() if why == reason]]
    return found | {"footer": np.arange(end, cells.height)}


def _copies(cells: pl.DataFrame, row: Sequence[str | None]) -> Indices:
    """The positions of the rows that have these cells."""
    rows = None
    for series, cell in sorted(zip(cells, row, strict=True), key=lambda pair: pair[1] is None):
        same = (series if rows is None else series[rows]).eq_missing(cell).arg_true().to_numpy().astype(int)
        rows = same if rows is None else rows[same]
        if not len(rows):
            break
    return np.arange(0) if rows is None else rows


def _completed(names: list[str], subheaders: Sequence[Sequence[str | None]]) -> list[str]:
    """A column without a name takes one from under the header, where a survey has the items of a question."""
    for row in subheaders:
        usable = (cell if cell and not (is_unit(cell) or is_type(cell) or cell[0] == "{") else "" for cell in row)
        names = [name or (cell if k else "") for k, (name, cell) in enumerate(zip(names, usable, strict=True))]
    return names


def _listed(reason: SkipReason, count: int, rows: Iterable[Line]) -> Skipped:
    listed = [SkippedRow(line=line, text=beginning(cells)) for line, cells in islice(rows, _MOST_LISTED)]
    return Skipped(reason=reason, count=count, rows=listed)
