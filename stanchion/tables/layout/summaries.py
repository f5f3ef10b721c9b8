"""Summaries that a label at the foot does not give away: those above the cases, and those with no label at all."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from stanchion.arrays import Indices
from stanchion.tables.layout.cases import Cases, Row, agreement, displaces_id, has_kin
from stanchion.tables.layout.statistics import ANY, MEAN, SPREAD, Statistic, read_label
from stanchion.tables.layout.words import is_value

_MOST = 8  # rows in a run of summaries


def count_leading(cases: Cases, rows: Indices, subheaders: int | None) -> int:
    """How many of the first rows sum up those below them, as in official tables. `rows` are those that may be cases.

    A doubtful row is refused, unless `subheaders`, the number of rows between it and the header, is None.
    """
    labelled = list(takewhile(lambda n: _has_own_label(cases.row(n)), range(min(_MOST, len(rows) - 2))))
    # The first cases may themselves be called Max or SD, so each number of summaries is tried.
    for count in range(len(labelled), 0, -1):
        if all(_leads(cases, n, rows[count:]) for n in range(count)):
            return count
    if labelled and subheaders is not None and _may_lead(cases, rows[len(labelled) :]):
        raise cases.doubt(0, "sum up the rows below it", "subheader_rows", subheaders + len(labelled))
    return 0


def find_unlabelled(cases: Cases, after_gap: int | None) -> range:
    """The rows of bare numbers at the foot that hold the means or spreads of those above, with any other statistics.

    They are summaries if an empty row sets them apart. If they stand out only in some other way, they are refused.
    """
    for start in range(max(3, len(cases) - _MOST), len(cases)):
        above, row = np.arange(start), cases.row(start)
        # Each column that is looked at costs passes over the table, so one uncommon number is tried first.
        uncommon = [(column, cell) for column, cell in row if not column.is_common(cell)][:1]
        if start != after_gap and not (_is_bare(row) and any(agreement(uncommon, start, above, ANY))):
            continue
        run = range(start, start + len(list(_figures(cases, start, above))))
        means, spreads = ([n for n in run if _agrees(cases, n, above, own)] for own in (MEAN, SPREAD))
        # Among a few values, such as 0 and 1, many a case equals the rounded mean. Only a new number is evidence.
        telling = [(column, cell) for n in {*means, *spreads} for column, cell in cases.row(n)]
        digits = sum(_digits(cell) for column, cell in telling if column.times(cell) == 1)
        if start == after_gap and digits > 3 and not (run.stop < len(cases) and _is_bare(cases.row(run.stop))):
            return run
        is_pair = bool(means and spreads) and means != spreads
        stands_out = is_pair or cases.cells[start, 0] is None or any(column.is_finer(cell) for column, cell in telling)
        if (start == after_gap and telling) or (stands_out and digits > 3):
            raise cases.doubt(start, "sum up the rows above it", "footer_rows", len(cases) - start)
    return range(0)


def _label_of(row: Row) -> Row:
    return [(column, cell) for column, cell in row[:5] if read_label(cell)][:1]


def _has_own_label(row: Row) -> bool:
    return any(column.times(cell) == 1 for column, cell in _label_of(row))


def _leads(cases: Cases, n: int, below: Indices) -> bool:
    row = cases.row(n)
    column, cell = _label_of(row)[0]
    label = read_label(cell)
    assert label is not None
    digits = list(agreement(row, n, below, label.statistics))
    needed = 1 if n else 2 if label.is_plain or label.is_total else np.inf if label.is_extreme else 4
    return (all(digits) and sum(digits) >= needed) or (label.is_plain and displaces_id(row, column))


def _may_lead(cases: Cases, below: Indices) -> bool:
    """Whether the first row is plainly labelled as a summary, and either stands out or is one in part."""
    row = cases.row(0)
    column, cell = _label_of(row)[0]
    label = read_label(cell)
    if label is None or not label.is_plain or has_kin(row):
        return False
    return column.is_regular or any(agreement(row, 0, below, label.statistics))


def _figures(cases: Cases, start: int, above: Indices) -> Iterator[int]:
    return takewhile(lambda n: _agrees(cases, n, above, ANY), range(start, len(cases)))


def _agrees(cases: Cases, n: int, others: Indices, statistics: Sequence[Statistic]) -> bool:
    """Whether the row has only numbers, and each is one of these statistics. It stops at the first miss."""
    row = cases.row(n)
    return _is_bare(row) and len(row) == len(list(takewhile(bool, agreement(row, n, others, statistics))))


def _is_bare(row: Row) -> bool:
    return bool(row) and all(column.holds_values and is_value(cell) for column, cell in row)


def _digits(cell: str) -> int:
    return len("".join(filter(str.isdigit, cell)).lstrip("0"))
