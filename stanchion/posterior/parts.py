"""Rows partitioned by the values of some columns, with a model's merges and its order of levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stanchion.arrays import Indices
from stanchion.errors import DataError
from stanchion.formula.syntax import Name
from stanchion.model.cases import counted_rows
from stanchion.model.design import Design
from stanchion.model.frame import Frame
from stanchion.model.labels import Labels
from stanchion.model.recipe import Source
from stanchion.model.rows import combinations
from stanchion.model.spec import Model
from stanchion.tables.spellings import TRUTH
from stanchion.tables.table import Table, label_of
from stanchion.wording import quote


@dataclass(frozen=True)
class Parts:
    index: Indices  # (rows,) from 0, with no number left out
    columns: dict[str, pl.Series]  # an entry a part

    @staticmethod
    def of(rows: int, factors: dict[str, tuple[pl.Series, Indices]]) -> "Parts":
        """Partition by each column's distinct values and the rows' positions among them. No columns give one part."""
        if not factors:
            return Parts(np.zeros(rows, dtype=int), {})
        keys, index = combinations([codes for _, codes in factors.values()])
        return Parts(index, {name: factors[name][0].gather(key) for name, key in zip(factors, keys, strict=True)})

    @property
    def count(self) -> int:
        return int(self.index.max()) + 1

    @property
    def labels(self) -> list[str]:
        cells = zip(*self.columns.values(), strict=True)
        return [", ".join("NA" if cell is None else label_of(cell) for cell in part) for part in cells] or ["all"]


def with_weight(table: Table, design: Design) -> tuple[Table, Design]:
    """The table and its design, without the rows of weight 0."""
    rows = counted_rows(design.response)
    return (table, design) if len(rows) == design.rows else (table.take(rows), design.take(rows))


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def partition(names: str | Sequence[str], model: Model, table: Table) -> Parts:
    """Partition the rows by some columns. Rows with a missing value form a part of their own."""
    return Parts.of(table.rows, {name: column_values(name, model, table) for name in as_list(names)})


def column_values(name: str, model: Model, table: Table) -> tuple[pl.Series, Indices]:
    """The distinct values in order, and each row's position among them."""
    column = table[name]
    source = next((s for s in model.sources if s.name == name), Source(name=name, type=column.type, roles=()))
    labels = Frame(table, np.flatnonzero(~column.gaps), [source], {}).labels(Name(name))
    labels = labels.aligned(source.levels or ()).observed()
    codes = np.full(table.rows, len(labels.levels))
    codes[~column.gaps] = labels.codes
    return _typed(labels).extend_constant(None, int(column.missing > 0)), codes


def left_out_groups(name: str, model: Model, table: Table, design: Design) -> Parts:
    """The levels of a grouping factor or column, of which cross-validation leaves out one at a time."""
    if grouping := next((grouping for grouping in model.groupings if grouping.name == name), None):
        return Parts.of(design.rows, {name: (pl.Series(grouping.levels), design.groups[name].index)})
    if table[name].missing:
        raise DataError(f"{quote(name)} has gaps, so some rows are in no group.", code="missing_value", column=name)
    if (parts := partition(name, model, table)).count < 2:
        raise DataError(f"{quote(name)} has one value, and leaving it out would leave nothing.", column=name)
    return parts


def _typed(labels: Labels) -> pl.Series:
    """The values as numbers or booleans, if the column holds those and nothing is lost by converting them."""
    text = pl.Series(labels.levels, dtype=pl.String)
    if labels.type == "boolean" and all(level.lower() in TRUTH for level in labels.levels):
        return pl.Series([TRUTH[level.lower()] for level in labels.levels], dtype=pl.Boolean)
    for dtype in (pl.Int64, pl.Float64) if labels.type == "number" else ():
        if tuple(map(label_of, numbers := text.cast(dtype, strict=False))) == labels.levels:
            return numbers
    return text
