"""What the cases of a table are like, against which a doubtful row is held."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.errors import DataError
from stanchion.tables.layout.statistics import Statistic, digits_borne_out, read_label
from stanchion.tables.layout.words import is_excuse, is_value
from stanchion.tables.numbers import numbers_with
from stanchion.wording import quote

_SAMPLE_CELLS = 20_000


class Pattern:
    """What the cells of one column are like."""

    def __init__(self, name: str, cells: pl.Series, sample: Sequence[str | None]) -> None:
        self.name, self.cells = name, cells
        self._first, self._questions = sample, 0
        self._numbers: dict[str, Array] = {}

    @cached_property
    def holds_values(self) -> bool:
        return 2 * sum(map(is_value, self._sample)) > len(self._sample)

    @property
    def holds_ids(self) -> bool:
        return self._id_shape is not None

    @property
    def labels_every_case(self) -> bool:
        """One gap is allowed, since the doubtful row may be in the sample."""
        return self._first.count(None) <= 1 and not self.holds_values and len(self._sample) > 1

    @cached_property
    def is_regular(self) -> bool:
        """Whether a cell that does not belong stands out: among values, a few labels, or ids of one shape."""
        repeats = 2 * len(set(self._sample)) <= len(self._sample)
        return bool(self._sample) and (self.holds_values or repeats or self.holds_ids)

    def more_words(self, cell: str) -> int:
        """How many more words a cell has than the longest of the others."""
        return len(cell.split()) - max((len(own.split()) for own in self._sample if own != cell), default=1)

    def is_common(self, cell: str) -> bool:
        """Whether it repeats among the first rows."""
        return self._sample.count(cell) > 1

    def is_finer(self, cell: str) -> bool:
        """Whether a number has more decimals than nine in ten of the others."""
        return 10 * sum(_decimals(own) >= _decimals(cell) for own in self._sample if own != cell) < len(self._sample)

    def times(self, cell: str) -> int:
        """A few questions are quickest answered by a pass each, and many by counting every label once."""
        self._questions += 1
        return int((self.cells == cell).sum()) if self._questions < 100 else self._counts[cell]

    def has_kin(self, cell: str, copies: int = 1) -> bool:
        """Whether other rows have this label, or ids of its shape. Its own row stands `copies` times in the table."""
        return _shape(cell) == self._id_shape or self.times(cell) > copies

    def numbers(self, mark: str) -> Array:
        if mark not in self._numbers:
            plain = (self.cells if mark == "." else self.cells.clear(len(self.cells))).cast(pl.Float64, strict=False)
            numbers = plain.to_numpy(writable=True)
            if (rest := plain.is_null() & self.cells.is_not_null()).any():
                numbers[rest.to_numpy()] = numbers_with(self.cells.filter(rest), mark)
            self._numbers[mark] = numbers
        return self._numbers[mark]

    @cached_property
    def marks(self) -> str:
        """The decimal marks that it may have."""
        return ".," if any("," in cell for cell in [*self._sample, *self.cells.tail(30).drop_nulls()]) else "."

    @cached_property
    def _sample(self) -> list[str]:
        return [cell for cell in self._first if cell is not None and not is_excuse(cell)]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(dict(self.cells.drop_nulls().value_counts().rows()))

    @cached_property
    def _id_shape(self) -> str | None:
        shape, times = next(iter(Counter(map(_shape, self._sample)).most_common(1)), ("", 0))
        return shape if "0" in shape and times > 1 and 2 * times > len(self._sample) else None


type Row = list[tuple[Pattern, str]]  # the cells that are not gaps, each with its column


class Cases:
    """The rows under a header, without the empty ones. `lines` has the place of each in the file."""

    def __init__(self, names: Sequence[str], cells: pl.DataFrame, lines: pl.Series) -> None:
        self.cells, self.lines = cells, lines
        first = cells.head(min(100, max(10, _SAMPLE_CELLS // cells.width))).rows()
        sample = [row for row in first if any(cell and is_value(cell) for cell in row)]
        if 2 * len(sample) < len(first) - 4:  # the table is of labels alone
            sample = [row for row in first if row.count(None) < len(row) - 1]
        sample = [row for row in sample if not (row[0] and read_label(row[0]))] or sample
        columns = zip(*(sample or first), strict=True)
        self.columns = [Pattern(*own) for own in zip(names, cells, columns, strict=True)]

    def __len__(self) -> int:
        return self.cells.height

    def row(self, n: int) -> Row:
        return [(column, cell) for column, cell in zip(self.columns, self.cells.row(n), strict=True) if cell]

    def lacks_a_label(self, n: int) -> bool:
        cells = zip(self.columns, self.cells.row(n), strict=True)
        return any(cell is None and column.labels_every_case for column, cell in cells)

    def doubt(self, n: int, what: str, option: str, rows: int) -> DataError:
        """For a row that may or may not be a case. To leave it out, the option must be `rows`."""
        line, text = self.lines[n], beginning([cell for _, cell in self.row(n)])
        return DataError(
            f"Line {line:,} ({quote(text)}) may be a case, or may {what}. Give the option `{option}`: {rows} to leave "
            "it out, or 0 to keep it.",
            code="ambiguous_file",
            line=line,
            option=option,
        )


def has_values(row: Row) -> bool:
    return any(is_value(cell) and column.holds_values for column, cell in row)


def has_kin(row: Row) -> bool:
    return any(not column.holds_values and not is_excuse(cell) and column.has_kin(cell) for column, cell in row)


def displaces_id(row: Row, column: Pattern) -> bool:
    """Whether the label in this column stands where a case has its number or its id."""
    return row[0][0] is column and (column.holds_values or (column.holds_ids and not column.has_kin(row[0][1])))


def agreement(row: Row, n: int, others: Indices, statistics: Sequence[Statistic]) -> Iterator[int]:
    """For each number of the nth row, how many of its digits a statistic of the other rows bears out."""
    for column, cell in row:
        if column.holds_values and is_value(cell):
            readings = [(mark, x) for mark in column.marks if np.isfinite((x := column.numbers(mark))[n])]
            if readings:
                yield max(digits_borne_out(cell, mark, x[n], x[others], statistics) for mark, x in readings)


def beginning(cells: Sequence[str | None]) -> str:
    text = " ".join(", ".join(filter(None, (cell and cell.strip() for cell in cells[:100]))).split())
    return text if len(text) <= 80 else f"{text[:77]}..."


def _decimals(cell: str) -> int:
    return len(found[1]) if (found := re.search("[.,]([0-9]+)$", cell)) else 0


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell)
