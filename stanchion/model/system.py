"""A model's rows as one linear system, for Newton's method.

Each parameter of the family that is not constant has a row of `eta`, (dpars, rows): its linear predictor, or, with no
formula, its unconstrained value (a threshold after the first: the log of its distance from the one before). Then
eta = offset + X b + Z u, where `b` has all the free population coefficients and one entry for each free scalar; `u` has
a (levels, effects) array for each grouping. Both are on the priors' scale. A weight `W` is (dpars, dpars, rows).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.families.base import Values
from stanchion.model.links import LINKS
from stanchion.model.parameters.bounds import constrain, unconstrain
from stanchion.model.prior_scale import from_standard, orthogonal_groups, standard_priors
from stanchion.model.spec import Coefficient, Model, Predictor, Scalar


def centred(predictor: Predictor, design: Design) -> Array:
    X = design.X[predictor.dpar]
    return X if predictor.means is None else X - np.array(predictor.means)


def adder(index: Indices, size: int) -> sparse.csc_array:
    """The matrix that sums the rows of another by `index`."""
    return sparse.csc_array((np.ones(len(index)), index, np.arange(len(index) + 1)), shape=(size, len(index)))


class System:
    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design = model, design
        self.scalars = [scalar for scalar in model.scalars if not scalar.prior.is_constant]
        self.dpars = [part.dpar for part in model.predictors] + [scalar.dpar for scalar in self.scalars]
        self.free: list[Coefficient | Scalar] = []  # what each entry of b stands for
        self.X: list[Array] = []  # for each dpar
        self.offset = np.zeros((len(self.dpars), design.rows))
        for d, predictor in enumerate(model.predictors):
            X, priors = centred(predictor, design), standard_priors(predictor)
            self.offset[d] = design.offsets.get(predictor.dpar, 0.0)
            if predictor.joint:
                centre, root = from_standard(predictor)
                self.offset[d] += X @ centre
                X = X @ root
            fixed = np.array([prior.is_constant for prior in priors], dtype=bool)
            self.offset[d] += X[:, fixed] @ np.array([prior.arguments[0] for prior in priors if prior.is_constant])
            self.X.append(np.asfortranarray(X[:, ~fixed]))
            pairs = zip(predictor.coefficients, priors, strict=True)
            self.free += [replace(b, prior=prior) for b, prior in pairs if not prior.is_constant]
        self.X += [np.ones((design.rows, 1))] * len(self.scalars)
        self.free += self.scalars
        ends = np.cumsum([X.shape[1] for X in self.X])
        self.spans = [slice(end - X.shape[1], end) for end, X in zip(ends, self.X, strict=True)]  # of b, by dpar
        groups = orthogonal_groups(model, design).groups
        self.groups = [groups[grouping.name] for grouping in model.groupings]
        self.effect_dpars = [[self.dpars.index(e.dpar) for e in grouping.effects] for grouping in model.groupings]
        self.shapes = [(len(grouping.levels), len(grouping.effects)) for grouping in model.groupings]
        self._adders = [adder(group.index, J) for group, (J, _) in zip(self.groups, self.shapes, strict=True)]

    def values(self, eta: Array) -> Values:
        model = self.model
        linear = {predictor.dpar: eta[d] for d, predictor in enumerate(model.predictors)}
        linear |= {s.dpar: np.array(s.prior.arguments[0], float) for s in model.scalars if s.prior.is_constant}
        for scalar, x in zip(self.scalars, eta[len(model.predictors) :, :1], strict=True):
            below = self.threshold_below.get(scalar.dpar)
            linear[scalar.dpar] = linear[below] + np.exp(x) if below else constrain(x, scalar.prior)
        return Values(linear, {predictor.dpar: LINKS[predictor.link] for predictor in model.predictors})

    @cached_property
    def threshold_below(self) -> dict[str, str]:
        thresholds = [parameter.name for parameter in self.model.family.parameters if parameter.threshold]
        return dict(zip(thresholds[1:], thresholds, strict=False))

    @cached_property
    def typical(self) -> tuple[Array, Array]:
        """For each dpar, a value of eta at which the rows should have a positive density, and a wide spread."""
        scales = self.model.family.scales(self.design.response)
        typical = [scales[p.dpar].on_link(LINKS[p.link]) for p in self.model.predictors]
        for scalar in self.scalars:
            scale, prior = scales[scalar.dpar], scalar.prior
            if below := self.threshold_below.get(scalar.dpar):
                typical.append((float(np.log(max(scale.centre - scales[below].centre, 0.01))), 1.0))
                continue
            inside = prior.bounds[0] < scale.centre < prior.bounds[1]
            value = np.array(scale.centre) if inside else prior.quantile(np.array(0.5))
            typical.append((float(unconstrain(value, prior)), 1.0 if prior.is_bounded else scale.spread))
        centres, spreads = np.array(typical).T
        return centres, spreads

    @cached_property
    def spreads(self) -> Array:
        """For each entry of b, the change that moves eta by about its wide spread."""
        sizes = (np.sqrt(np.einsum("np,np->p", X, X) / len(X) + 1e-300) for X in self.X)
        return np.concatenate([wide / size for wide, size in zip(self.typical[1], sizes, strict=True)])

    def start(self) -> Array:
        """The b that brings eta nearest to its typical value in every row."""
        targets = self.typical[0] - self.offset.mean(axis=1)
        parts = []
        for X, target in zip(self.X, targets, strict=True):
            norms = np.sqrt(np.einsum("np,np->p", X, X)) + 1e-300
            parts.append(np.linalg.lstsq(X.T @ X / np.outer(norms, norms), X.sum(axis=0) / norms)[0] / norms * target)
        return np.concatenate(parts)

    def times(self, b: Array, u: Sequence[Array]) -> Array:
        """X b + Z u"""
        eta = np.array([X @ b[span] for X, span in zip(self.X, self.spans, strict=True)])
        for group, dpars, effects in zip(self.groups, self.effect_dpars, u, strict=True):
            for k, d in enumerate(dpars):
                eta[d] += effects[:, k][group.index] * group.Z[:, k]
        return eta

    def transposed_times(self, v: Array) -> tuple[Array, list[Array]]:
        """X'v and Z'v, for a v shaped like eta."""
        b = np.concatenate([row @ X for row, X in zip(v, self.X, strict=True)])
        return b, [self._adders[g] @ (group.Z * v[self.effect_dpars[g]].T) for g, group in enumerate(self.groups)]

    def XWX(self, W: Array) -> Array:
        return np.vstack([X.T @ self._WX(W[d]) for d, X in enumerate(self.X)])

    def ZWX(self, g: int, W: Array) -> Array:
        """(levels, effects, len(b))"""
        columns = zip(self.groups[g].Z.T, self.effect_dpars[g], strict=True)
        return np.stack([self._adders[g] @ self._WX(W[d] * z) for z, d in columns], axis=1)

    def ZWZ(self, g: int, other: int, W: Array) -> Array:
        """(levels of g, effects of g, effects of other), where `other` is g or a grouping that g is nested in."""
        columns = zip(self.groups[g].Z.T, self.effect_dpars[g], strict=True)
        Z, dpars = self.groups[other].Z, self.effect_dpars[other]
        return np.stack([self._adders[g] @ (Z * (W[d, dpars] * z).T) for z, d in columns], axis=1)

    def ZVZ(self, g: int, other: int, V: Array) -> Array:
        """The covariance of two groupings' parts of eta, shaped like W, from that of their effects, shaped like ZWZ."""
        one, two = self.groups[g], self.groups[other]
        total = np.zeros((len(self.dpars), *self.offset.shape))
        for (a, d), (b, e) in product(enumerate(self.effect_dpars[g]), enumerate(self.effect_dpars[other])):
            total[d, e] += one.Z[:, a] * V[:, a, b][one.index] * two.Z[:, b]
        return total

    def _WX(self, weights: Array) -> Array:
        return np.hstack([X * w[:, None] for X, w in zip(self.X, weights, strict=True)])
