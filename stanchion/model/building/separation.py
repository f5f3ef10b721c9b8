"""Find predictors that split successes from failures, whose coefficients the data do not bound."""

from collections.abc import Iterator, Sequence

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.building.columns import DesignColumn
from stanchion.model.building.variables import Learner
from stanchion.model.response import Response
from stanchion.model.rows import combinations
from stanchion.wording import join, quote


def note_separation(X: Array, columns: Sequence[DesignColumn], response: Response, learner: Learner) -> None:
    counted = True if response.weights is None else response.weights > 0
    successes = (response.y > 0) & counted
    failures = (response.y < (1 if response.trials is None else response.trials)) & counted
    if not successes.any() or not failures.any():
        message = f"There is no {'failure' if successes.any() else 'success'} in the data"
        learner.notice("separation", f"{message}, so the prior alone bounds the coefficients.")
    elif found := list(_splits(X, columns, successes, failures, learner)):
        learner.notice(
            "separation",
            f"The response is split exactly: {join(found, most=5)}. The prior alone bounds such a coefficient, so "
            "its size says more of the prior than of the data.",
        )


def _splits(
    X: Array, columns: Sequence[DesignColumn], successes: Mask, failures: Mask, learner: Learner
) -> Iterator[str]:
    for column, x in zip(columns, X.T, strict=True):
        if column.has_numbers:
            a, b = x[successes], x[failures]
            if (a.max() <= b.min() or b.max() <= a.min()) and x.min() < x.max():
                yield f"{quote(column.label)} has all successes on one side of a value and all failures on the other"
    for term in dict.fromkeys(column.term for column in columns if column.term and not column.has_numbers):
        keys, cell = combinations([learner.codes(str(variable)) for variable in term])
        for outcome, rows in (("success", successes), ("failure", failures)):
            for key in keys.T[np.bincount(cell, rows) == 0]:
                levels = (learner.factors[str(variable)].levels[k] for variable, k in zip(term, key, strict=True))
                where = " and ".join(
                    f"{quote(v.label)} is {quote(level)}" for v, level in zip(term, levels, strict=True)
                )
                yield f"there is no {outcome} where {where}"
