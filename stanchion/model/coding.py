"""Variables -> the columns of design matrices, by the levels and contrasts of a fit."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name, Node
from stanchion.model.frame import Frame, unfactored
from stanchion.model.labels import Labels
from stanchion.model.recipe import Factor, Part
from stanchion.model.transforms import learn_polynomials, polynomials
from stanchion.schemas.model import Contrasts
from stanchion.wording import listing, quote, suggest


def contrast(kind: Contrasts, levels: int, position: int) -> Array:
    """A column of R's contr.sum, contr.helmert or contr.poly. A treatment contrast is simply a level's indicator."""
    if kind == "polynomial":
        return _polynomial_contrasts(levels)[:, position]
    column = np.zeros(levels)
    if kind == "sum":
        column[position], column[-1] = 1, -1
    else:
        column[: position + 1], column[position + 1] = -1, position + 1
    return column


@lru_cache(maxsize=16)
def _polynomial_contrasts(levels: int) -> Array:
    scores = np.arange(levels) - (levels - 1) / 2
    return polynomials(scores, np.array(learn_polynomials(scores, levels - 1)))


class Coder:
    def __init__(self, frame: Frame, factors: Iterable[Factor] = ()) -> None:
        self.frame = frame
        self.factors = {factor.variable: factor for factor in factors}
        self._labels: dict[str, Labels] = {}
        self._matrices: dict[tuple[tuple[Part, ...], ...], Array] = {}

    def labels(self, variable: str) -> Labels:
        """With the fit's levels first, and after them any that it never saw."""
        if variable not in self._labels:
            labels = self.frame.labels(parse(variable)).observed()
            self._refuse_lost_zeros(unfactored(parse(variable)), labels, self.factors[variable].levels)
            self._labels[variable] = labels.aligned(self.factors[variable].levels)
            self._refuse_doubtful_dates(variable)
        return self._labels[variable]

    def codes(self, variable: str, advice: str = "") -> Indices:
        """Each row's position among the fit's levels."""
        labels, known = self.labels(variable), self.factors[variable].levels
        if unseen := labels.levels[len(known) :]:
            node = parse(variable)
            self.frame.refuse(
                labels.codes >= len(known),
                f"{quote(node.label)} has {listing(unseen)}, which the fit never saw,",
                f"{self.frame.mismatch(node)}{advice or suggest(unseen[0], known, 'levels')}",
                code="unseen_level",
                column=node.label,
                levels=unseen[:100],
            )
        return labels.codes

    def column(self, parts: tuple[Part, ...]) -> Array:
        product = np.ones(self.frame.rows)
        with np.errstate(over="ignore", invalid="ignore"):
            for part in parts:
                product *= self._part(part)
        if len(parts) > 1:
            problem = f"The product of {listing(part.variable for part in parts)} is too large"
            self.frame.refuse(~np.isfinite(product), problem, code="not_finite")
        return product

    def matrix(self, columns: Iterable[tuple[Part, ...]]) -> Array:
        """(rows, columns). Formulas that are the same share one."""
        if (key := tuple(columns)) not in self._matrices:
            self._matrices[key] = np.empty((self.frame.rows, len(key)), order="F")
            for position, parts in enumerate(key):
                self._matrices[key][:, position] = self.column(parts)
        return self._matrices[key]

    def offset(self, expressions: Iterable[str]) -> Array:
        return sum((self.frame.numbers(parse(text)) for text in expressions), np.zeros(self.frame.rows))

    def _refuse_doubtful_dates(self, variable: str) -> None:
        """A few rows may not show that 01/02/2024 is a date, or that 05/05/2024 was not. Neither is a new group."""
        node = unfactored(parse(variable))
        if isinstance(node, Name) and node.name in self.frame.sources:
            was, now = self.frame.sources[node.name].type, self.frame.column(node.name).type
            if (was == "date") != (now == "date"):
                self.codes(variable, "Write dates as 2024-01-31, in the fit's data and in new rows.")

    def _refuse_lost_zeros(self, node: Node, labels: Labels, known: tuple[str, ...]) -> None:
        """Where the fit has both `1.1` and `1.10`, the number 1.1 could be either."""
        if isinstance(node, Name) and self.frame.column(node.name).is_plain_number:
            shortened = {level.rstrip("0").rstrip(".") for level in known if "." in level and level[-1] == "0"}
            if twins := shortened and shortened.intersection(known):
                self.frame.refuse(
                    np.isin(labels.levels, list(twins))[labels.codes],
                    f"The fit has levels of {quote(node.name)} that differ only in final zeros, so a number is unclear",
                    "Send the labels as text.",
                    code="ambiguous_level",
                    column=node.name,
                )

    def _part(self, part: Part) -> Array:
        if part.coding == "number":
            values = self.frame.finite(parse(part.variable))
            return values if values.ndim == 1 else values[:, part.position]
        factor, codes = self.factors[part.variable], self.codes(part.variable)
        if part.coding == "level":
            return np.equal(codes, part.position).astype(float)
        if factor.contrasts == "custom":
            return np.take(factor.matrix[part.position].values, codes)
        return contrast(factor.contrasts, len(factor.levels), part.position)[codes]
