"""Draws of a model's parameters. Draws lie along the last axis of every array, chain after chain."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.families.base import Values
from stanchion.model.grouping import Grouping
from stanchion.model.links import LINKS
from stanchion.model.predictor import Predictor
from stanchion.model.spec import Model
from stanchion.model.terms.base import Penalty


@dataclass(frozen=True)
class Draws:
    model: Model
    chains: int
    population: Array  # (parameters, draws), in the order of `model.parameter_names`
    effects: Mapping[str, Array]  # by the name of a grouping or a penalty: (effects, levels, draws)
    sample_stats: Mapping[str, Array] = field(default_factory=dict)  # by ArviZ's names: (draws,)

    @property
    def count(self) -> int:
        return int(self.population.shape[1])

    def named(self, names: Iterable[str]) -> Array:
        """(names, draws), of any parameters but the group effects."""
        return self.population[[self._positions[name] for name in names]]

    def coefficients(self, predictor: Predictor) -> Array:
        """Of every column of its design matrix: (columns, draws)."""
        parts = [self.named(coefficient.name for coefficient in predictor.coefficients)]
        for piece, _ in predictor.pieces:
            if isinstance(piece, Penalty):
                parts.append(self.effects[piece.name][0])
            else:
                parts.append(piece.coefficients(*(self.named(block.names) for block in piece.blocks)))
        return np.concatenate(parts) if predictor.terms else parts[0]

    def covariance(self, grouping: Grouping) -> Array:
        """(effects, effects, draws)"""
        sd = self.named(effect.sd_name for effect in grouping.effects)
        correlation = np.repeat(np.eye(len(sd))[:, :, None], self.count, axis=2)
        for block in grouping.blocks:
            for (a, b), values in zip(block.pairs, self.named(block.names), strict=True):
                correlation[a, b] = correlation[b, a] = values
        return correlation * sd[:, None] * sd

    def linear(self, predictor: Predictor, design: Design) -> Array:
        """(rows, draws), with the effects of the groupings that the design has."""
        eta: Array = design.X[predictor.dpar] @ self.coefficients(predictor)
        if predictor.dpar in design.offsets:
            eta += design.offsets[predictor.dpar][:, None]
        for grouping in self.model.groupings:
            if group := design.groups.get(grouping.name):
                for k, effect in enumerate(grouping.effects):
                    if effect.dpar == predictor.dpar:
                        part = _rows_of(self.effects[grouping.name][k], group.index)
                        eta += part if (group.Z[:, k] == 1).all() else part * group.Z[:, k, None]
        return eta

    def values(self, design: Design, dpars: Collection[str] | None = None) -> Values:
        """The family's parameters in these rows, or some, each of a shape that broadcasts to (rows, draws)."""
        predictors = [p for p in self.model.predictors if dpars is None or p.dpar in dpars]
        return Values(
            {p.dpar: self.linear(p, design) for p in predictors}
            | {s.dpar: self.named([s.name]) for s in self.model.scalars if dpars is None or s.dpar in dpars},
            {p.dpar: LINKS[p.link] for p in predictors},
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.model.parameter_names)}


def _rows_of(effects: Array, index: Indices) -> Array:
    """`take` is several times as quick as indexing, but first copies the whole of a view with gaps."""
    return effects.take(index, axis=0) if len(index) >= len(effects) else effects[index]
