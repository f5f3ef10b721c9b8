"""The triangle R of a tall matrix's QR decomposition, and the rank that it reveals.

R has the same cross-products as the matrix, and so the same relations among its columns, in only a few rows.
"""

from collections.abc import Callable, Iterator

import numpy as np

from stanchion.arrays import Array, Mask

BLOCK_ROWS = 20_000
ALIASED = 1e-9  # A column is aliased if less than this share of its length lies outside the span of earlier columns.


def triangle(block: Callable[[slice], Array], rows: int, columns: int) -> Array:
    """The square R of a matrix that is never held whole. `block` returns any slice of its rows."""
    R: Array = np.zeros((columns, columns))
    for some in _slices(rows):
        R = np.linalg.qr(np.vstack([R, block(some)]), mode="r")
    return R


def scaled_triangle(X: Array, shift: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """R of the weighted X - shift with its columns scaled to length 1, and the lengths that they had."""

    def block(rows: slice) -> Array:
        return X[rows] - shift if weights is None else (X[rows] - shift) * np.sqrt(weights[rows, None])

    gram = sum((part.T @ part for part in map(block, _slices(len(X)))), np.zeros(1))
    lengths = np.sqrt(np.diag(gram))
    cases = len(X) if weights is None else weights.sum()
    lengths[lengths <= 1e-14 * np.abs(shift) * np.sqrt(cases)] = np.inf  # These are constant but for rounding.
    try:  # Cholesky is far quicker than QR but keeps half the digits, so it serves only for columns that are far apart.
        R: Array = np.linalg.cholesky(gram / lengths / lengths[:, None], upper=True)
        if np.diag(R).min() > 1e-3:
            return R, lengths
    except np.linalg.LinAlgError:
        pass
    return triangle(lambda rows: block(rows) / lengths, *X.shape), lengths


def first_aliased(R: Array) -> int | None:
    """The first column that is a linear combination of those before it, if there is one."""
    diagonal = np.abs(R.diagonal())
    aliased = np.flatnonzero(diagonal <= ALIASED * np.linalg.norm(R[:, : len(diagonal)], axis=0))
    return int(aliased[0]) if aliased.size else None


def independent_columns(X: Array) -> Mask:
    """Mark the columns that are not linear combinations of those before them."""
    kept = np.arange(X.shape[1])
    while (aliased := first_aliased(np.linalg.qr(X[:, kept], mode="r"))) is not None:
        kept = np.delete(kept, aliased)
    return np.isin(np.arange(X.shape[1]), kept[: len(X)])


def _slices(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS))


def leverages(X: Array) -> Array:
    """The diagonal of the hat matrix, rounded so that equal rows tie."""
    result: Array = np.square(np.linalg.qr(X)[0]).sum(axis=1).round(12)
    return result
