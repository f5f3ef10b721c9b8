"""Rows that sum up the cases above them or remark on them: totals, means and footnotes."""

from itertools import takewhile

import numpy as np

from stanchion.arrays import Indices
from stanchion.errors import DataError
from stanchion.schemas.tables import SkipReason
from stanchion.tables.layout.cases import Cases, Pattern, Row, agreement, displaces_id, has_kin, has_values
from stanchion.tables.layout.statistics import LABEL, MEAN, SUM, Label, Statistic, read_label
from stanchion.tables.layout.summaries import find_unlabelled
from stanchion.tables.layout.words import NOTE, is_excuse, is_value

_MOST = 200  # rows at the foot
_LAST = 30  # rows in which a label starts the search for subtotals
_MOST_MISSES = 100  # rows above the foot that are labelled like a summary and are none; each costs a pass

type _Labelled = tuple[Pattern, str, Label]


class Footers:
    """A label alone never decides, since `SD` may be South Dakota. The row's numbers must be the statistic that it
    names, to more digits than chance would give, or the row must stand out from the cases in some other way."""

    def __init__(self, cases: Cases, after_gap: int | None, has_foot: bool) -> None:
        """`after_gap` is the first row that follows an empty one. Without `has_foot` only subtotals are sought."""
        self._cases, self._size = cases, len(cases)
        self._found: dict[int, SkipReason] = {}
        self._block = np.arange(0)  # the cases between the last summaries and the row in question
        self._last = range(max(1, self._size - _MOST), self._size)
        # An empty row sets nothing apart in a table that has them throughout.
        is_apart = has_foot and after_gap is not None and after_gap in self._last and self._is_odd(after_gap)
        self._apart = after_gap if is_apart and after_gap else self._size
        self._unlabelled = find_unlabelled(cases, after_gap) if has_foot else range(0)
        self._foot = min([self._find_foot(), *self._unlabelled]) if has_foot else self._size

    def find(self) -> dict[int, SkipReason]:
        misses = 0
        for n in sorted({*self._labelled_rows(), *range(self._foot, self._size)}):
            if n < self._foot and misses > _MOST_MISSES:
                continue
            if n - 1 not in self._found:
                self._block = np.arange(next(reversed(self._found), -1) + 1, n)
            if reason := self._judge(n):
                self._found[n] = reason
            misses += reason is None
        return self._found

    def _find_foot(self) -> int:
        """The first of the rows at the end that are in some way unlike a case. The last always gets a look."""
        foot = self._size - max(1, len(list(takewhile(self._is_odd, reversed(self._last)))))
        return min(foot, self._apart) if any(map(self._label, range(self._apart, self._size))) else foot

    def _is_odd(self, n: int) -> bool:
        row = self._cases.row(n)
        if not has_values(row):
            return not has_kin(row)
        return bool(self._label(n)) or _is_foreign(row) or self._cases.lacks_a_label(n)

    def _labelled_rows(self) -> list[int]:
        """Those that may be subtotals. A table that has any has one near its end, so no other is searched."""
        rows = []
        last = filter(None, map(self._label, self._last[-_LAST:]))
        for column in {column for column, _, label in last if label.is_plain or label.names_group}:
            labels = column.cells.filter(column.cells.str.contains(LABEL)).unique()
            sought = [cell for cell in labels if not self._is_level(column, cell)]
            rows += column.cells.is_in(sought).arg_true().to_list()
        return rows

    def _is_level(self, column: Pattern, cell: str) -> bool:
        """A label that repeats among full rows is a level like any other, as a questionnaire's `Total` is."""
        label = read_label(cell)
        if label is None or label.names_group or column.holds_values or column.times(cell) < 2:
            return label is None
        n = column.cells.index_of(cell) or 0
        row = self._cases.row(n)
        has_key = row[0][0] is not column or any(not other.holds_values for other, _ in row[1:])
        sums_up = not has_key and label.is_plain and all(agreement(row, n, np.arange(n), label.statistics))
        return not sums_up and not self._cases.lacks_a_label(n)

    def _label(self, n: int) -> _Labelled | None:
        for column, cell in self._cases.row(n)[:5] if n < self._size else ():
            if label := read_label(cell):
                return column, cell, label
        return None

    def _judge(self, n: int) -> SkipReason | None:
        if n in self._unlabelled:
            return "summary"
        row, labelled = self._cases.row(n), self._label(n)
        if labelled and (n < self._foot or self._cases.lacks_a_label(n) or not self._is_level(*labelled[:2])):
            if self._is_summary(n, row, *labelled):
                return "summary"
        elif has_values(row):
            return "summary" if n >= self._foot and self._is_unlabelled_summary(n, row) else None
        return "note" if n >= self._foot and self._is_note(n, row) else None

    def _is_summary(self, n: int, row: Row, column: Pattern, cell: str, label: Label) -> bool:
        at_foot, apart, follows = n >= self._foot, n >= self._apart, n - 1 in self._found
        scopes = [self._block, self._cases_above(n)] if at_foot else [self._block]
        digits = max((list(agreement(row, n, others, label.statistics)) for others in scopes), key=sum)
        mostly, wholly = 2 * np.count_nonzero(digits) >= len(digits) > 0, bool(digits) and all(digits)
        unnamed = self._cases.lacks_a_label(n)
        displaces = displaces_id(row, column)
        if (wholly and label.names_group) or (displaces and (mostly or label.is_plain)):
            return True
        if has_kin([(other, own) for other, own in row if other is not column]):
            return wholly and (follows or (label.is_plain and (sum(digits) > 2 or unnamed)))
        if not at_foot:
            return wholly and (label.is_plain or follows)
        leads = bool(self._label(n + 1))
        if follows or (label.is_plain and (apart or leads or not digits or (mostly and sum(digits) > 1))):
            return True
        if (mostly and apart) or (wholly and sum(digits) > (1 if leads else np.inf if label.is_extreme else 3)):
            return True
        if digits and (label.is_plain or wholly or displaces or apart or unnamed):
            raise self._doubt(n)
        return False

    def _is_unlabelled_summary(self, n: int, row: Row) -> bool:
        """Its label is missing, or is none that we know."""
        if has_kin(row):
            return False
        follows, apart = n - 1 in self._found, n >= self._apart
        unnamed, foreign = self._cases.lacks_a_label(n), _is_foreign(row)
        if follows and (foreign or unnamed):
            return True
        sums = self._agreeing(n, row, SUM)
        if sum(sums) > (1 if apart or unnamed or foreign else 5 if len(sums) > 1 else np.inf):
            return True
        digits = sum(sums or (self._agreeing(n, row, MEAN) if apart or unnamed or foreign else ()))
        if digits > 1 and apart:
            return True
        is_sentence = row[0][0].more_words(row[0][1]) > 2  # a comma in it may set off a year
        if digits > 3 or (foreign and (apart or is_sentence)) or (apart and follows):
            raise self._doubt(n)
        return False

    def _is_note(self, n: int, row: Row) -> bool:
        """It has no value. A case that has none still has its id, or a label that others share."""
        if not row or has_values(row) or has_kin(row):
            return False
        column, cell = row[0]
        if n - 1 in self._found or (NOTE.fullmatch(cell) and (len(row) == 1 or " " in cell)):
            return True
        if is_excuse(cell) or (len(self._cases.columns) == 1 and not column.holds_values):
            return False
        more_words = column.more_words(cell)
        if n >= self._apart:
            return more_words > 0 or _is_foreign(row) or cell.endswith(".")
        is_sentence = column.is_regular or more_words > 3 or ":" in cell or cell.endswith(".")
        is_alone = column is self._cases.columns[0] and (len(row) == 1 or column.holds_values)
        return more_words > 0 and is_sentence and is_alone

    def _cases_above(self, n: int) -> Indices:
        return np.delete(np.arange(n), list(self._found))

    def _agreeing(self, n: int, row: Row, statistics: tuple[Statistic, ...]) -> list[int]:
        """The digits of each number if all are borne out, or none. It stops at the first miss, to read few columns."""
        others = self._cases_above(n)
        digits = []
        for own in agreement(row, n, others, statistics) if len(others) > 2 else ():
            if not own:
                return []
            digits.append(own)
        return digits

    def _doubt(self, n: int) -> DataError:
        return self._cases.doubt(n, "sum up the rows above it", "footer_rows", self._size - n)


def _is_foreign(row: Row) -> bool:
    """Whether its first cell is a word that stands out in its column."""
    column, cell = row[0]
    return not is_value(cell) and not is_excuse(cell) and column.is_regular and not column.has_kin(cell)
