"""A model's rows as one linear system, for Newton's method.

Each parameter of a family that is not constant has a row of `eta`, (dpars, rows): its linear predictor or, with no
formula, its unconstrained value. Then eta = offset + X b + Z u. `b` has the free coefficients, those of the terms'
unpenalised columns, and an entry for each free scalar. `u` has a (levels, effects) array for each set of normal
effects. Both are on the priors' scale. A weight `W` is (dpars, dpars, rows).

`theta` has the unconstrained values of the blocks from which `b` follows. Without terms and bounds it is `b` itself.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, pairwise, product

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.families.base import Values
from stanchion.model.families.scales import Scale
from stanchion.model.links import LINKS
from stanchion.model.loadings import Dense, Indexed, Loadings
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.predictor import Coefficient, Predictor
from stanchion.model.prior_scale import orthogonal_groups
from stanchion.model.spec import Model
from stanchion.model.submodel import Scalar
from stanchion.model.terms.base import Term

STEP = 1e-6  # of differences in theta


class System:
    def __init__(self, model: Model, design: Design) -> None:
        self.model, self.design = model, design
        by_dpar = {scalar.dpar: scalar for scalar in model.scalars}
        self.scalars = [by_dpar[dpars[k]] for block, dpars in model.scalar_blocks for k in block.free]
        self.dpars = [part.dpar for part in model.predictors] + [scalar.dpar for scalar in self.scalars]
        self.offset = np.zeros((len(self.dpars), design.rows))
        self.X = [self._columns(d, predictor) for d, predictor in enumerate(model.predictors)]  # for each dpar
        self.X += [np.ones((design.rows, 1))] * len(self.scalars)
        self.spans = _spans([X.shape[1] for X in self.X])  # of b, by dpar

        self.blocks = [block for predictor in model.predictors for block in self._blocks_of(predictor)]
        # What each entry of theta stands for.
        self.free: list[Coefficient | Scalar] = [
            Coefficient(name=block.names[k], label="", prior=block.priors[k])
            for block in self.blocks
            for k in block.free
        ]
        self.free += self.scalars
        self.blocks += [block for block, _ in model.scalar_blocks]
        self.places = dict(zip((b.key for b in self.blocks), _spans([b.size for b in self.blocks]), strict=True))

        self.groupings = [effects.grouping for effects in model.normal_effects]
        self.effect_dpars = [[self.dpars.index(e.dpar) for e in grouping.effects] for grouping in self.groupings]
        self.shapes = [(len(grouping.levels), len(grouping.effects)) for grouping in self.groupings]
        groups = orthogonal_groups(model, design).groups
        self.groups: list[Loadings] = [
            Dense(design.X[own.effects[0].dpar][:, each.columns])
            if each.penalty
            else Indexed(groups[own.name].index, groups[own.name].Z, len(own.levels))
            for each, own in zip(model.normal_effects, self.groupings, strict=True)
        ]

    def values(self, eta: Array) -> Values:
        model, row = self.model, len(self.model.predictors)
        linear = {predictor.dpar: eta[d] for d, predictor in enumerate(model.predictors)}
        for block, dpars in model.scalar_blocks:
            linear |= zip(dpars, block.constrain(eta[row : (row := row + block.size), :1]), strict=True)
        return Values(linear, {predictor.dpar: LINKS[predictor.link] for predictor in model.predictors})

    def level_index(self, g: int) -> Indices:
        """Each row's level of one of the model's groupings."""
        return self.design.groups[self.groupings[g].name].index

    def eta(self, theta: Array, u: Sequence[Array]) -> Array:
        return self.offset + self.times(self.coefficients(theta[:, None])[:, 0], u)

    def coefficients(self, theta: Array) -> Array:
        """b, from theta. Both have a column for each of some points."""

        def values(block: ParameterBlock) -> Array:
            return block.constrain(theta[self.places[block.key]])

        parts = []
        for predictor in self.model.predictors:
            if block := self.model.coefficient_blocks.get(predictor.dpar):
                parts.append(values(block)[block.free])
            parts += [term.coefficients(*map(values, term.blocks)) for term in predictor.terms]
        return np.concatenate([*parts, theta[len(theta) - len(self.scalars) :]])

    def jacobian(self, theta: Array) -> Array:
        """Of b in theta."""
        if self._is_linear:
            return np.eye(len(theta))
        steps = np.diag(STEP * (1 + np.abs(theta)))
        above, below = (self.coefficients(theta[:, None] + sign * steps) for sign in (1, -1))
        return (above - below) / (2 * np.diag(steps))

    @cached_property
    def typical(self) -> tuple[Array, Array]:
        """For each dpar, a value of eta at which the rows should have a positive density, and a wide spread."""
        scales: dict[str, Scale] = {}
        for response, rows in zip(self.model.responses, self.design.response.each, strict=True):
            scales |= {response.dpars[name]: scale for name, scale in response.family.scales(rows).items()}
        typical = [scales[p.dpar].on_link(LINKS[p.link]) for p in self.model.predictors]
        for block, dpars in self.model.scalar_blocks:
            x = block.start(np.array([scales[dpar].centre if dpar in scales else np.nan for dpar in dpars]))
            has_units = not (block.priors[0].is_bounded or self.model.parameter(dpars[0]).block)
            typical += [(value, scales[dpars[0]].spread if has_units else 1.0) for value in x]
        centres, spreads = np.array(typical).T
        return centres, spreads

    @cached_property
    def spreads(self) -> Array:
        """For each entry of b, the change that moves eta by about its wide spread."""
        sizes = (np.sqrt(np.einsum("np,np->p", X, X) / len(X) + 1e-300) for X in self.X)
        return np.concatenate([wide / size for wide, size in zip(self.typical[1], sizes, strict=True)])

    def start(self) -> Array:
        """The b whose coefficients bring eta nearest to its typical value in every row. Terms add nothing."""
        b, targets = np.zeros(self.spans[-1].stop if self.spans else 0), self.typical[0] - self.offset.mean(axis=1)
        for dpar, X, span, target in zip(self.dpars, self.X, self.spans, targets, strict=True):
            X = X[
                :, : X.shape[1] - sum(t.unpenalised for p in self.model.predictors if p.dpar == dpar for t in p.terms)
            ]
            norms = np.sqrt(np.einsum("np,np->p", X, X)) + 1e-300
            own = np.linalg.lstsq(X.T @ X / np.outer(norms, norms), X.sum(axis=0) / norms)[0] / norms * target
            b[span][: len(own)] = own
        return b

    def rotated(self, W: Array) -> "System":
        """With the bases of its terms rotated to suit this weight."""
        system = copy(self)
        pairs = zip(self.groups, self.effect_dpars, strict=True)
        system.groups = [Dense(g.basis, W[d, d]) if isinstance(g, Dense) else g for g, (d, *_) in pairs]
        return system

    def adopted(self, u: Sequence[Array], other: "System") -> list[Array]:
        """The effects of a system with the same parameters, in this one's rotations."""
        return [
            own.rotation.T @ theirs.rotation @ part if isinstance(own, Dense) and isinstance(theirs, Dense) else part
            for own, theirs, part in zip(self.groups, other.groups, u, strict=True)
        ]

    def times(self, b: Array, u: Sequence[Array]) -> Array:
        """X b + Z u"""
        eta = np.array([X @ b[span] for X, span in zip(self.X, self.spans, strict=True)])
        for group, dpars, effects in zip(self.groups, self.effect_dpars, u, strict=True):
            for k, d in enumerate(dpars):
                eta[d] += group.at_rows(effects[:, k]) * group.Z[:, k]
        return eta

    def transposed_times(self, v: Array) -> tuple[Array, list[Array]]:
        """X'v and Z'v, for a v shaped like eta."""
        b = np.concatenate([row @ X for row, X in zip(v, self.X, strict=True)])
        return b, [group.by_level(group.Z * v[d].T) for group, d in zip(self.groups, self.effect_dpars, strict=True)]

    def XWX(self, W: Array) -> Array:
        return np.vstack([X.T @ self._WX(W[d]) for d, X in enumerate(self.X)])

    def ZWX(self, g: int, W: Array) -> Array:
        """(levels, effects, len(b))"""
        columns = zip(self.groups[g].Z.T, self.effect_dpars[g], strict=True)
        return np.stack([self.groups[g].by_level(self._WX(W[d] * z)) for z, d in columns], axis=1)

    def ZWZ(self, g: int, other: int, W: Array) -> Array:
        """(levels of g, effects of g, effects of other), where `other` is g or a grouping that g is nested in."""
        columns = zip(self.groups[g].Z.T, self.effect_dpars[g], strict=True)
        Z, dpars = self.groups[other].Z, self.effect_dpars[other]
        return np.stack([self.groups[g].by_level(Z * (W[d, dpars] * z).T, squared=True) for z, d in columns], axis=1)

    def ZVZ(self, g: int, other: int, V: Array) -> Array:
        """The covariance of two groupings' parts of eta, shaped like W, from that of their effects, shaped like ZWZ."""
        one, two = self.groups[g], self.groups[other]
        total = np.zeros((len(self.dpars), *self.offset.shape))
        for (a, d), (b, e) in product(enumerate(self.effect_dpars[g]), enumerate(self.effect_dpars[other])):
            total[d, e] += one.Z[:, a] * one.at_rows(V[:, a, b], squared=True) * two.Z[:, b]
        return total

    def _WX(self, weights: Array) -> Array:
        return np.hstack([X * w[:, None] for X, w in zip(self.X, weights, strict=True)])

    def _columns(self, d: int, predictor: Predictor) -> Array:
        """The predictor's part of X. What is known of it goes to the offset."""
        whole, priors = self.design.X[predictor.dpar], predictor.standard_priors
        X, self.offset[d] = predictor.centred(whole), self.design.offsets.get(predictor.dpar, 0.0)
        if predictor.joint:
            centre, root = predictor.from_standard
            self.offset[d] += X @ centre
            X = X @ root
        fixed = np.array([prior.is_constant for prior in priors], dtype=bool)
        self.offset[d] += X[:, fixed] @ np.array([prior.arguments[0] for prior in priors if prior.is_constant])
        of_terms = [whole[:, columns] for piece, columns in predictor.pieces if isinstance(piece, Term)]
        return np.asfortranarray(np.hstack([X[:, ~fixed], *of_terms]) if of_terms else X[:, ~fixed])

    def _blocks_of(self, predictor: Predictor) -> Iterator[ParameterBlock]:
        if block := self.model.coefficient_blocks.get(predictor.dpar):
            yield block
        yield from (block for term in predictor.terms for block in term.blocks)

    @cached_property
    def _is_linear(self) -> bool:
        bounded = any(isinstance(part, Coefficient) and part.prior.is_bounded for part in self.free)
        return not bounded and not any(predictor.terms for predictor in self.model.predictors)


def _spans(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
