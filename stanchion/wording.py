"""The parts that messages share: names, lists, row numbers and the nearest name."""

from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from stanchion.arrays import Indices

# How alike a name must be to be suggested. The names of fields are short, and share many letters by chance.
LIKENESS, FIELD_LIKENESS = 0.6, 0.75


def quote(name: object) -> str:
    text = str(name)
    return f"`{text if len(text) <= 120 else text[:117] + '...'}`"


def join(words: Iterable[str], *, most: int = 10, last: str = "and") -> str:
    """a, b and c; or a, b and 7 more."""
    items = list(words)
    if len(items) > most:
        items, last = [*items[:most], f"{len(items) - most:,} more"], "and"
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def listing(names: Iterable[object], *, most: int = 10, last: str = "and") -> str:
    return join(map(quote, names), most=most, last=last)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def row_numbers(positions: Indices) -> list[int]:
    """The first of these rows as users count them: from 1, below the header."""
    return [int(position) + 1 for position in positions[:100]]


def name_rows(positions: Indices) -> str:
    """row 3; or rows 3, 5 and 8."""
    shown = [str(number) for number in row_numbers(positions[:10])]
    more = [f"{np.size(positions) - 10:,} more"] if np.size(positions) > 10 else []
    return f"{'row' if len(shown) == 1 else 'rows'} {join(shown + more, most=11)}"


def nearest(name: str, candidates: Iterable[str], likeness: float = LIKENESS) -> str | None:
    by_key = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name.casefold()[:200], by_key, n=1, cutoff=likeness)
    return by_key[matches[0]] if matches else None


def suggest(name: str, candidates: Iterable[str], plural: str, likeness: float = LIKENESS) -> str:
    """A sentence or two that follow "there is no such name": the nearest one, and those that there are."""
    names = list(candidates)
    match = nearest(name, names, likeness)
    known = f"The {plural} are {listing(names, most=30)}." if names else f"There are no {plural}."
    return known if match is None else f"Did you mean {quote(match)}? {known}"
