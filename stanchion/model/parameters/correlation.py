"""A correlation matrix from its canonical partial correlations, listed row by row below the diagonal.

Under lkj(eta) these are independent, each a beta(shape, shape) on (-1, 1) (Lewandowski, Kurowicka and Joe 2009). The
arctanh y of one then has the density cosh(y)^(-2 shape) / B(shape, 1/2).
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.stan_writer import TRANSFORMED, BlockName, Point, Span, StanWriter

LKJ = Prior("lkj", (1.0,))  # uniform over the matrices


@dataclass(frozen=True, kw_only=True)
class Correlation(ParameterBlock):
    """The values are the correlations below the diagonal, and the Stan variable is their Cholesky factor."""

    @property
    def order(self) -> int:
        """The rows of the matrix."""
        return _order(len(self.names))

    def constrain(self, x: Array) -> Array:
        return self.read(np.moveaxis(cholesky_factor(np.tanh(x.T)), (-2, -1), (0, 1)))

    def start(self, guess: Array) -> Array:
        return np.arctanh(partial_correlations(np.linalg.cholesky(correlation_matrix(np.nan_to_num(guess)))))

    def log_priors(self, x: Array) -> Array:
        terms: Array = -2 * self._shapes[:, None] * np.log(np.cosh(x)) - special.betaln(self._shapes, 0.5)[:, None]
        return terms

    def log_density(self, values: Array) -> Array:
        determinants = np.linalg.det(np.moveaxis(correlation_matrix(values), -1, 0))
        total: Array = (self.priors[0].arguments[0] - 1) * np.log(np.maximum(determinants, 1e-300))
        return total

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        partials = 2 * rng.beta(self._shapes, self._shapes, (count, self.size)) - 1
        return self.read(np.moveaxis(cholesky_factor(partials), 0, -1))

    def declare(self, stan: StanWriter) -> None:
        stan.add("parameters", f"cholesky_factor_corr[{self.order}] {self.key};  // {self.meaning}")
        shape = stan.number(f"prior_{self.key}", self.priors[0].arguments[0])
        stan.add("model", f"target += lkj_corr_cholesky{stan.suffix()}({self.key} | {shape});")

    def transform(self, stan: StanWriter, x: Span) -> None:
        self.add_factor(stan, x, TRANSFORMED)

    def add_factor(self, stan: StanWriter, x: Span, section: BlockName) -> list[list[str]]:
        """Define the factor in that section, and return its rows. They are written out entry by entry, as in
        `cholesky_factor`, since matrices are dear in stanli."""
        K, (partials, rests) = self.order, self._add_partials(stan, x)
        L, positions = [["1"]], iter(range(1, self.size + 1))
        for i in range(2, K + 1):
            L.append([f"{self.key}_{i}_{j}" for j in range(1, i + 1)])
            left = ""
            for j, position in zip(range(1, i), positions, strict=False):
                stan.add(TRANSFORMED, f"real {self.key}_{i}_{j} = {left}{partials}[{position}];")
                name = f"left_{self.key}_{i}_{j}" if j < i - 1 else L[-1][-1]
                stan.add(TRANSFORMED, f"real {name} = {left}{rests}[{position}];")
                left = f"{name} * "
        matrix = ", ".join(f"[{', '.join(row + ['0'] * (K - len(row)))}]" for row in L)
        stan.add(section, f"matrix[{K}, {K}] {self.key} = [{matrix}];")
        return L

    def _add_partials(self, stan: StanWriter, x: Span) -> tuple[str, str]:
        """Define the partial correlations p and sqrt(1 - p^2), and add the prior."""
        partials, rest = f"partial_{self.key}", f"rest_{self.key}"
        stan.constant -= special.betaln(self._shapes, 0.5).sum()
        stan.add(
            TRANSFORMED,
            f"vector[{self.size}] {partials} = tanh({x});",
            f"vector[{self.size}] {rest} = inv(cosh({x}));",
            f"log_weight += 2 * dot_product({stan.data(f'prior_{self.key}', self._shapes)}, log({rest}));",
        )
        return partials, rest

    def element(self, position: int) -> str:
        a, b = (int(index[position]) + 1 for index in np.tril_indices(self.order, -1))
        return f"dot_product({self.key}[{a}], {self.key}[{b}])"

    def read(self, variable: Array) -> Array:
        return np.array([(variable[a] * variable[b]).sum(axis=0) for a in range(self.order) for b in range(a)])

    def point(self, x: Array) -> Point:
        return {self.key: cholesky_factor(np.tanh(x))}

    @property
    def _shapes(self) -> Array:
        return lkj_shapes(self.order, self.priors[0].arguments[0])


def correlation_matrix(values: Array) -> Array:
    """(size, size, ...) from the correlations below the diagonal, (pairs, ...)."""
    size = _order(len(values))
    matrix, (rows, columns) = np.ones((size, size, *values.shape[1:])), np.tril_indices(size, -1)
    matrix[rows, columns] = matrix[columns, rows] = values
    return matrix


def _order(pairs: int) -> int:
    return (1 + isqrt(1 + 8 * pairs)) // 2


def lkj_shapes(size: int, eta: float) -> Array:
    return np.array([eta + (size - 2 - column) / 2 for row in range(size) for column in range(row)])


def cholesky_factor(partials: Array) -> Array:
    """(..., size, size) from (..., pairs). Each partial correlation takes its share of what is left of its row."""
    size = _order(partials.shape[-1])
    L = np.zeros((*partials.shape[:-1], size, size))
    L[..., np.tri(size, k=-1, dtype=bool)] = partials
    left = np.cumprod(np.sqrt(1 - L**2), axis=-1)
    L += np.eye(size)
    L[..., 1:] *= left[..., :-1]
    return L


def partial_correlations(L: Array) -> Array:
    """Of one Cholesky factor, as `cholesky_factor` takes them."""
    left = np.sqrt(np.cumsum(L[:, ::-1] ** 2, axis=1)[:, ::-1])
    below = np.tri(len(L), k=-1, dtype=bool)
    partials: Array = L[below] / left[below]
    return partials
