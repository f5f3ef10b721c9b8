"""A separate fit for each level of a grouping factor, to that level's rows alone and with no group effects."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.classical.estimate import Estimate, GroupEstimate
from stanchion.classical.least_squares import is_linear
from stanchion.classical.maximum import regress
from stanchion.classical.resampling import rows_by_level
from stanchion.model.cases import counted
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.group_coefficients import own_coefficients
from stanchion.model.grouping import Grouping
from stanchion.model.predictor import Coefficient, Predictor
from stanchion.model.spec import Model
from stanchion.numerics.qr import independent_columns
from stanchion.progress import Progress

UNUSED = Prior("normal", (0, 1))
COLLAPSED = 0.01  # A standard error below this share of that with pooled scalars means a dispersion has run to 0.


@np.errstate(all="ignore")  # a search may try values at which anything overflows
def separate_fits(
    model: Model, design: Design, grouping: Grouping, pooled: Mapping[str, float], progress: Progress
) -> GroupEstimate:
    """Each level estimates the varying terms, then whichever other population terms its rows can tell from those.

    The rest, and an ordinal model's thresholds, are held at their `pooled` values, so that a level's coefficient
    means the same here as in the model.
    """
    design = counted(design)
    group = design.groups[grouping.name]
    population_parts = own_coefficients(model, grouping, design)
    parts = [
        _with_varying_terms(p, design.X[p.dpar], grouping, group.Z, pooled, population_parts) for p in model.predictors
    ]
    whole = replace(design, X={predictor.dpar: X for predictor, X, _ in parts}, groups={})
    scalars = tuple(
        replace(s, prior=Prior("constant", (pooled[s.name],))) if model.family.parameter(s.dpar).threshold else s
        for s in model.scalars
    )
    values, se, df = np.full((3, len(grouping.levels), len(grouping.effects)), np.nan)
    for level, rows in rows_by_level(group.index).items():
        own, predictors = whole.take(rows), []
        for predictor, _, held in parts:
            free = np.array([not b.prior.is_constant for b in predictor.coefficients], dtype=bool)
            free[free] = independent_columns(own.X[predictor.dpar][:, free])
            coefficients = zip(predictor.coefficients, held, free, strict=True)
            fixed = (b if keep else replace(b, prior=Prior("constant", (value,))) for b, value, keep in coefficients)
            predictors.append(replace(predictor, coefficients=tuple(fixed)))
        single = replace(model, predictors=tuple(predictors), scalars=scalars, groupings=())
        wanted = [k for k, effect in enumerate(grouping.effects) if not single.priors[effect.sd_name].is_constant]
        places = [single.parameter_names.index(grouping.effects[k].sd_name) for k in wanted]
        if wanted and (estimate := _fit(single, own, places, pooled)).converged:
            values[level, wanted], se[level, wanted] = estimate.values[places], estimate.se[places]
            df[level] = estimate.df
        progress((level + 1) / len(grouping.levels))
    return GroupEstimate(values, se, df)


def _fit(model: Model, design: Design, places: list[int], pooled: Mapping[str, float]) -> Estimate:
    """Fit one level. If its rows are too few or too alike to show a dispersion, it takes the pooled scalars."""
    own = regress(model, design)
    if not model.scalars or is_linear(model, design):
        return own
    # A density that may narrow to nothing has no greatest likelihood if it can pass through every response.
    narrows = not model.family.support.discrete and design.response.se is None
    free = sum(not prior.is_constant for prior in model.priors.values())
    saturated = narrows and len(np.unique(design.response.y)) < free
    if not own.notices and not saturated:
        return own
    scalars = tuple(replace(scalar, prior=Prior("constant", (pooled[scalar.name],))) for scalar in model.scalars)
    borrowed = regress(replace(model, scalars=scalars), design)
    sound = own.converged and not saturated and (own.se[places] > COLLAPSED * np.nan_to_num(borrowed.se[places])).all()
    return own if sound else borrowed


def _with_varying_terms(
    predictor: Predictor,
    X: Array,
    grouping: Grouping,
    Z: Array,
    pooled: Mapping[str, float],
    population_parts: Mapping[int, Mapping[str, float]],
) -> tuple[Predictor, Array, list[float]]:
    """The predictor with the varying terms first, each named as its sd is; its matrix; and the values to hold."""
    varying = [k for k, effect in enumerate(grouping.effects) if effect.dpar == predictor.dpar]
    effects = [grouping.effects[k] for k in varying]
    sums = [population_parts.get(k, {}) for k in varying]
    others = [j for j, b in enumerate(predictor.coefficients) if not any(b.name in terms for terms in sums)]
    coefficients = [Coefficient(name=effect.sd_name, label=effect.label, prior=UNUSED) for effect in effects]
    coefficients += [predictor.coefficients[j] for j in others]
    sums += [{predictor.coefficients[j].name: 1} for j in others]
    held = [float(np.nan_to_num(sum(pooled[name] * m for name, m in terms.items()))) for terms in sums]
    widened = replace(predictor, coefficients=tuple(coefficients), means=None)
    return widened, np.hstack([Z[:, varying], X[:, others]]), held
