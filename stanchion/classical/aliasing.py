"""Columns that some rows cannot tell apart, although the whole table can."""

import numpy as np

from stanchion.arrays import Array, Mask


def estimable(X: Array) -> Mask:
    """The columns that are not combinations of those before them."""
    kept = np.ones(X.shape[1], dtype=bool)
    while True:
        columns = np.flatnonzero(kept)
        diagonal = np.abs(np.linalg.qr(X[:, columns], mode="r").diagonal())
        aliased = np.flatnonzero(diagonal <= 1e-9 * np.linalg.norm(X[:, columns[: len(diagonal)]], axis=0))
        if not aliased.size:
            kept[columns[len(diagonal) :]] = False
            return kept
        kept[columns[aliased[0]]] = False
