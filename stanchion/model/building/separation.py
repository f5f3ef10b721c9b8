"""Find predictors that split the responses exactly, so that the data do not bound their coefficients."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.formula.parse import parse
from stanchion.model.building.columns import DesignColumn
from stanchion.model.building.variables import Learner
from stanchion.model.families.base import Family, Values
from stanchion.model.families.scales import Scale
from stanchion.model.likelihood import log_likelihood
from stanchion.model.links import Link
from stanchion.model.loadings import adder
from stanchion.model.recipe import Part
from stanchion.model.response import Response
from stanchion.model.rows import combinations
from stanchion.wording import join, quote

NEAR, FAR = 4, 200  # distances from a predictor's centre, in widths of its prior


class Separation:
    """Of one linear predictor, by the rows that keep it from falling for ever and those that keep it from rising.

    For a probability these are the successes and the failures. A count of 0 resists no fall, and a right-censored time
    no rise.
    """

    def __init__(self, family: Family, response: Response, scales: Mapping[str, Scale], dpar: str, link: Link) -> None:
        self._weights = np.ones(len(response.y)) if response.weights is None else response.weights
        self._binary = dpar == "mu" and family.counts_successes
        typical = {name: np.array([scale.centre], dtype=float) for name, scale in scales.items()}
        centre, width = scales[dpar].on_link(link)[0], scales[dpar].prior_width(link)

        def at(distance: float) -> Array:
            values = Values({**typical, dpar: np.array([centre + distance * width])}, {dpar: link})
            return log_likelihood(family, response, values)

        middle = at(0)
        self._resisting = [at(way * FAR) < np.maximum(middle, at(way * NEAR)) - 1e-9 for way in (-1, 1)]
        self._lacks = [f"no row bounds {quote(dpar)} from {way}" for way in ("below", "above")]
        if self._binary:
            self._lacks = ["there is no success", "there is no failure"]

    def unbounded_cells(self, X: Array, columns: Sequence[DesignColumn], learner: Learner) -> Array:
        """The mean row of X in each cell whose level the data do not bound. What is found gets a notice."""
        cells, findings = [np.empty((0, X.shape[1]))], []
        sides = [
            side for side in zip(self._resisting, self._lacks, strict=True) if not side[0][self._weights > 0].all()
        ]
        if missing := [lack for rows, lack in sides if not rows.any()]:
            learner.notice("separation", f"In all the data {missing[0]}, so the prior alone bounds the coefficients.")
        if missing or not sides:
            return cells[0]
        for parts in {tuple(part.variable for part in c.parts): c.parts for c in columns if c.parts}.values():
            factors = [factor for part in parts if (factor := self._as_factor(part, learner))]
            if len(factors) < len(parts):
                continue
            keys, cell = combinations([codes for codes, _ in factors])
            cases = np.bincount(cell, self._weights)
            for rows, lack in sides:
                if (unbounded := (np.bincount(cell, rows) == 0) & (cases > 0)).any():
                    sums = (adder(cell, len(cases)) * self._weights).tocsr()[unbounded] @ X
                    cells.append(sums / cases[unbounded, None])
                for key in keys.T[unbounded]:
                    findings.append(f"{lack} where {' and '.join(f[1][k] for f, k in zip(factors, key, strict=True))}")
        if findings := findings or list(self._cuts(X, columns)):
            learner.notice(
                "separation",
                f"The response is split exactly: {join(findings, most=5)}. The prior alone bounds such a coefficient, "
                "so its size says more of the prior than of the data.",
            )
        return np.vstack(cells)

    def _as_factor(self, part: Part, learner: Learner) -> tuple[Indices, list[str]] | None:
        """Each row's level, and a clause for each level, of a factor or of numbers that take only two values."""
        if part.coding == "number":
            x = learner.column((part,))
            ends = x[self._weights > 0].min(), x[self._weights > 0].max()
            if not np.isin(x[self._weights > 0], ends).all():
                return None
            codes, levels = (x == ends[1]).astype(int), tuple(f"{end:.12g}" for end in ends)
        else:
            codes, levels = learner.codes(part.variable), learner.factors[part.variable].levels
        return codes, [f"{quote(parse(part.variable).label)} is {quote(level)}" for level in levels]

    def _cuts(self, X: Array, columns: Sequence[DesignColumn]) -> Iterator[str]:
        for column, x in zip(columns, X.T, strict=True):
            if self._binary and column.has_numbers and x.min() < x.max():
                a, b = (x[rows] for rows in self._resisting)
                if a.max() <= b.min() or b.max() <= a.min():
                    yield f"{quote(column.label)} has all successes on one side of a value, and all failures beyond"
