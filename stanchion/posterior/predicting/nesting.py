"""Factors that lie within others, as subjects do within arms, and the combinations of levels that this leaves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stanchion.arrays import Array, Indices
from stanchion.errors import require_within
from stanchion.model.rows import combinations
from stanchion.numerics.nesting import parents
from stanchion.posterior.limits import GRID_ROWS


@dataclass(frozen=True)
class NestedFactor:
    """A factor, or the columns of a grouping taken together, in the fitted rows."""

    columns: tuple[str, ...]
    index: Indices  # each row's level
    examples: Indices  # a row of each level

    @staticmethod
    def of(columns: Iterable[str], codes: Mapping[str, Indices]) -> "NestedFactor":
        first, *others = columns
        index = combinations([codes[name] for name in (first, *others)])[1] if others else codes[first]
        examples = np.zeros(int(index.max()) + 1, dtype=int)
        examples[index] = np.arange(len(index))
        return NestedFactor((first, *others), index, examples)

    def fixes(self, column: NDArray[Any]) -> bool:
        """Whether the column has one value in each level."""
        return parents(self.index, column, len(self.examples)) is not None

    def fixed(self, codes: Mapping[str, Indices]) -> list[str]:
        """The factor's own columns, and the others that have one value in each of its levels."""
        return [name for name, column in codes.items() if name in self.columns or self.fixes(column)]


def joined(tables: Sequence[Mapping[str, Indices]]) -> dict[str, Indices]:
    """Every way to take a row from each table such that they agree in the columns that they share, in no order."""
    keys = {name: str(k) for k, name in enumerate(dict.fromkeys(name for table in tables for name in table))}
    grid = pl.DataFrame({"all": [0]})
    for table in sorted(tables, key=len, reverse=True):
        more = pl.DataFrame({keys[name]: codes for name, codes in table.items()}).with_columns(all=pl.lit(0, pl.Int64))
        shared = [key for key in more.columns if key in grid]
        sizes = grid.group_by(shared).len().join(more.group_by(shared).len(), on=shared)
        _require_small(int(sizes["len"].to_numpy().astype(int) @ sizes["len_right"].to_numpy()))
        grid = grid.join(more, on=shared)
    return {name: grid[key].to_numpy() for name, key in keys.items()}


def crossed(rows: Mapping[str, Indices], sizes: Mapping[str, int]) -> dict[str, Indices]:
    """Each of the rows with every value of the columns that they lack, in the order of `sizes`."""
    free = {name: size for name, size in sizes.items() if name not in rows}
    total = stride = max(map(len, rows.values()), default=1)
    for size in free.values():
        total *= size
    _require_small(total)
    grid = {name: codes[np.arange(total) % stride] for name, codes in rows.items()}
    for name, size in reversed(free.items()):
        grid[name], stride = np.arange(total) // stride % size, stride * size
    order = np.lexsort([grid[name] for name in reversed(list(sizes))]) if rows else slice(None)
    return {name: codes[order] for name, codes in grid.items()}


def share_within(inner: Sequence[Indices], outer: Sequence[Indices]) -> Array:
    """For each row, one over the number of levels of the inner factor in the row's cell of the outer ones."""
    cells, levels = combinations(outer)[1], combinations(inner)[1]
    return 1 / np.bincount(combinations([cells, levels])[0][0])[cells]


def _require_small(rows: int) -> None:
    require_within(rows, GRID_ROWS, "rows in its grid", "Fix some factors with `at`, or give it fewer values.")
