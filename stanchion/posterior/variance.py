"""Shares of the variance: Bayesian R2, and each grouping factor's intraclass correlation."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.likelihood import expected
from stanchion.model.links import LOG
from stanchion.model.spec import Predictor
from stanchion.posterior.blocks import blocks, upright


@np.errstate(all="ignore")
def r_squared(draws: Draws, design: Design) -> Array:
    """var(fitted) / (var(fitted) + var(residual)) in each draw (Gelman, Goodrich, Gabry and Vehtari 2019).

    Ordered categories count as 1, 2..., and the variances of unordered ones' indicators are added up.
    """
    model, response = draws.model, design.response
    kind, positions = model.family.kind, np.arange(len(model.categories))
    y = response.y[:, None] == positions if kind == "nominal" else response.y[:, None]
    centre = y.mean(axis=0)  # about which the squares keep their digits
    sums, squares = np.zeros((2, 2, draws.count, len(centre)))
    for rows in blocks(design.rows, draws.count * len(centre)):
        part = design.take(rows)
        fitted = expected(model.family, upright(part.response), draws.values(part))
        if kind != "nominal":
            fitted = (fitted @ positions if kind == "ordinal" else fitted)[..., None]
        for i, deviation in enumerate((fitted - centre, fitted - y[rows, None])):
            sums[i] += deviation.sum(axis=0)
            squares[i] += np.einsum("nsk,nsk->sk", deviation, deviation)
    explained, residual = np.maximum(squares - sums**2 / design.rows, 0).sum(axis=2)
    result: Array = explained / (explained + residual)
    return result


@np.errstate(all="ignore")
def intraclass(draws: Draws, design: Design) -> dict[tuple[str, str], Array]:
    """By grouping and main parameter, on the link scale (Nakagawa, Johnson and Schielzeth 2017)."""
    model, shares = draws.model, dict[tuple[str, str], Array]()
    for predictor in model.predictors:
        between = {}
        for grouping in model.groupings:
            own = np.array([effect.dpar == predictor.dpar for effect in grouping.effects])
            if own.any() and model.family.parameter(predictor.dpar).main:
                Z = design.groups[grouping.name].Z * own
                between[grouping.name] = np.tensordot(Z.T @ Z / design.rows, draws.covariance(grouping))
        if between:
            groups = np.sum(list(between.values()), axis=0)
            total = groups + _residual_variance(draws, design, predictor, groups)
            shares |= {(name, predictor.dpar): variance / total for name, variance in between.items()}
    return shares


def _residual_variance(draws: Draws, design: Design, predictor: Predictor, between: Array) -> Array:
    """At the population's mean, and averaged over the rows where they differ in other ways, such as their sigma."""
    family, response = draws.model.family, design.response
    centre = design.X[predictor.dpar].mean(axis=0) @ draws.coefficients(predictor)
    centre += np.mean(design.offsets.get(predictor.dpar, 0)) + (between / 2 if family.link is LOG else 0)
    alike = len(draws.model.predictors) == 1 and response.se is None and response.trials is None
    count, total = 1 if alike else design.rows, np.zeros(draws.count)
    for rows in blocks(count, draws.count):
        part = design.take(rows)
        values = draws.values(part).given(upright(part.response))
        at_centre = replace(values, linear={**values.linear, predictor.dpar: centre[None]})
        total += np.broadcast_to(family.residual_variance(at_centre), (part.rows, draws.count)).sum(axis=0)
    return total / count
