"""Rows under the header that say more about the columns: questions, ids, units or types."""

from stanchion.tables.layout.cases import Cases, Pattern, Row, has_values
from stanchion.tables.layout.words import is_excuse, is_remark, is_type, is_unit, is_value
from stanchion.tables.spellings import LIKE_A_NUMBER

_MOST = 10


def count_subheaders(cases: Cases, copies: int) -> int:
    """Such a row has words where cases have values, and no label that a case has. A row that only lacks its values,
    with `n.d.` or `refused` in their place, is a case. The header stands `copies` times in the file."""
    count, doubtful = 0, None
    for n in range(min(_MOST, len(cases) - 1)):
        row = cases.row(n)
        odd = [(column, cell) for column, cell in row if _is_no_value(cell) and column.holds_values]
        words = [(column, cell) for column, cell in odd if not LIKE_A_NUMBER.fullmatch(cell)]
        if any(is_unit(cell) for _, cell in words):  # among units, 1 is that of a ratio
            row = [(column, cell) for column, cell in row if cell != "1"]
        if (has_values(row) and not words) or _is_like_a_case(row, copies):
            break
        if has_values(row):  # as the points of a scale may be, among a survey's questions
            if len({cell for _, cell in words}) > max(2, sum(is_value(cell) for _, cell in row)):
                doubtful = n
            break
        # A case would have its id or its time in the first column.
        continues = count == n > 0 and bool(words) and cases.cells[n, 0] is None
        if continues or _surely_describes(cases, n, words, odd):
            count, doubtful = n + 1, None
        elif words:
            doubtful = n
    if doubtful is not None:
        raise cases.doubt(doubtful, "describe the columns", "subheader_rows", doubtful + 1)
    return count


def _is_no_value(cell: str) -> bool:
    return not (is_value(cell) or is_excuse(cell))


def _is_like_a_case(row: Row, copies: int) -> bool:
    return any(not is_excuse(cell) and not is_value(cell) and column.has_kin(cell, copies) for column, cell in row)


def _surely_describes(cases: Cases, n: int, words: Row, odd: Row) -> bool:
    """Where values should be, it has the `odd` cells. Those that are not `words` have digits, as a range does."""
    row = cases.row(n)
    labels = [(column, cell) for column, cell in row if not column.holds_values]
    # Any text may be somebody's name, but not a label among ids of another shape, or among a few that repeat.
    is_nobody = all(column.is_regular for column, _ in labels) if labels else cases.lacks_a_label(n)
    if words:
        distinct = len({cell for _, cell in words})
        return is_nobody or distinct > 1 + bool(labels) or any(_is_about(*own) for own in [*words, *labels])
    if row and not any(cell.strip("-\u2013=+:") for _, cell in row):  # a rule, or a dash for each unit
        return True
    remarks = [cell for column, cell in labels if column.is_regular and (is_remark(cell) or is_type(cell))]
    return (len(odd) > 1 and is_nobody) or 2 * len(remarks) > max(1, len(labels))


def _is_about(column: Pattern, cell: str) -> bool:
    echoes = len(column.name) > 2 and column.name.casefold() in cell.casefold() and not column.holds_values
    return echoes or is_remark(cell) or (column.holds_values and (is_unit(cell) or is_type(cell)))
