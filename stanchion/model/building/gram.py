"""The triangular root of a design's cross-products, from which its rank and its default priors follow."""

import numpy as np

from stanchion.arrays import Array

_BLOCK = 20_000  # rows


def triangle(X: Array, shift: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """R of the QR decomposition of the weighted X - shift, with its columns scaled to length 1; and their lengths."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(X), _BLOCK)]

    def part(rows: slice) -> Array:
        return X[rows] - shift if weights is None else (X[rows] - shift) * np.sqrt(weights[rows, None])

    gram = sum((block.T @ block for block in map(part, blocks)), np.zeros(1))
    lengths = np.sqrt(np.diag(gram))
    cases = len(X) if weights is None else weights.sum()
    lengths[lengths <= 1e-14 * np.abs(shift) * np.sqrt(cases)] = np.inf  # constant but for rounding
    try:  # Far quicker, but with half the digits, so it serves only where the columns are well apart.
        R: Array = np.linalg.cholesky(gram / lengths / lengths[:, None], upper=True)
        if np.diag(R).min() > 1e-3:
            return R, lengths
    except np.linalg.LinAlgError:
        pass
    R = np.zeros((X.shape[1], X.shape[1]))
    for rows in blocks:
        R = np.linalg.qr(np.vstack([R, part(rows) / lengths]), mode="r")
    return R, lengths
