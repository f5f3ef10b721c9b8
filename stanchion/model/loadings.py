"""How normal effects reach the rows: each row through its own level, or through all the columns of a basis."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from stanchion.arrays import Array, Indices


def adder(index: Indices, size: int) -> sparse.csc_array:
    """The matrix that sums the rows of another by `index`."""
    return sparse.csc_array((np.ones(len(index)), index, np.arange(len(index) + 1)), shape=(size, len(index)))


class Loadings(ABC):
    """With a matrix A of (rows, levels), effect k adds `Z[:, k] * (A @ u[:, k])`. `squared` squares A's entries."""

    Z: Array

    @abstractmethod
    def at_rows(self, values: Array, *, squared: bool = False) -> Array:
        """A @ values"""

    @abstractmethod
    def by_level(self, values: Array, *, squared: bool = False) -> Array:
        """A' @ values"""

    @property
    def sizes(self) -> Array:
        """For each effect, the root mean square of what it adds to a row if its sd is 1."""
        return np.sqrt(self.by_level(self.Z**2, squared=True).sum(axis=0) / len(self.Z) + 1e-300)


class Indexed(Loadings):
    def __init__(self, index: Indices, Z: Array, levels: int) -> None:
        self.index, self.Z, self._adder = index, Z, adder(index, levels)

    def at_rows(self, values: Array, *, squared: bool = False) -> Array:
        return values[self.index]

    def by_level(self, values: Array, *, squared: bool = False) -> Array:
        total: Array = self._adder @ values
        return total


class Dense(Loadings):
    """A is a basis times a rotation, which leaves independent normal effects as they are.

    Rotated by the eigenvectors of A'WA (Demmler and Reinsch 1975), the data inform each column's effect apart from the
    others', just as they do a grouping's levels.
    """

    def __init__(self, basis: Array, weights: Array | None = None) -> None:
        self.basis, self.Z = basis, np.ones((len(basis), 1))
        self.rotation = np.eye(basis.shape[1]) if weights is None else np.linalg.eigh(basis.T * weights @ basis)[1]
        self._A = basis @ self.rotation

    def at_rows(self, values: Array, *, squared: bool = False) -> Array:
        rows: Array = (self._A**2 if squared else self._A) @ values
        return rows

    def by_level(self, values: Array, *, squared: bool = False) -> Array:
        total: Array = (self._A**2 if squared else self._A).T @ values
        return total
