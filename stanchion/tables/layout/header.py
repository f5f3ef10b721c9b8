"""Find the row of names, below any titles and above the data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from stanchion.errors import DataError
from stanchion.tables.layout.words import is_excuse, is_number, is_type, is_unit
from stanchion.tables.spellings import NUMBER_GAPS
from stanchion.wording import listing

SAMPLE_ROWS = 100

_IDENTIFIER = re.compile(r"[^\W0-9][\w.]*")
_TYPES_AND_NAMES = {"text", "number", "category", "scale", "date", "time", "timestamp", "object", "factor", "long"}

type _Row = Mapping[int, str]  # the cells that are not empty, by their position


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Among the first rows, the one above the data that names most of its columns."""
    filled = {n: own for n, row in enumerate(rows) if (own := {k: c.strip() for k, c in enumerate(row) if c.strip()})}
    if not filled:
        raise DataError("The file is empty.", code="unreadable_file")
    if len(filled) > 1 and filled.get(0, {}).get(0) == "TOA5":  # Campbell's loggers name their format, then the station
        return list(filled)[1]
    top = _Top(filled)
    if not (candidates := top.candidates()):
        raise DataError(
            f"The first row holds data ({listing(next(iter(filled.values())).values(), most=4)}), not the names of "
            "the columns. Add a row of names or, if these are the names, give its number in the option `header_row`.",
            code="ambiguous_file",
            option="header_row",
        )
    best = max(candidates, key=top.merit) if len(candidates) > 1 else candidates[0]
    if top.has_questions_above(best):
        return best - 1
    return best + 1 if best + 1 in candidates and top.has_names_below(best) else best


class _Top:
    """The first rows of a file, by their position. The later half of them show what its columns hold."""

    def __init__(self, rows: Mapping[int, _Row]) -> None:
        self._rows = rows
        body = list(rows.values())[len(rows) // 2 :]
        used = Counter(k for row in body for k, cell in row.items() if cell.lower() not in NUMBER_GAPS)
        numbers = Counter(k for row in body for k, cell in row.items() if is_number(cell))
        self._used = set(used)
        self._numeric = {k for k, times in numbers.items() if 2 * times > used[k]}
        self._named = set(sorted(used)[1:] or used)  # R and pandas leave the column of row names without a name

    def candidates(self) -> list[int]:
        """The rows above the first of numbers; or, in a table of labels, down to the first that may be its names."""
        found = []
        for n, row in self._rows.items():
            cells = [row[k] for k in self._numeric & row.keys() if row[k].lower() not in NUMBER_GAPS]
            if self._is_wide(row) and cells and all(map(is_number, cells)):
                break
            found.append(n)
            if self._is_wide(row) and not self._numeric and n + 1 in self._rows and not self._describes(row):
                break
        return found

    def merit(self, n: int) -> tuple[int, ...]:
        row = self._rows[n]
        names = sum(k in self._named and cell.lower() not in NUMBER_GAPS for k, cell in row.items())
        is_wide = 2 * names > len(self._named)
        # A title with commas in it may be as wide as the header, but has an empty row below it or a # before it.
        is_joined, is_comment, empty_above = (
            n + 1 in self._rows,
            row.get(0, "")[:1] == "#",
            n - list(self._rows).index(n),
        )
        if is_wide and self._is_case(n):
            return is_wide, False, False, -n
        # An instrument's line about itself runs past the columns, and has a serial number or the like.
        is_preamble = max(row) > max(self._used, default=0) and any(map(is_number, row.values()))
        may_name = is_wide and not self._describes(row)
        return is_wide, True, may_name, names, not is_preamble, is_joined, not is_comment, empty_above, -n

    def has_questions_above(self, n: int) -> bool:
        """A survey has its questions over their items. Only the questions reach its first columns, which have none."""
        above, unnamed = self._rows.get(n - 1, {}), self._used - self._rows[n].keys()
        return 0 in unnamed and len(above) > 2 and above.keys() >= unnamed and not self._describes(above)

    def has_names_below(self, n: int) -> bool:
        """Whether this row has phrases, and the next a short name for each of them."""
        phrases, below = self._rows[n], self._rows[n + 1]
        is_wordy = 2 * sum(" " in cell for cell in phrases.values()) > len(phrases) == len(set(below.values())) > 2
        are_names = all(_IDENTIFIER.fullmatch(cell) and not is_unit(cell) for cell in below.values())
        return is_wordy and are_names and not self._describes(below) and not self._is_case(n + 1)

    def _is_wide(self, row: _Row) -> bool:
        return 2 * len(self._named & row.keys()) > len(self._named)

    def _is_case(self, n: int) -> bool:
        """It has mostly numbers or the like of `n.d.` where cases have numbers, or the labels of other cases."""
        row = self._rows[n]
        if 2 * self._count_numbers(row) > len(self._numeric) and n != min(self._rows):
            return True
        later = (own for m, own in self._rows.items() if m > n and own != row)
        cases = [own for own in later if not self._numeric or 2 * self._count_numbers(own) > len(self._numeric)]
        shared = [any(own.get(k) == cell for own in cases) for k, cell in row.items() if k not in self._numeric]
        if not self._numeric:
            return any(shared)
        return bool(shared) and all(shared) and len({row[k] for k in self._numeric & row.keys()}) < 2

    def _count_numbers(self, row: _Row) -> int:
        cells = (row[k] for k in self._numeric & row.keys())
        # A single word, such as `dead` or `error`, is as likely to be a name.
        return sum(
            is_number(cell) or cell.lower() in NUMBER_GAPS or (is_excuse(cell) and not cell.isidentifier())
            for cell in cells
        )

    def _describes(self, row: _Row) -> bool:
        """Whether it gives the columns' types or units, and not their names."""
        cells = [cell.lower() for cell in row.values()]
        repeats = 3 * len(set(cells)) <= 2 * len(cells)
        if all(map(is_type, cells)):
            return repeats or not set(cells) <= _TYPES_AND_NAMES
        are_units = all(map(is_unit, row.values())) and (0 not in row or all(cell[0] in "([" for cell in cells))
        return bool(self._numeric) and (repeats or are_units)
