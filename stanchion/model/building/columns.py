"""Terms -> the columns of a design matrix, by R's rules."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from stanchion.formula.syntax import Node
from stanchion.formula.terms import Product, Terms
from stanchion.model.building.variables import Learner
from stanchion.model.limits import ModelLimits
from stanchion.model.recipe import Factor, Part


@dataclass(frozen=True)
class DesignColumn:
    label: str
    parts: tuple[Part, ...] = ()
    term: Product = ()
    is_level: bool = True  # stands for an intercept: of all rows, or of one cell in a model that has none

    @property
    def has_numbers(self) -> bool:
        return any(part.coding == "number" for part in self.parts)


class ColumnLayout:
    """Lays out each design matrix of a model, and counts their columns against the limits before any is filled."""

    def __init__(self, learner: Learner, limits: ModelLimits) -> None:
        self._learner = learner
        self._limits = limits
        self._width = 0

    def columns(self, terms: Terms) -> list[DesignColumn]:
        factors = {variable: self._learner.predictor(variable) for term in terms.terms for variable in term}
        columns = [DesignColumn("Intercept")] * terms.intercept
        self.count(len(columns) + len(terms.offsets), "offset()")
        for term, full in zip(terms.terms, _fully_coded(terms, factors), strict=True):
            choices = [self._choices(variable, factors[variable], variable in full) for variable in term]
            self.count(math.prod(map(len, choices)), ":".join(variable.label for variable in term))
            is_level = not terms.intercept and len(full) == len(term)
            for choice in product(*reversed(choices)):  # the first variable runs fastest
                labels, parts = zip(*reversed(choice), strict=True)
                columns.append(DesignColumn(":".join(labels), parts, term, is_level))
        return columns

    def count(self, columns: int, term: str) -> None:
        self._width += columns
        advice = f"`{term}` alone has {columns:,}; a factor with many levels is better as a group, `(1 | g)`."
        advice = advice if columns > 100 else ""
        self._limits.check("coefficients", self._width, "or more columns in its design", advice)
        self._limits.check(
            "design_cells", self._width * self._learner.frame.rows, "or more cells in its design", advice
        )

    def _choices(self, node: Node, factor: Factor | None, full: bool) -> list[tuple[str, Part]]:
        """The label and part of each column that a variable gives."""
        variable, label = str(node), node.label
        if factor is None:
            width = self._learner.frame.width(node)
            return [(f"{label}{k + 1 if width > 1 else ''}", Part(variable, "number", k)) for k in range(width)]
        if full or factor.contrasts == "treatment":
            levels = list(enumerate(factor.levels))[0 if full else 1 :]
            return [(label + level, Part(variable, "level", k)) for k, level in levels]
        suffixes = [own.name for own in factor.matrix] or [_suffix(factor, k) for k in range(len(factor.levels) - 1)]
        return [(label + suffix, Part(variable, "contrast", k)) for k, suffix in enumerate(suffixes)]


def _suffix(factor: Factor, contrast: int) -> str:
    if factor.contrasts != "polynomial":
        return str(contrast + 1)
    return (".L", ".Q", ".C")[contrast] if contrast < 3 else f"^{contrast + 1}"


def _fully_coded(terms: Terms, factors: Mapping[Node, Factor | None]) -> Iterator[set[Node]]:
    """For each term, the factors that get a column for every level.

    Contrasts suffice where the rest of the term lies within an earlier one. Without an intercept, the first factor
    of all makes up for it.
    """
    earlier: dict[Node, set[int]] = {variable: set() for variable in factors}  # the terms that hold each variable
    spanned = terms.intercept
    for position, term in enumerate(terms.terms):
        own = [variable for variable in term if factors[variable] is not None]
        full = {v for v in own if len(term) > 1 and not set.intersection(*(earlier[w] for w in term if w != v))}
        if own and not spanned:
            full, spanned = full | {own[0]}, True
        yield full
        for variable in term:
            earlier[variable].add(position)
