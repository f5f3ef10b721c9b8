"""Stan statements for the Cholesky factor H = C C' of a hierarchy of nested factors, and for solving with it.

H has one small block a level, so it is factored entry by entry, each entry a vector over the levels. A row of H is a
grouping and one of its effects. Rows are eliminated finest factor first, and a parent sums what its children pass up.
"""

from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from stanchion.arrays import Array
from stanchion.model.spec import Model
from stanchion.model.stan_writer import StanWriter
from stanchion.stan_models.pilot.nesting import Hierarchy
from stanchion.stan_models.programs.likelihood import levels

type Row = tuple[int, int]  # grouping and effect, from 0
type Column = dict[Row, str]  # a Stan vector over levels for each row


def label(row: Row) -> str:
    return f"{row[0] + 1}_{row[1] + 1}"


class StanCholesky:
    """Each method appends to `lines`, which belong in one scope."""

    def __init__(self, stan: StanWriter, model: Model, hierarchy: Hierarchy) -> None:
        self.stan, self.hierarchy = stan, hierarchy
        self.rows = [(g, k) for g in hierarchy.members for k in range(len(model.normal_effects[g].grouping.effects))]
        self.levels = {g: levels(stan, model, g + 1) for g in hierarchy.members}
        self.lines: list[str] = []
        self._sizes = {g: len(model.normal_effects[g].grouping.levels) for g in hierarchy.members}

    def factor(self, information: Mapping[tuple[int, int], Array], added: Mapping[tuple[Row, Row], str]) -> str:
        """Factor H = information + added, and return log det C. `E` is 1 over the diagonal and `C` the rest."""
        for n, row in enumerate(self.rows):
            g, k = row
            for other in self.rows[n:]:
                M = self.stan.data(
                    f"M_{label(row)}_{label(other)}", information[g, other[0]][:, k, other[1]], self.levels[g]
                )
                value = M + (f" + {added[row, other]}" if (row, other) in added else "")
                value += self._less(n, {above: _C(above, other) for above in self.rows[:n]})
                if other == row:
                    self._define(g, f"E_{label(row)}", f"inv(sqrt({value}))")
                else:
                    self._define(g, _C(row, other), f"({value}) .* E_{label(row)}")
        products = [" .* ".join(f"E_{label(row)}" for row in self.rows if row[0] == g) for g in self.hierarchy.members]
        return f"-({' + '.join(f'sum(log({product}))' for product in products)})"

    def forward(self, name: str, right: Column) -> Column:
        """C^-1 right"""
        solved: Column = {}
        for n, row in enumerate(self.rows):
            value = f"({right[row]}{self._less(n, solved)}) .* E_{label(row)}"
            solved[row] = self._define(row[0], f"{name}_{label(row)}", value)
        return solved

    def backward(self, right: Column) -> None:
        """Set the group effects `r_<grouping>_<effect>`, which the caller has declared, to C'^-1 right."""
        for n, row in reversed(list(enumerate(self.rows))):
            known = "".join(f" - {_C(row, a)} .* r_{label(a)}{self._parent(row[0], a[0])}" for a in self.rows[n + 1 :])
            self.lines.append(f"r_{label(row)} = ({right[row]}{known}) .* E_{label(row)};")

    def declarations(self) -> list[str]:
        return [f"vector[{self.levels[row[0]]}] r_{label(row)};" for row in self.rows]

    def _define(self, g: int, name: str, value: str) -> str:
        self.lines.append(f"vector[{self.levels[g]}] {name} = {value};")
        return name

    def _less(self, n: int, column: Column) -> str:
        """What the rows before row n have taken from its entry in this column."""
        row, text = self.rows[n], ""
        for g in dict.fromkeys(earlier[0] for earlier in self.rows[:n]):
            products = " + ".join(f"{_C(e, row)} .* {column[e]}" for e in self.rows[:n] if e[0] == g)
            text += f" - ({products})" if g == row[0] else f" - {self._sum_by_parent(products, g, row[0])}"
        return text

    def _parent(self, g: int, a: int) -> str:
        if g == a:
            return ""
        return f"[{self.stan.data(f'parent_{g + 1}_{a + 1}', self.hierarchy.parents[g, a] + 1, self.levels[g])}]"

    def _sum_by_parent(self, values: str, g: int, a: int) -> str:
        parent, name = self.hierarchy.parents[g, a], f"{g + 1}_{a + 1}"
        self.stan.function(files(__package__) / "sum_by_parent.stan")
        order = self.stan.data(f"order_{name}", np.argsort(parent, kind="stable") + 1, self.levels[g])
        starts = np.r_[0, np.bincount(parent, minlength=self._sizes[a]).cumsum()] + 1
        return f"sum_by_parent({values}, {order}, {self.stan.data(f'starts_{name}', starts, f'{self.levels[a]} + 1')})"


def _C(row: Row, other: Row) -> str:
    return f"C_{label(row)}_{label(other)}"
