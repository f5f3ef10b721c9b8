"""Proper priors that follow the data, so that neither the units nor the origin of a column changes a conclusion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.model.building.columns import DesignColumn
from stanchion.model.distributions import Prior
from stanchion.model.matrix import Matrix
from stanchion.model.predictor import JointPrior
from stanchion.numerics.qr import ALIASED, scaled_triangle


@dataclass(frozen=True)
class Defaults:
    """For one linear predictor, which is expected within about `width` of `centre`."""

    centre: float
    width: float
    weights: Array | None

    def intercept(self) -> Prior:
        return tidied(Prior("student_t", (3.0, self.centre, self.width)))

    def coefficients(self, X: Array, means: Array | None, cells: Array) -> tuple[Array, Array]:
        """The mean, and an upper triangular root of the covariance, of Zellner's prior for the columns of X.

        The covariance is width^2 n (X'X)^-1, so the prior is about the fitted values, however the columns spell them.
        Beside an intercept the columns are taken about their `means`. Each row of `cells` is the mean row of a cell
        whose level the data do not bound, and counts as one observation of that level, with an sd of `width`.
        """
        shift = np.zeros(X.shape[1]) if means is None else means
        mean = np.zeros(len(shift))
        if means is not None:
            R, sizes = self._triangle(X, means)
        else:  # The fitted values are as near to the centre as these columns can bring them.
            whole, sizes = self._triangle(np.c_[X, np.ones(len(X))], np.r_[shift, 0])
            R, sizes = whole[:-1, :-1], sizes[:-1]
            shares = linalg.solve_triangular(R, whole[:-1, -1])
            mean = np.where(np.abs(shares) > 1e-9, shares, 0) / sizes * self.intercept().arguments[1]
        if len(cells):
            R = np.linalg.qr(np.vstack([R, (cells - shift) / sizes]), mode="r")
        return mean, linalg.solve_triangular(R * np.sign(np.diag(R))[:, None], np.eye(len(R))) * self.width / sizes[
            :, None
        ]

    def orthogonalising(self, Z: Array, columns: Sequence[DesignColumn]) -> Array:
        """T such that each column of Z @ T is what is left of that of Z, once the simpler and earlier ones are taken
        out. Shifting a variable adds only such columns to it, and so changes nothing in Z @ T."""
        order = sorted(range(len(columns)), key=lambda k: sum(part.coding == "number" for part in columns[k].parts))
        R, sizes = self._triangle(Z[:, order], np.zeros(len(order)))
        T = np.eye(len(order))
        if np.abs(np.diag(R)).min() > ALIASED:  # or else some column has nothing left
            unit = linalg.solve_triangular(R, np.diag(np.diag(R)))
            T[np.ix_(order, order)] = np.where(np.abs(unit) > 1e-12, unit, 0) * (sizes / sizes[:, None])
        return T

    def sds(self, Z: Array, columns: Sequence[DesignColumn]) -> list[Prior]:
        """An effect whose column the others nearly span must be large to matter, and gets that much more room."""
        R, sizes = self._triangle(Z, np.zeros(len(columns)))
        room = np.maximum(np.linalg.norm(np.linalg.pinv(R, rtol=ALIASED), axis=1), 1)
        units = np.where([column.is_level for column in columns] | np.isinf(sizes), 1, sizes)
        return [tidied(Prior("student_t", (3.0, 0.0, scale))) for scale in self.width * room / units]

    def _triangle(self, X: Array, shift: Array) -> tuple[Array, Array]:
        """With each column's root mean square."""
        R, lengths = scaled_triangle(X, shift, self.weights)
        empty = np.isinf(lengths)
        if not np.isfinite(R).all() or (X[:, empty] != shift[empty]).any():
            raise _beyond_floats()
        return R, lengths / np.sqrt(len(X) if self.weights is None else self.weights.sum())


def joint_normal(members: Sequence[int], mean: Array, root: Array) -> tuple[dict[int, Prior], JointPrior | None]:
    """The margins, by position, and what ties them, of the normal with this mean and the covariance `root @ root.T`."""
    sds = np.array([tidied(Prior("normal", (0.0, sd))).arguments[1] for sd in np.linalg.norm(root, axis=1)])
    margins = {j: Prior("normal", (float(m) + 0.0, float(sd))) for j, m, sd in zip(members, mean, sds, strict=True)}
    root = root / sds[:, None]
    if root.shape[1] > len(root):  # the rows of coefficients with given priors have been left out
        root = linalg.rq(root, mode="economic")[0]
    if np.abs(np.triu(root, 1)).max() < 1e-9:
        return margins, None
    return margins, JointPrior(members=tuple(members), root=Matrix.of(np.triu(root)))


def tidied(prior: Prior) -> Prior:
    """With six digits of its scale, so that it reads well and does not depend on the order of a sum."""
    if prior.distribution not in ("normal", "student_t", "lognormal"):
        exact = prior.distribution == "uniform"
        return replace(prior, arguments=tuple(float(a if exact else f"{a:.6g}") for a in prior.arguments))
    *shape, location, scale = map(float, prior.arguments)
    if not (math.isfinite(location) and 1e-150 < scale < 1e150):
        raise _beyond_floats()
    digits = 5 - math.floor(math.log10(scale))
    return replace(prior, arguments=(*shape, round(location, digits) + 0.0, round(scale, digits)))


def _beyond_floats() -> DataError:
    return DataError("The data's values are too large or too small to compute with. Change their units.")
