"""Whether one factor is nested in another, as pupils are in schools."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stanchion.arrays import Indices

FIRST_ROWS = 1000  # These are tried first, since they nearly always show it if a column varies within a level.


def parents[T: np.generic](inner: Indices, outer: NDArray[T], levels: int) -> NDArray[T] | None:
    """The value of `outer` in each level of `inner`, or None if it varies within one. A level without rows gets 0."""
    values = np.zeros(levels, dtype=outer.dtype)
    for rows in (slice(FIRST_ROWS), slice(None)):
        values[inner[rows]] = outer[rows]
        if not np.array_equal(values[inner[rows]], outer[rows]):
            return None
    return values


def is_nested(inner: Indices, outer: NDArray[Any]) -> bool:
    """Whether `outer`, a factor or any other column, has one value in each level of `inner`."""
    return parents(inner, outer, int(inner.max()) + 1) is not None
