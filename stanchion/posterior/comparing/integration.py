"""Integrate out the group effects that some held-out rows bear on, separately in each draw of everything else.

Let A(w) be the integral, over those effects, of their prior times the likelihood of all rows that share them, with the
held-out rows at weight w. Then A(1) / A(0) is the density of the held-out rows given the other rows and the remaining
parameters, and it varies far less between draws than their likelihood does.

Each A is estimated by importance sampling around its mode, from a few standardised points that both share. One point
is the draw's own effects. That makes the ratio an exact importance ratio on an extended space (as in conditional
importance sampling; Andrieu, Doucet and Holenstein 2010), so a poor approximation adds noise, which the Pareto k sees,
but no bias. Where the likelihood is normal in the effects there is no noise either.

Effects are whitened by their prior: u = L v, with v standard normal. Draws lie along the last axis.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stanchion.arrays import Array, Indices, Mask
from stanchion.model.derivatives import differences
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.grouping import Grouping
from stanchion.numerics.cholesky import cholesky, semi_definite, solve_triangular
from stanchion.numerics.logarithms import EXTREME, log_mean_exp
from stanchion.numerics.newton import maximise_each
from stanchion.posterior.blocks import as_columns, blocks, take_draws
from stanchion.posterior.weights import weighted

POINTS = 6
DEGREES_OF_FREEDOM = 6  # of the t distribution that the points come from
MOST_EFFECTS = 64
MOST_STEPS = 15


def reweighted(design: Design, held: Mask, weight: float) -> Design:
    weights = np.where(held, weight, 1.0) * (1 if design.response.weights is None else design.response.weights)
    return weighted(design, weights)


@dataclass(frozen=True)
class Neighbourhood:
    """The levels whose effects are integrated out, and the rows that have any of them."""

    fitted: Draws  # only for a start and a scale, which must be the same whichever draws are integrated
    levels: tuple[tuple[Grouping, int], ...]
    design: Design
    held: Mask

    @property
    def work(self) -> int:
        """About how many densities `log_ratio` evaluates, with its algebra counted at the same rate."""
        dpars, effects = len(self._dpars), len(self._loadings[0, 0])
        step = (self.design.rows + 2) * (1 + dpars + dpars**2 + (dpars * effects) ** 2 // 50) + effects**3 // 10
        return 2 * self.fitted.count * (4 * step + POINTS * (self.design.rows + 2 * effects))

    def log_ratio(self, draws: Draws, own: float, other: float, rng: np.random.Generator) -> Array:
        """log A(other) / A(own), in the draws of a fit that gave the held-out rows the weight `own`."""
        width = self.design.rows * len(self._dpars) ** 2 + len(self._start) ** 2
        pieces = (take_draws(draws, piece) for piece in blocks(draws.count, width, 2**17))
        return np.concatenate([self._log_ratio(piece, own, other, rng) for piece in pieces])

    @np.errstate(all="ignore")
    def _log_ratio(self, draws: Draws, own: float, other: float, rng: np.random.Generator) -> Array:
        effects = self._effects(draws)
        L, at = np.zeros((len(effects), *effects.shape)), 0
        for grouping, _ in self.levels:
            span = slice(at, at := at + len(grouping.effects))
            L[span, span] = cholesky(draws.covariance(grouping))
        values = draws.values(self.design)
        rest = np.array([values.linear[dpar] for dpar in self._dpars]) - self._loadings @ effects
        modes, start = {}, solve_triangular(L, np.broadcast_to(self._start[:, None], effects.shape))
        for weight in sorted((own, other), reverse=True):
            integrand = _Integrand(self, draws, reweighted(self.design, self.held, weight), rest, L)
            start, C = integrand.mode(start)
            modes[weight] = integrand, start, C

        _, mode, C = modes[own]
        drawn = np.where(np.einsum("iis->is", L) > 0, solve_triangular(L, effects), rng.standard_normal(effects.shape))
        points = rng.standard_normal((POINTS, *effects.shape))
        points /= np.sqrt(rng.chisquare(DEGREES_OF_FREEDOM, (POINTS, 1, draws.count)) / DEGREES_OF_FREEDOM)
        points[0] = np.einsum("kis,ks->is", C, drawn - mode)
        proposal = -(DEGREES_OF_FREEDOM + len(effects)) / 2 * np.log1p((points**2).sum(axis=1) / DEGREES_OF_FREEDOM)
        logs = {}
        for weight, (integrand, mode, C) in modes.items():
            densities = np.array(
                [integrand.log_density(mode + solve_triangular(C, z, transposed=True)) for z in points]
            )
            logs[weight] = log_mean_exp((densities - proposal).T) - np.log(np.einsum("iis->is", C)).sum(axis=0)
        result: Array = logs[other] - logs[own]
        return result

    def _effects(self, draws: Draws) -> Array:
        return np.concatenate([draws.effects[grouping.name][:, level] for grouping, level in self.levels])

    @cached_property
    def _dpars(self) -> list[str]:
        return list(dict.fromkeys(effect.dpar for grouping, _ in self.levels for effect in grouping.effects))

    @cached_property
    def _loadings(self) -> Array:
        """What each effect adds to each linear predictor: (dpars, rows, effects)."""
        columns = [
            np.outer([effect.dpar == dpar for dpar in self._dpars], group.Z[:, k] * (group.index == level))
            for grouping, level in self.levels
            for group in [self.design.groups[grouping.name]]
            for k, effect in enumerate(grouping.effects)
        ]
        return np.stack(columns, axis=2)

    @cached_property
    def _start(self) -> Array:
        return np.median(self._effects(self.fitted), axis=1)

    @cached_property
    def _steps(self) -> Array:
        """The finite-difference step in each linear predictor, which is a small part of how far the effects move it."""
        spread = np.median(np.abs(self._effects(self.fitted) - self._start[:, None]), axis=1)
        steps: Array = 1e-2 * (np.abs(self._loadings) @ spread).max(axis=1)
        return np.where(steps > 0, steps, 1e-4)


class _Integrand:
    """The prior of the whitened effects times the rows' likelihood, in each of some draws."""

    def __init__(self, around: Neighbourhood, draws: Draws, design: Design, rest: Array, L: Array) -> None:
        self.model, self.response, self.values = draws.model, as_columns(design.response), draws.values(design)
        self.dpars, self.Z, self.steps = around._dpars, around._loadings, around._steps
        self.rest, self.L = rest, L  # `rest` is the linear predictors without the effects: (dpars, rows, draws)

    def log_density(self, v: Array) -> Array:
        return _log_density(self._rows(self._linear(v, slice(None)), slice(None)), v)

    def mode(self, start: Array) -> tuple[Array, Array]:
        """The mode by damped Newton steps, and the Cholesky factor of the curvature. No draw depends on another."""
        best, C = maximise_each(self._expansion, start, MOST_STEPS, tolerance=0.1)
        failed = ~(np.einsum("iis->is", C) > 0).all(axis=0) | ~np.isfinite(best).all(axis=0)
        best[:, failed], C[:, :, failed] = 0, np.eye(len(best))[:, :, None]
        return best, C

    def _expansion(self, v: Array, which: Indices) -> tuple[Array, Array, Array]:
        eta, L = self._linear(v, which), self.L[:, :, which]
        rows, score, information = differences(
            lambda at: self._rows(at.reshape(eta.shape), which).ravel(), eta.reshape(len(eta), -1), self.steps, True
        )
        W = semi_definite(information).reshape(len(eta), *eta.shape)
        gradient = np.einsum("pni,pns->is", self.Z, score.reshape(eta.shape))
        curvature = np.tensordot(np.einsum("pni,qnj->ijpqn", self.Z, self.Z), W, axes=3)
        whitened = np.einsum("kis,kjs->ijs", L, np.einsum("kls,ljs->kjs", curvature, L))
        return (
            _log_density(rows.reshape(eta.shape[1:]), v),
            np.einsum("kis,ks->is", L, gradient) - v,
            whitened + np.eye(len(v))[:, :, None],
        )

    def _linear(self, v: Array, which: Indices | slice) -> Array:
        result: Array = self.rest[:, :, which] + self.Z @ np.einsum("iks,ks->is", self.L[:, :, which], v)
        return result

    def _rows(self, eta: Array, which: Indices | slice) -> Array:
        fixed = {name: value[:, which] for name, value in self.values.linear.items() if name not in self.dpars}
        values = replace(self.values, linear=fixed | dict(zip(self.dpars, eta, strict=True)))
        return self.model.log_likelihood(self.response, values)


def _log_density(rows: Array, v: Array) -> Array:
    result: Array = np.fmax(rows.sum(axis=0) - (v**2).sum(axis=0) / 2, -EXTREME)
    return result


def neighbourhoods(draws: Draws, design: Design, kept: Mask, held: Mask) -> Iterator[Neighbourhood]:
    """Yield ever wider neighbourhoods of the held-out rows, starting with the grouping that has the fewest rows."""
    shared = []
    for grouping in draws.model.groupings:
        index = design.groups[grouping.name].index
        levels = np.unique(index[held])
        shared.append((np.isin(index, levels) & (kept | held), [(grouping, int(level)) for level in levels]))
    shared.sort(key=lambda entry: int(entry[0].sum()))
    rows, chosen = held, list[tuple[Grouping, int]]()
    for more_rows, more in shared:
        if sum(len(grouping.effects) for grouping, _ in chosen + more) <= MOST_EFFECTS:
            rows, chosen = rows | more_rows, chosen + more
            positions = np.flatnonzero(rows)
            yield Neighbourhood(draws, tuple(chosen), design.take(positions), held[positions])
