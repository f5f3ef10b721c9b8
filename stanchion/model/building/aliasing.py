"""Refuse a design whose coefficients the data cannot tell apart."""

from collections.abc import Sequence
from itertools import islice, product

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.model.building.columns import DesignColumn
from stanchion.model.coding import Coder
from stanchion.model.rows import combinations
from stanchion.numerics.qr import first_aliased, scaled_triangle
from stanchion.wording import count, join, listing, quote


def check_rank(X: Array, columns: Sequence[DesignColumn], coder: Coder, dpar: str) -> None:
    if not columns:
        return
    where = "" if dpar == "mu" else f" in the formula for {quote(dpar)}"
    if len(columns) > len(X):
        _refuse_empty_cells(columns[-1], coder, where)
        detail = f"There are {len(columns):,} coefficients{where} and only {count(len(X), 'row')}. Use fewer terms."
        raise DataError(detail, code="aliased_columns")
    shift = np.zeros(len(columns))
    if not columns[0].parts:  # the other columns are centred beside the intercept
        shift[1:] = np.where(X.min(axis=0) < X.max(axis=0), X.mean(axis=0), X[0])[1:]
    R, _ = scaled_triangle(X, shift)
    if (first := first_aliased(R)) is None:
        return
    column = columns[first]
    _refuse_empty_cells(column, coder, where)
    weights = np.linalg.solve(R[:first, :first], R[:first, first])
    partners = [other.label for other, weight in zip(columns, weights, strict=False) if abs(weight) > 1e-6]
    problem = f"is fixed by {listing(partners)}" if partners else "is the same in every row that is used"
    advice = "Take one of those terms out" if partners else "Take it out"
    if len(column.term) > 1 and not columns[0].parts and not column.has_numbers:
        advice += ". An interaction needs its main effects (`a * b`) or no intercept (`0 + a:b`)"
    raise DataError(
        f"The column {quote(column.label)}{where} {problem}, so the data cannot tell its effect. {advice}.",
        code="aliased_columns",
        columns=[column.label, *partners[:100]],
    )


def _refuse_empty_cells(column: DesignColumn, coder: Coder, where: str) -> None:
    pairs = [
        (node, part.variable) for node, part in zip(column.term, column.parts, strict=True) if part.coding != "number"
    ]
    if len(pairs) < 2:
        return
    levels = [coder.factors[variable].levels for _, variable in pairs]
    keys, _ = combinations([coder.codes(variable) for _, variable in pairs])
    filled = set(map(tuple, keys.T.tolist()))
    empty = islice((key for key in product(*(range(len(own)) for own in levels)) if key not in filled), 100)
    cells = [{node.label: own[k] for (node, _), own, k in zip(pairs, levels, key, strict=True)} for key in empty]
    if cells:
        shown = [" with ".join(f"{quote(name)} = {quote(level)}" for name, level in cell.items()) for cell in cells]
        raise DataError(
            f"No row has {join(shown, most=5, last='or')}, so the data cannot tell the interaction "
            f"{quote(':'.join(node.label for node in column.term))}{where}. Take it out, or `merge` some levels.",
            code="empty_cell",
            cells=cells,
        )
