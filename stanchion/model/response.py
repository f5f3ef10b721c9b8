"""A response as numbers, with the addition terms that travel with its rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any

import numpy as np

from stanchion.arrays import Array, Indices, Mask


class Censoring(IntEnum):
    """brms's codes. A row says Y <= y (left), Y = y, Y > y (right) or y < Y <= y2 (interval)."""

    LEFT = -1
    NONE = 0
    RIGHT = 1
    INTERVAL = 2


@dataclass(frozen=True)
class Response:
    """One value a row in each array; a term that the formula lacks is None."""

    y: Array  # after any transform; the position of the label for categories; NaN in new rows that have no response
    trials: Array | None = None
    weights: Array | None = None
    se: Array | None = None
    censoring: Array | None = None
    y2: Array | None = None  # the end of the interval in a row censored by one, and y in other rows
    lb: Array | None = None  # truncation, with both ends included; may be infinite in some rows
    ub: Array | None = None
    log_jacobian: Array | None = None  # log |dy / d(column)| of a transformed response, 0 where a row has a probability
    extras: Mapping[str, Array] = field(default_factory=dict)  # the columns of a family's own addition terms
    parts: tuple["Response", ...] = ()  # of several responses; these rows then hold nothing else but their weights

    @staticmethod
    def joined(each: Sequence["Response"]) -> "Response":
        if len(each) == 1:
            return each[0]
        jacobians = [part.log_jacobian for part in each if part.log_jacobian is not None]
        total = np.sum(jacobians, axis=0) if jacobians else None
        return Response(
            np.full(each[0].y.shape, np.nan), weights=each[0].weights, log_jacobian=total, parts=tuple(each)
        )

    @property
    def each(self) -> list["Response"]:
        """The rows of each response."""
        return [replace(part, weights=self.weights) for part in self.parts] or [self]

    @staticmethod
    def of(y: Array, columns: Mapping[str, Array]) -> "Response":
        """With the columns of any addition terms, by name."""
        shared = {each.name for each in fields(Response)}
        extras = {name: column for name, column in columns.items() if name not in shared}
        own: dict[str, Any] = {name: column for name, column in columns.items() if name in shared}
        return Response(y, extras=extras, **own)

    @property
    def known(self) -> dict[str, Array]:
        """The columns that a family's own density reads. The others act on every family alike."""
        columns = {"trials": self.trials, "se": self.se, **self.extras}
        return {name: column for name, column in columns.items() if column is not None}

    @property
    def is_censored(self) -> bool:
        return self.censoring is not None and bool(self.censoring.any())

    def map(self, function: Callable[[Array], Array]) -> "Response":
        shared: dict[str, Any] = {name: function(a) for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        extras = {name: function(a) for name, a in self.extras.items()}
        return replace(self, extras=extras, parts=tuple(part.map(function) for part in self.parts), **shared)

    def take(self, rows: Indices | Mask | slice) -> "Response":
        return self.map(lambda array: array[rows])
