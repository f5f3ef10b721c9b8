"""Which columns and rows of the table a model uses."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from stanchion.arrays import Indices
from stanchion.errors import DataError
from stanchion.formula.arithmetic import CONSTANTS
from stanchion.formula.syntax import Name, Node, backticked
from stanchion.model.families import FAMILIES
from stanchion.model.frame import names_in
from stanchion.model.labels import match
from stanchion.model.recipe import Role, Source
from stanchion.schemas.common import Notice
from stanchion.schemas.model import FactorRequest
from stanchion.tables.table import Column, Table, label_of
from stanchion.wording import count, join, listing, name_rows, nearest, quote, suggest

_PARAMETERS = {parameter.name for family in FAMILIES.values() for parameter in getattr(family, "parameters", ())}


def find_sources(
    table: Table, uses: Iterable[tuple[Role, Node]], factors: Mapping[str, FactorRequest], notices: list[Notice]
) -> list[Source]:
    roles: dict[str, dict[Role, None]] = {}
    for role, node in uses:
        names = columns_in(node, table)
        for name in names:
            roles.setdefault(name, {})[role] = None
        if not names and role in ("response", "predictor", "group"):
            raise node.place.error(f"{quote(node)} names no column of the data.")
    merges = {name: _merge(table[name], factor, notices) for name, factor in factors.items()}
    return [
        Source(name=name, type=table[name].type, roles=tuple(own), merge=merges.get(name, ()), codes=table[name].codes)
        for name, own in roles.items()
    ]


def columns_in(node: Node, table: Table) -> list[str]:
    """A name that is neither a column nor a constant, such as `pi`, is an error."""
    for name in names_in(node):
        if name.name not in table and name.name not in CONSTANTS:
            raise _unknown_column(name, table)
    return [name.name for name in names_in(node) if name.name in table]


def complete_rows(table: Table, names: Sequence[str], notices: list[Notice]) -> Indices:
    """The rows with a value in each of these columns."""
    notices += _note_skipped(table)
    gappy = [table[name] for name in names if table[name].missing]
    if not table.rows:
        raise DataError("The data have no rows.", code="no_rows")
    if not gappy:
        return np.arange(table.rows)
    for column in gappy:
        if column.missing == table.rows:
            detail = f"{quote(column.name)} has no value in any row. Fill it in, or take it out of the formula."
            raise DataError(detail, code="empty_column", column=column.name)
    dropped = np.logical_or.reduce([column.gaps for column in gappy])
    where = join((f"{quote(column.name)} ({column.missing:,})" for column in gappy), last="or")
    if dropped.all():
        raise DataError(f"Every row has a gap in {where}.", code="no_rows", columns=[column.name for column in gappy])
    message = f"Dropped {count(int(dropped.sum()), 'row')} of {table.rows:,} for a gap in {where}"
    notices.append(Notice(code="rows_dropped", message=f"{message}: {name_rows(np.flatnonzero(dropped))}."))
    return np.flatnonzero(~dropped)


def _note_skipped(table: Table) -> list[Notice]:
    """Someone who fits a file in one step never sees the reply to its upload. Titles are too common to mention."""
    skipped = [own for own in table.skipped if own.reason != "title"]
    if not skipped:
        return []
    rows = sorted((row for own in skipped for row in own.rows), key=lambda row: row.line)
    shown = [f"{quote(row.text)} (line {row.line:,})" for row in rows[:5]]
    total = sum(own.count for own in skipped)
    shown += [f"{total - 5:,} more"] * (total > 5)
    message = f"Skipped {count(total, 'row')} of the file that held no case: {join(shown)}."
    return [Notice(code="rows_skipped", message=message)]


def _unknown_column(name: Name, table: Table) -> Exception:
    hint = suggest(name.name, table.names, "columns")
    text, start = name.place.text, name.place.position
    unquoted = (
        own
        for own in table.names
        if backticked(own) != own and 0 <= text.find(own, max(start - len(own) + 1, 0)) <= start
    )
    if (meant := next(unquoted, None)) is not None:
        hint = f"Put the name {quote(meant)} in backticks."
    elif name.name in _PARAMETERS and not name.place.text[: name.place.position].strip():
        hint = f'The first formula is the response\'s, and a parameter\'s follows it: ["y ~ x", "{name.name} ~ x"].'
    elif name.name.lower() == "intercept":
        hint = "The intercept is implied. To give it an ordinary prior, write `y ~ 0 + Intercept + x`."
    return name.place.error(
        f"The data have no column {quote(name.name)}. {hint}", code="unknown_column", column=name.name
    )


def _merge(column: Column, factor: FactorRequest, notices: list[Notice]) -> tuple[tuple[str, str], ...]:
    if not factor.merge:
        return ()
    pairs = list(dict.fromkeys((label_of(old), new) for new, olds in factor.merge.items() for old in olds))
    olds, labels = [old for old, _ in pairs], column.categories[0]
    if len(set(olds)) < len(olds):
        twice = next(old for old, times in Counter(olds).items() if times > 1)
        raise DataError(f"{quote(twice)} is merged into two labels.", code="invalid_factor", column=column.name)
    found = match(labels, olds, column.type)
    if absent := [olds[k] for k in sorted(set(range(len(olds))) - set(found))]:
        others = [label for label, k in zip(labels, found, strict=True) if k < 0]
        problem = f"{quote(column.name)} has no label {listing(absent, last='or')} to merge."
        # A label may simply not occur in this batch of data; one that is close to another is misspelt.
        if len(absent) == len(olds) or nearest(absent[0], others) is not None:
            hint = suggest(absent[0], sorted(labels), "labels")
            raise DataError(f"{problem} {hint}", code="invalid_factor", column=column.name)
        notices.append(Notice(code="unused_levels", message=problem))
    return tuple(pairs)
