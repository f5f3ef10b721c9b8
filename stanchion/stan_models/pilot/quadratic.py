"""A quadratic stand-in for the log posterior of the population parameters `theta` and group effects `u`.

With B B' = (X'WX + prior precision)^-1 and G = Z'WX B, the precision of u once theta is swept out is H - G G', where
H = Z'WZ + Sigma^-1. Within a hierarchy of nested factors H is solved exactly, finest factor first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from stanchion.arrays import Array
from stanchion.model.loadings import adder
from stanchion.model.system import System
from stanchion.stan_models.pilot.nesting import Hierarchy

type ByGrouping = Mapping[int, Array]  # (levels, effects, columns) for each member of a hierarchy


def inverse(blocks: Array) -> Array:
    """Of each of a stack of matrices."""
    return 1 / blocks if blocks.shape[-1] == 1 else np.linalg.inv(blocks)


def inner(left: ByGrouping, right: ByGrouping) -> Array:
    """left' right"""
    return np.sum([np.tensordot(left[g], right[g], axes=([0, 1], [0, 1])) for g in left], axis=0)


class HierarchySolver:
    """H for one hierarchy. `information[g, a]` is Z_g'W Z_a by level of g, for a = g and each member above it."""

    def __init__(
        self, hierarchy: Hierarchy, information: Mapping[tuple[int, int], Array], precisions: Sequence[Array]
    ) -> None:
        self.hierarchy = hierarchy
        self.reduced = dict(information)  # once the members below have been eliminated
        self.variance: dict[int, Array] = {}  # of each level's effects, given those above
        self._adders = {(g, a): adder(up, len(information[a, a])) for (g, a), up in hierarchy.parents.items()}
        for g in hierarchy.members:
            self.variance[g] = inverse(self.reduced[g, g] + precisions[g])
            for a in hierarchy.above(g):
                gain = self.reduced[g, a].mT @ self.variance[g]
                for c in (a, *hierarchy.above(a)):
                    self.reduced[a, c] = self.reduced[a, c] - self._up(g, a, gain @ self.reduced[g, c])

    def solve(self, right: ByGrouping) -> dict[int, Array]:
        x = {g: right[g] for g in self.hierarchy.members}
        for g in self.hierarchy.members:
            x[g] = self.variance[g] @ x[g]
            for a in self.hierarchy.above(g):
                x[a] = x[a] - self._up(g, a, self.reduced[g, a].mT @ x[g])
        for g in reversed(self.hierarchy.members):
            for a in self.hierarchy.above(g):
                x[g] = x[g] - self.variance[g] @ (self.reduced[g, a] @ x[a][self.hierarchy.parents[g, a]])
        return x

    def covariances(self) -> dict[tuple[int, int], Array]:
        """The blocks of H^-1 between each level and itself or a level above it, by Takahashi's recursion."""
        blocks: dict[tuple[int, int], Array] = {}
        for g in reversed(self.hierarchy.members):
            above, parents = self.hierarchy.above(g), self.hierarchy.parents
            gains = {c: self.variance[g] @ self.reduced[g, c] for c in above}
            for a in above:
                between = {
                    c: blocks[c, a][parents[g, c]] if (c, a) in blocks else blocks[a, c][parents[g, a]].mT
                    for c in above
                }
                blocks[g, a] = -np.sum([gains[c] @ between[c] for c in above], axis=0)
            blocks[g, g] = self.variance[g] - np.sum([gains[c] @ blocks[g, c].mT for c in above], axis=0)
        return blocks

    def _up(self, g: int, a: int, blocks: Array) -> Array:
        total: Array = self._adders[g, a] @ blocks.reshape(len(blocks), -1)
        return total.reshape(-1, *blocks.shape[1:])


def level_information(system: System, hierarchy: Hierarchy, W: Array) -> dict[tuple[int, int], Array]:
    return {(g, a): system.ZWZ(g, a, W) for g in hierarchy.members for a in (g, *hierarchy.above(g))}


def root_of_inverse(precision: Array) -> Array:
    """An upper triangular B with B B' = precision^-1, however unequal the units of its rows."""
    scale = np.sqrt(np.diag(precision))
    root: Array = np.linalg.inv(np.linalg.cholesky(precision / np.outer(scale, scale))).T / scale[:, None]
    return root


@dataclass(frozen=True)
class Sweep:
    """What one hierarchy shares with theta."""

    solver: HierarchySolver
    G: dict[int, Array]
    solved: dict[int, Array]  # H^-1 G
    overlap: Array  # G'H^-1 G, whose eigenvalues say how fully the hierarchy can imitate each direction of theta


class Quadratic:
    """`jacobian` is that of the system's b in theta."""

    def __init__(
        self,
        system: System,
        hierarchies: Sequence[Hierarchy],
        W: Array,
        jacobian: Array,
        prior_precision: Array,
        precisions: Sequence[Array],
    ) -> None:
        self.system, self.W, self.jacobian = system, W, jacobian
        self.prior_precision, self.precisions = prior_precision, precisions
        self.B = root_of_inverse(jacobian.T @ system.XWX(W) @ jacobian + np.diag(prior_precision))
        self.information = {
            pair: M for hierarchy in hierarchies for pair, M in level_information(system, hierarchy, W).items()
        }
        self.sweeps = []
        for hierarchy in hierarchies:
            solver = HierarchySolver(hierarchy, self.information, precisions)
            G = {g: system.ZWX(g, W) @ (jacobian @ self.B) for g in hierarchy.members}
            solved = solver.solve(G)
            self.sweeps.append(Sweep(solver, G, solved, inner(G, solved)))

    def newton_step(self, theta: Array, u: Sequence[Array]) -> tuple[Array, list[Array]]:
        """Solve for this gradient: directly with one hierarchy, and by conjugate gradients with crossed ones."""
        if len(self.sweeps) <= 1:
            return self._solve_uncoupled(theta, u)
        gradient = _join(theta, u)
        shape = (len(gradient), len(gradient))
        matrix = LinearOperator(shape, lambda x: _join(*self._times(*self._split(x))), dtype=float)
        guide = LinearOperator(shape, lambda x: _join(*self._solve_uncoupled(*self._split(x))), dtype=float)
        return self._split(cg(matrix, gradient, M=guide, rtol=1e-4, maxiter=50)[0])

    def _solve_uncoupled(self, theta: Array, u: Sequence[Array]) -> tuple[Array, list[Array]]:
        white = theta @ self.B
        step, swept = dict[int, Array](), white
        for sweep in self.sweeps:
            x = sweep.solver.solve({g: (u[g] - G @ white)[:, :, None] for g, G in sweep.G.items()})
            along = np.linalg.solve(np.eye(len(white)) - sweep.overlap, inner(sweep.G, x))[:, 0]  # Woodbury
            step |= {g: x[g][:, :, 0] + sweep.solved[g] @ along for g in x}
            swept = swept - along
        return self.B @ swept, [step[g] for g in range(len(u))]

    def _times(self, theta: Array, u: Sequence[Array]) -> tuple[Array, list[Array]]:
        eta = self.system.times(self.jacobian @ theta, u)
        b, parts = self.system.transposed_times(np.einsum("den,en->dn", self.W, eta))
        penalised = [part + x @ Q for part, x, Q in zip(parts, u, self.precisions, strict=True)]
        return b @ self.jacobian + self.prior_precision * theta, penalised

    def _split(self, x: Array) -> tuple[Array, list[Array]]:
        shapes = self.system.shapes
        theta, *parts = np.split(x, np.cumsum([len(self.B), *(J * K for J, K in shapes[:-1])]))
        return theta, [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _join(theta: Array, u: Sequence[Array]) -> Array:
    return np.concatenate([theta, *(part.ravel() for part in u)])
