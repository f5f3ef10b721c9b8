"""Rows in groups that the fit has not seen: one new group, or the average over all that there could be."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

from stanchion.arrays import Array
from stanchion.model.design import Design, GroupDesign
from stanchion.model.draws import Draws
from stanchion.model.families.base import Values
from stanchion.posterior.covariance import root
from stanchion.posterior.streams import stream

MOST_NODES = 1024
TOLERANCE = 1e-4


def with_new_levels(draws: Draws, design: Design, seed: int) -> tuple[Draws, Design]:
    """Effects for just these rows' levels. Those of an unseen one follow from the seed and its name alone."""
    effects, groups = dict(draws.effects), dict(design.groups)
    for grouping in draws.model.groupings:
        if (group := groups.get(grouping.name)) and group.new_levels:
            levels, index = np.unique(group.index, return_inverse=True)
            seen, L = levels[levels < len(grouping.levels)], root(draws.covariance(grouping))
            parts = [effects[grouping.name][:, seen]]
            for level in levels[len(seen) :] - len(grouping.levels):
                rng = stream(seed, grouping.name, group.new_levels[level])
                parts.append(np.einsum("iks,ks->is", L, rng.standard_normal(L.shape[1:]))[:, None])
            effects[grouping.name], groups[grouping.name] = np.concatenate(parts, axis=1), GroupDesign(index, group.Z)
    return replace(draws, effects=effects), replace(design, groups=groups)


@dataclass(frozen=True)
class Spread:
    """The normal distribution, over the population of groups, of what they add to some rows' linear predictors."""

    dpars: list[str]
    L: Array  # the root of its covariance: (dpars, dpars, rows, draws)

    @staticmethod
    def of(draws: Draws, groups: Mapping[str, GroupDesign], values: Values) -> "Spread":
        groupings = [grouping for grouping in draws.model.groupings if grouping.name in groups]
        dpars = [dpar for dpar in values.links if any(e.dpar == dpar for g in groupings for e in g.effects)]
        covariance = np.zeros((len(dpars), len(dpars), *values.shape))
        for grouping in groupings:
            owns = np.array([[effect.dpar == dpar for effect in grouping.effects] for dpar in dpars])
            Z = groups[grouping.name].Z * owns.reshape(len(dpars), 1, len(grouping.effects))
            covariance += np.tensordot(np.einsum("pni,qnj->pqnij", Z, Z), draws.covariance(grouping))
        return Spread(dpars, root(covariance))

    def draw(self, values: Values, rng: np.random.Generator) -> Values:
        """With a group of its own for each row and draw."""
        return self._moved(values, np.einsum("pq...,q...->p...", self.L, rng.standard_normal(self.L.shape[1:])))

    def average(self, function: Callable[[Values], Array], values: Values) -> Array:
        """By the coarsest rule that a finer one confirms, in the draws where groups differ most."""
        if not self.dpars:
            return function(values)
        widest = np.argsort((self.L**2).sum(axis=(0, 1, 2)))[-32:]
        sample = Spread(self.dpars, self.L[..., widest])
        at = replace(values, linear={name: value[:, widest] for name, value in values.linear.items()})
        rules = _rules(len(self.dpars))
        chosen, estimate = rules[0], sample._by_rule(function, at, *rules[0])
        for rule in rules[1:]:
            finer = sample._by_rule(function, at, *rule)
            if np.allclose(estimate, finer, rtol=TOLERANCE, atol=0, equal_nan=True):
                break
            chosen, estimate = rule, finer
        return self._by_rule(function, values, *chosen)

    def _by_rule(self, function: Callable[[Values], Array], values: Values, nodes: Array, weights: Array) -> Array:
        terms: Iterator[Array] = (
            weight * function(self._moved(values, np.einsum("pq...,q->p...", self.L, node)))
            for node, weight in zip(nodes, weights, strict=True)
        )
        return sum(terms, next(terms))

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
    for size in (1, 3, 6, 10, 16, 32, 64, 128):
        if size**dimensions <= MOST_NODES:
            nodes, weights = special.roots_hermitenorm(size)
            grid = np.array(list(product(range(size), repeat=dimensions)))
            rules.append((nodes[grid], (weights / weights.sum())[grid].prod(axis=1)))
    return rules
