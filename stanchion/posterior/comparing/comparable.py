"""Fits can be compared only if they give the probability of the very same observations, measured in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from stanchion.arrays import Array, Indices, Mask
from stanchion.errors import InvalidInput
from stanchion.model.response import Censoring, Response
from stanchion.model.spec import Model
from stanchion.model.views import model_of
from stanchion.schemas.datasets import Dataset
from stanchion.tables.table import Table, label_of
from stanchion.wording import count, name_rows, quote, row_numbers


@dataclass(frozen=True)
class FittedData:
    name: str
    dataset: Dataset
    model: Model
    positions: Indices  # of the used rows in their file
    table: Table  # those rows
    response: Response

    @property
    def responses(self) -> list["FittedData"]:
        """Each on its own, in an order that does not depend on that of the formulas."""
        pairs = zip(self.model.responses, self.response.each, strict=True)
        each = [replace(self, model=model_of(self.model, own), response=rows) for own, rows in pairs]
        return sorted(each, key=lambda own: own.model.outcome.column or own.model.outcome.label)

    @property
    def values(self) -> Array | list[str]:
        """The responses before any transform that has a Jacobian; as labels if they are categories."""
        if categories := self.model.categories:
            return [categories[code] for code in self.response.y.astype(int).tolist()]
        column = self.model.outcome.column
        return self.response.y if column is None else self.table[column].numbers

    def addition(self, field: str, otherwise: float) -> Array:
        values = getattr(self.response, field)
        return np.full(len(self.positions), otherwise) if values is None else values

    @property
    def is_probability(self) -> Mask:
        return self.model.family.is_mass(self.response.y) | (self.addition("censoring", 0) != Censoring.NONE)

    @property
    def order_of_limits(self) -> Array:
        """The ranks of each row's limits. Two transforms agree in them only if they censor in the same way."""
        y, y2 = self.response.y, self.response.y2
        result: Array = stats.rankdata([y, y if y2 is None else y2]).reshape(2, -1)
        return result


def require_comparable(fits: Sequence[FittedData]) -> None:
    for other in fits[1:]:
        ours, theirs = fits[0].responses, other.responses
        if len(ours) != len(theirs):
            detail = f"{quote(fits[0].name)} and {quote(other.name)} cannot be compared: they have other responses."
            raise InvalidInput(detail, code="different_responses")
        for a, b in zip(ours, theirs, strict=True):
            _require_pair(a, b)


def _differing_responses(a: FittedData, b: FittedData) -> Indices:
    """Compare the responses in the rows that both fits use."""
    rows, in_a, in_b = np.intersect1d(a.positions, b.positions, assume_unique=True, return_indices=True)
    first, second = a.values, b.values
    if isinstance(first, list) or isinstance(second, list):
        first, second = ([label_of(value) for value in np.asarray(each).tolist()] for each in (first, second))
    differing: Indices = rows[np.asarray(first)[in_a] != np.asarray(second)[in_b]]
    return differing


def _describe(dataset: Dataset) -> str:
    facts = f"{dataset.id}, with {count(dataset.rows, 'row')}"
    return f"{quote(dataset.name)} ({facts})" if dataset.name else f"{dataset.id} ({count(dataset.rows, 'row')})"


def _require_pair(a: FittedData, b: FittedData) -> None:
    unshared, differing = np.setxor1d(a.positions, b.positions), _differing_responses(a, b)
    # Two uploads of one table differ only in their ids, and are not the cause of anything.
    other_data = a.dataset.id != b.dataset.id and (a.dataset.rows != b.dataset.rows or len(differing) > 0)

    def refuse(rows: Indices, reason: str, advice: str, code: str) -> None:
        if len(rows):
            fields: dict[str, object] = {"rows": row_numbers(rows)}
            if other_data:
                both = f"{_describe(a.dataset)} and {_describe(b.dataset)}"
                reason = f"they are fits of different data sets, {both}, and {reason}"
                fields["datasets"] = [a.dataset.id, b.dataset.id]
            detail = f"{quote(a.name)} and {quote(b.name)} cannot be compared: {reason} {name_rows(rows)}. {advice}"
            raise InvalidInput(detail, code=code, **fields)

    gaps = "Fit both to the same rows; a row with a gap in any column that a model uses is dropped from its fit."
    refuse(unshared, "only one of them uses", "Fit both to one data set." if other_data else gaps, "different_rows")
    advice = (
        "Both must predict the same values in the same order. Write a transform in the formula, as in `log(y) ~ x`."
    )
    refuse(differing, "their responses differ in", advice, "different_responses")
    for field, otherwise in (("trials", 1), ("weights", 1), ("censoring", 0)):
        differs = a.addition(field, otherwise) != b.addition(field, otherwise)
        if field == "censoring" and not differs.any() and (censored := a.addition(field, 0) != Censoring.NONE).any():
            differs = censored & (a.order_of_limits != b.order_of_limits).any(axis=0)
        refuse(a.positions[differs], f"they differ in their {field} in", "Give both the same.", "different_responses")
    families = f"{a.model.family.name} and {b.model.family.name}"
    reason = f"of their families, {families}, one gives a probability and the other a density in"
    advice = "A density changes with the units, and a probability does not. Use two families of the same kind."
    refuse(a.positions[a.is_probability != b.is_probability], reason, advice, "mass_against_density")
