"""Rows in groups that the fit has not seen: one new group, or the average over all that there could be."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design, GroupDesign
from stanchion.model.draws import Draws
from stanchion.model.families.base import Values
from stanchion.numerics.cholesky import cholesky
from stanchion.posterior.blocks import blocks
from stanchion.posterior.streams import stream

MOST_NODES = 1024
TOLERANCE = 1e-3  # between two rules, of which the finer is kept


def with_new_levels(draws: Draws, design: Design, seed: int) -> tuple[Draws, Design]:
    """The draws and design with effects for only these rows' levels.

    The effects of an unseen level depend on nothing but the seed and the level's name.
    """
    effects, groups = dict(draws.effects), dict(design.groups)
    for grouping in draws.model.groupings:
        if (group := groups.get(grouping.name)) and group.new_levels:
            levels, index = np.unique(group.index, return_inverse=True)
            seen, L = levels[levels < len(grouping.levels)], cholesky(draws.covariance(grouping))
            parts = [effects[grouping.name][:, seen]]
            for level in levels[len(seen) :] - len(grouping.levels):
                rng = stream(seed, grouping.name, group.new_levels[level])
                parts.append(np.einsum("iks,ks->is", L, rng.standard_normal(L.shape[1:]))[:, None])
            effects[grouping.name], groups[grouping.name] = np.concatenate(parts, axis=1), GroupDesign(index, group.Z)
    return replace(draws, effects=effects), replace(design, groups=groups)


@dataclass(frozen=True)
class EffectDistribution:
    """The normal distribution, over the population of groups, of what they add to some rows' linear predictors."""

    dpars: list[str]
    L: Array  # the root of its covariance: (dpars, dpars, rows, draws)

    @staticmethod
    def of(draws: Draws, groups: Mapping[str, GroupDesign], values: Values) -> "EffectDistribution":
        groupings = [grouping for grouping in draws.model.groupings if grouping.name in groups]
        dpars = [dpar for dpar in values.links if any(e.dpar == dpar for g in groupings for e in g.effects)]
        covariance = np.zeros((len(dpars), len(dpars), *values.shape))
        for grouping in groupings:
            owns = np.array([[effect.dpar == dpar for effect in grouping.effects] for dpar in dpars])
            Z = groups[grouping.name].Z * owns.reshape(len(dpars), 1, len(grouping.effects))
            covariance += np.tensordot(np.einsum("pni,qnj->pqnij", Z, Z), draws.covariance(grouping))
        return EffectDistribution(dpars, cholesky(covariance))

    def draw(self, values: Values, rng: np.random.Generator) -> Values:
        """Add the effects of a new group to the linear predictors, independently for each row and draw."""
        return self._moved(values, np.einsum("pq...,q...->p...", self.L, rng.standard_normal(self.L.shape[1:])))

    def average(self, function: Callable[[Values], Array], values: Values) -> Array:
        """Average a function over the population of groups by quadrature, leaving out nodes where it is NaN.

        The function maps values of shape (nodes, rows, draws) to (nodes, ..., draws). A finer rule is applied to the
        draws that have not converged, and to every draw whose groups vary more than theirs.
        """
        if not self.dpars:
            return function(replace(values, linear={name: value[None] for name, value in values.linear.items()}))[
                0, ...
            ]
        widths, (first, *finer) = (self.L**2).sum(axis=(0, 1, 2)), _rules(len(self.dpars))
        active = np.arange(len(widths))
        result = self._by_rule(function, values, active, *first)
        for rule in finer:
            estimate = self._by_rule(function, values, active, *rule)
            moved = ~np.isclose(estimate, result[..., active], rtol=TOLERANCE, atol=1e-12, equal_nan=True)
            result[..., active] = estimate
            if not moved.any():
                break
            doubtful = moved.reshape(-1, len(active)).any(axis=0)
            active = active[widths[active] >= widths[active[doubtful]].min()]
        return result

    @np.errstate(all="ignore")
    def _by_rule(
        self, function: Callable[[Values], Array], values: Values, which: Indices, nodes: Array, weights: Array
    ) -> Array:
        L = self.L[..., which]
        values = replace(values, linear={name: value[None, :, which] for name, value in values.linear.items()})
        total = lost = np.zeros(())
        for some in blocks(len(nodes), L[0, 0].size):
            terms = function(self._moved(values, np.einsum("pqns,kq->pkns", L, nodes[some])))
            if (undefined := np.isnan(terms)).any():
                terms, lost = np.where(undefined, 0, terms), lost + np.tensordot(weights[some], undefined, 1)
            total = total + np.tensordot(weights[some], terms, 1)
        return np.where(lost < 1 - 1e-9, total / (1 - lost), np.nan)

    def _moved(self, values: Values, shifts: Array) -> Values:
        moved = {dpar: values.linear[dpar] + shift for dpar, shift in zip(self.dpars, shifts, strict=True)}
        return replace(values, linear={**values.linear, **moved})


@cache
def _rules(dimensions: int) -> list[tuple[Array, Array]]:
    """Ever finer nodes and weights for a standard normal: Gauss-Hermite grids, or Sobol points in many dimensions."""
    if dimensions > 3:
        nodes = special.ndtri(stats.qmc.Sobol(dimensions, rng=0).random(MOST_NODES // 2))
        return [
            (np.zeros((1, dimensions)), np.ones(1)),
            (np.vstack([nodes, -nodes]), np.full(MOST_NODES, 1 / MOST_NODES)),
        ]
    rules = []
    for size in (1, 3, 5, 10, 18, 32, 64, 128):
        if size**dimensions <= MOST_NODES:
            nodes, weights = special.roots_hermitenorm(size)
            grid = np.array(list(product(range(size), repeat=dimensions)))
            rules.append((nodes[grid], (weights / weights.sum())[grid].prod(axis=1)))
    return rules
