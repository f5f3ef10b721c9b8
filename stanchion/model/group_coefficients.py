"""A group's own coefficients: how its effects add to the population's, whichever columns each is spelt in.

In a group the linear predictor is X b + Z u. A column of X that is a combination of Z's, X_j = Z m, moves its
coefficient into Z's terms, so that the group's coefficients are u + m b_j. A column of Z has no coefficient of its own
if it is a combination of columns that stay behind, as the intercept is in `0 + f + (1 | g)`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from stanchion.arrays import Array, Mask
from stanchion.formula.parse import parse
from stanchion.model.design import Design
from stanchion.model.frame import unfactored
from stanchion.model.grouping import Effect, Grouping
from stanchion.model.predictor import Predictor
from stanchion.model.spec import Model
from stanchion.numerics.qr import triangle

EXACT = 1e-10  # of a column's length: what may be left of it when it is a combination of others
NEGLIGIBLE = 1e-8  # of a multiplier in such a combination


@dataclass(frozen=True)
class GroupCoefficient:
    """The sum of some parameters and some of a group's effects, each times a multiplier."""

    effect: int  # the position in the grouping of the effect that it stands for
    label: str
    population: dict[str, float]
    effects: dict[int, float]
    is_own: bool = True  # of the effect's own column, and not of a population's column that the effect moves


def group_coefficients(model: Model, grouping: Grouping, design: Callable[[], Design]) -> list[GroupCoefficient]:
    """One for each effect that has its own. In place of those that have none come the population's that they move.

    The design is asked for only if some effect is not spelt as a population effect is.
    """
    found: list[GroupCoefficient] = []
    for predictor in model.predictors:
        effects = {
            k: effect
            for k, effect in enumerate(grouping.effects)
            if effect.dpar == predictor.dpar and not _is_in_a_term(effect, predictor)
        }
        names = {(b.label, b.parts): b.name for b in predictor.coefficients}
        if all((effect.label, effect.parts) in names for effect in effects.values()):
            found += (GroupCoefficient(k, e.label, {names[e.label, e.parts]: 1}, {k: 1}) for k, e in effects.items())
        else:
            rows = design()
            found += _by_columns(
                predictor, effects, rows.X[predictor.dpar][:, : len(names)], rows.groups[grouping.name].Z
            )
    return sorted(found, key=lambda coefficient: coefficient.effect)


def own_coefficients(model: Model, grouping: Grouping, design: Design) -> dict[int, dict[str, float]]:
    """The population's part in the coefficient of each effect that has its own."""
    found = group_coefficients(model, grouping, lambda: design)
    return {each.effect: each.population for each in found if each.is_own}


def _is_in_a_term(effect: Effect, predictor: Predictor) -> bool:
    """Whether a term reads its variable, so that the population has no one slope in it."""
    read = {str(unfactored(parse(variable))) for term in predictor.terms for variable in term.variables}
    return any(part.variable in read for part in effect.parts)


def _by_columns(predictor: Predictor, effects: dict[int, Effect], X: Array, Z: Array) -> Iterator[GroupCoefficient]:
    positions, names = list(effects), [b.name for b in predictor.coefficients]
    R = triangle(lambda rows: np.hstack([Z[rows, positions], X[rows]]), len(X), len(positions) + X.shape[1])
    lengths = np.linalg.norm(R, axis=0)
    lengths[lengths == 0] = 1
    (z, x), (z_lengths, x_lengths) = np.hsplit(R / lengths, [len(positions)]), np.split(lengths, [len(positions)])
    into_z, moved = _combinations(z, x)
    relations = linalg.null_space(np.hstack([z, x[:, ~moved]]), EXACT)
    tangled = (np.linalg.norm(relations[: len(positions)], axis=1) > NEGLIGIBLE) & z.any(axis=0)
    for i in np.flatnonzero(~tangled):
        population = {names[j]: into_z[i, j] * x_lengths[j] / z_lengths[i] for j in np.flatnonzero(into_z[i])}
        yield GroupCoefficient(positions[i], effects[positions[i]].label, population, {positions[i]: 1})
    into_x, spanned = _combinations(x, z)
    if spanned[tangled].all():
        taken = {effects[positions[i]].label for i in np.flatnonzero(~tangled)}
        for j in np.flatnonzero(into_x[:, tangled].any(axis=1)):
            own = {positions[i]: into_x[j, i] * z_lengths[i] / x_lengths[j] for i in np.flatnonzero(into_x[j])}
            if (label := predictor.coefficients[j].label) not in taken:
                stands_for = [k for k in own if tangled[positions.index(k)]]
                effect = next((k for k in stands_for if effects[k].label == label), stands_for[-1])
                yield GroupCoefficient(effect, label, {names[j]: 1}, own, is_own=False)


def _combinations(basis: Array, columns: Array) -> tuple[Array, Mask]:
    """The multipliers that make each column from the basis, which are 0 if none do; and the columns that they make."""
    multipliers = np.linalg.lstsq(basis, columns, rcond=EXACT)[0]
    exact = np.linalg.norm(basis @ multipliers - columns, axis=0) < EXACT
    return np.where(exact & (np.abs(multipliers) > NEGLIGIBLE), multipliers, 0), exact
