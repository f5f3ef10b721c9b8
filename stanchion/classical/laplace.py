"""The likelihood of a model with group effects, by Laplace's approximation, which is exact for a linear model.

With the effects written as R u for standard normal u, and A = Z R,

    cost = -loglik(eta) + u'u / 2 + log det(H) / 2,    H = I + A'W A,

at the mode of u, where W is the rows' observed information. The gradient follows the mode's movement by the implicit
function theorem, and so costs about as much as the value however many parameters there are (Kristensen et al. 2016).
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.classical.elimination import Elimination, SparsityPattern
from stanchion.classical.parameters import ParameterVector
from stanchion.model.derivatives import observed
from stanchion.model.step_sizes import first_steps, shortened
from stanchion.model.system import System
from stanchion.numerics.cholesky import semi_definite
from stanchion.numerics.line_search import backtrack

ROUNDING = 1e-10  # This is the relative error that the rows' numerical derivatives leave in a cost.


@dataclass(frozen=True)
class EffectLayout:
    """Where the effects lie in u. Effects are ordered by grouping, the one with the most values first."""

    groupings: list[int]
    order: Indices  # each effect's place among the model's
    starts: Indices  # of the groupings in u, and its length
    positions: Indices  # (effects, rows)

    @classmethod
    def of(cls, system: System) -> "EffectLayout":
        levels, widths = np.array(system.shapes).T
        groupings = [int(g) for g in np.argsort(-levels * widths, kind="stable")]
        starts = np.cumsum([0, *(levels * widths)[groupings]])
        order = [widths[:g].sum() + np.arange(widths[g]) for g in groupings]
        positions = [
            start + system.level_index(g) * widths[g] + np.arange(widths[g])[:, None]
            for g, start in zip(groupings, starts, strict=False)
        ]
        return cls(groupings, np.concatenate(order), starts, np.vstack(positions))


@dataclass(frozen=True)
class Mode:
    u: Array
    cost: float  # without the log-determinant
    eta: Array
    score: Array
    W: Array


class Laplace:
    """Call it with x for the negative log-likelihood and its gradient. Each mode is sought from the last one."""

    def __init__(self, parameters: ParameterVector, steps: Array | None = None) -> None:
        self.parameters, self.system = parameters, parameters.system
        system = self.system
        self.steps = first_steps(system) if steps is None else steps
        self.layout = layout = EffectLayout.of(system)
        self.size = int(layout.starts[-1])
        self.pattern = SparsityPattern(layout.positions, self.size, *system.shapes[layout.groupings[0]])
        dpars = np.concatenate(system.effect_dpars)[layout.order]
        self.varying = np.unique(dpars)  # the dpars that have effects
        Z = (parameters.transform.T @ np.vstack([group.Z.T for group in system.groups]))[layout.order]
        self.Z = (self.varying[:, None] == dpars)[:, :, None] * Z  # (varying, effects, rows)
        self._u: Array = np.zeros(self.size)

    @np.errstate(all="ignore")
    def __call__(self, x: Array) -> tuple[float, Array]:
        p, order, positions, varying = self.parameters, self.layout.order, self.layout.positions, self.varying
        correlation_root, derivatives = p.correlation_root(x)
        A = self._scaled(x[p.sds, None] * correlation_root)
        try:
            mode, H = self._mode(x, A)
        except np.linalg.LinAlgError:
            return np.inf, np.zeros_like(x)

        C = np.einsum("dkn,kln->dln", A, H.row_inverses())  # the covariance of each row's eta with its u
        by_eta = self._determinant_gradient(mode.eta, np.einsum("dkn,ekn->den", C, A))
        adjoint = H.solve(self._gather(A, by_eta))[positions]
        by_eta -= mode.score + np.einsum("den,en->dn", mode.W[:, varying], np.einsum("ekn,kn->en", A, adjoint))
        by_A = by_eta[varying, None] * mode.u[positions] + mode.score[varying, None] * adjoint
        by_A += np.einsum("den,ekn->dkn", mode.W[varying][:, varying], C)
        by_root = np.empty_like(correlation_root)
        by_root[order[:, None], order] = (self.Z @ by_A.swapaxes(1, 2)).sum(axis=0)
        gradient = [
            *(row @ X for row, X in zip(by_eta, self.system.X, strict=True)),
            (by_root * correlation_root).sum(axis=1),
            np.einsum("akl,kl->a", derivatives, x[p.sds, None] * by_root),
        ]
        return mode.cost + H.log_determinant / 2, np.concatenate(gradient)

    def curvature(self, x: Array, basis: Array) -> Array:
        """The Hessian along the columns of `basis`, from differences of the gradient."""
        rows = np.array([self(x + 0.01 * step)[1] - self(x - 0.01 * step)[1] for step in basis.T]) @ basis / 0.02
        result: Array = (rows + rows.T) / 2
        return result

    @np.errstate(all="ignore")
    def adapt_steps(self, x: Array) -> None:
        with suppress(np.linalg.LinAlgError):  # Without a mode there is nothing to judge the steps by.
            mode, _ = self._mode(x, self._scaled(self.parameters.own_root(x)))
            self.steps = shortened(self.system, mode.eta, self.steps, mode.W)

    def effects(self, x: Array) -> list[tuple[Array, Array, Array]]:
        """For each grouping: its effects' modes and variances (levels, effects), and the modes' derivatives in b."""
        system, layout, root = self.system, self.layout, self.parameters.root(x)
        A = self._scaled(self.parameters.own_root(x))
        mode, H = self._mode(x, A)
        AWX = [self._gather(A, mode.W[:, d] * column) for d, X in enumerate(system.X) for column in X.T]
        derivatives = -np.array([H.solve(column) for column in AWX]).reshape(len(AWX), self.size).T
        inverses, results, first = H.row_inverses(), {}, 0
        for g, start, end in zip(layout.groupings, layout.starts, layout.starts[1:], strict=False):
            shape = system.shapes[g]
            own = slice(first, first := first + shape[1])
            R = root[layout.order[own]][:, layout.order[own]]
            covariances = np.tile(np.eye(shape[1]), (shape[0], 1, 1))
            covariances[system.level_index(g)] = np.moveaxis(inverses[own, own], 2, 0)
            results[g] = (
                mode.u[start:end].reshape(shape) @ R.T,
                np.einsum("ak,jkl,al->ja", R, covariances, R),
                R @ derivatives[start:end].reshape(*shape, len(AWX)),
            )
        return [results[g] for g in sorted(results)]

    def _scaled(self, root: Array) -> Array:
        A: Array = root[self.layout.order][:, self.layout.order].T @ self.Z
        return A

    def _gather(self, A: Array, v: Array) -> Array:
        """A'v, for a v shaped like eta."""
        return np.bincount(
            self.layout.positions.ravel(), np.einsum("dkn,dn->kn", A, v[self.varying]).ravel(), self.size
        )

    def _eliminate(self, A: Array, W: Array) -> Elimination:
        return Elimination(self.pattern, np.einsum("dkn,dln->kln", A, np.einsum("den,eln->dln", W, A)))

    def _mode(self, x: Array, A: Array) -> tuple[Mode, Elimination]:
        """Start from the last mode, or afresh if that was left by a trial so far off that it is no help."""
        try:
            return self._newton(x, A, self._u)
        except np.linalg.LinAlgError:
            return self._newton(x, A, np.zeros(self.size))

    def _newton(self, x: Array, A: Array, start: Array) -> tuple[Mode, Elimination]:
        """Newton's method, keeping each factorisation for as long as it makes quick progress."""
        system, varying = self.system, self.varying
        population = system.offset + system.times(x[self.parameters.b], [np.zeros(shape) for shape in system.shapes])

        def at(u: Array) -> Mode:
            eta = population.copy()
            eta[varying] += np.einsum("dkn,kn->dn", A, u[self.layout.positions])
            rows, score, W = observed(system, eta, step=self.steps)
            return Mode(u, float(u @ u / 2 - rows.sum()), eta, score, W)

        def downhill(mode: Mode, step: Array, slack: float) -> tuple[float, Mode] | None:
            """Only the full step may raise the cost, and only by the slack."""
            return backtrack(
                lambda length: at(mode.u + length * step),
                lambda length, trial: trial.cost < mode.cost + slack * (length == 1),
                tries=20,
            )

        mode = at(start)
        H, factored, last = None, mode.W, np.inf
        for _ in range(100 if np.isfinite(mode.cost) else 0):
            gradient, W = self._gather(A, mode.score) - mode.u, mode.W[varying][:, varying]
            if H is None:
                try:
                    H, factored = self._eliminate(A, W), W
                except np.linalg.LinAlgError:
                    # Away from the mode, a row's log-likelihood need not be concave. In a heavy tail the size of its
                    # curvature is the weight of iteratively reweighted least squares, which leads back in a few steps.
                    factored = semi_definite(np.where(np.eye(len(W))[:, :, None], np.abs(W), W))
                    H = self._eliminate(A, factored)
            step, rounding = H.solve(gradient), ROUNDING * abs(mode.cost)
            gain = float(gradient @ step)
            if gain < 1e-16 or last / 2 < gain < 1e-8 + rounding:  # the second is as near as rounding allows
                self._u = mode.u
                unchanged = np.abs(W - factored).max() <= 1e-8 * np.abs(W).max()
                # Where the information is huge, even this last step moves the scores, from which the gradient is taken.
                change = np.einsum("dkn,kn->dn", A, step[self.layout.positions])
                score = mode.score - np.einsum("den,en->dn", mode.W[:, varying], change)
                return replace(mode, u=mode.u + step, score=score), H if unchanged else self._eliminate(A, W)
            if (found := downhill(mode, step, slack=1e-6 + rounding)) is None:
                break
            before, mode = mode, found[1]
            if gain > 1e-3 * last or (
                gain > 1e-3 and np.abs(mode.W - before.W)[varying][:, varying].max() > 1e-6 * W.max()
            ):
                H = None
            last = gain
        raise np.linalg.LinAlgError("The effects have no mode.")

    def _determinant_gradient(self, eta: Array, variances: Array) -> Array:
        """The derivative of log det(H) / 2 in each row's eta, through that row's W."""
        derivatives = np.empty_like(eta)
        for d, step in enumerate(np.diag(2 * self.steps * self.system.typical[1])[:, :, None]):
            up, down = (observed(self.system, eta + sign * step, step=self.steps)[2] for sign in (1, -1))
            change = up - down
            derivatives[d] = np.einsum("den,den->n", variances, change[self.varying][:, self.varying]) / (4 * step[d])
        return derivatives
