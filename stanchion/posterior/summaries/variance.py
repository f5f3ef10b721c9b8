"""Shares of the variance: Bayesian R2, and each grouping factor's intraclass correlation."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.cases import Cases, counted
from stanchion.model.censoring import completed
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.likelihood import expected
from stanchion.model.links import LOG
from stanchion.model.predictor import Predictor
from stanchion.model.replicates import Replicator
from stanchion.model.spec import Model
from stanchion.posterior.blocks import as_columns, blocks
from stanchion.posterior.streams import stream

FILLING_WORK = 200  # a response drawn within limits takes about as long as so many expected ones


@np.errstate(all="ignore")
def r_squared(draws: Draws, design: Design, *, groups: bool = True) -> Array:
    """var(fitted) / (var(fitted) + var(residual)) in each draw (Gelman, Goodrich, Gabry and Vehtari 2019).

    Ordered categories count as 1, 2..., and the variances of unordered ones' indicators are added up. Each draw fills
    in the censored responses, always with the group effects.
    """
    design, family = counted(design), draws.model.family
    replicator, rng = Replicator.of(family, design.response), stream(0, "censored responses")
    response_type = family.response_type
    weights = replicator.cases.weights
    # The squares are taken about the mean, so that they keep their digits.
    centre = weights @ response_type.scores(design.response.y) / weights.sum()
    sums, squares = np.zeros((2, 2, draws.count, len(centre)))
    widest = replicator.most if design.response.is_censored and design.response.weights is not None else 1
    for rows in blocks(design.rows, draws.count * len(centre) * widest):
        part = design.take(rows)
        censored, values = part.response.is_censored, draws.values(part if groups else replace(part, groups={}))
        data = completed(replicator.take(rows), draws.values(part) if censored and not groups else values, rng)
        fitted = response_type.expected_scores(expected(family, as_columns(part.response), values))
        fitted = fitted[data.rows] if censored else fitted
        for i, deviation in enumerate((fitted - centre, fitted - response_type.scores(data.y))):
            weighted = deviation if data.weights is None else deviation * data.weights[..., None]
            sums[i] += weighted.sum(axis=0)
            squares[i] += np.einsum("nsk,nsk->sk", weighted, deviation)
    explained, residual = np.maximum(squares - sums**2 / weights.sum(), 0).sum(axis=2)
    result: Array = explained / (explained + residual)
    return result


def r_squared_work(model: Model, design: Design) -> int:
    """The cost of R2 for each draw, as a number of rows."""
    if design.response.censoring is None:
        return design.rows
    censored = Replicator.of(model.family, design.response).take(np.flatnonzero(design.response.censoring))
    return design.rows + FILLING_WORK * censored.entries


@np.errstate(all="ignore")
def intraclass(draws: Draws, design: Design) -> dict[tuple[str, str], Array]:
    """The ICC of each grouping and main parameter, on the link scale (Nakagawa, Johnson and Schielzeth 2017).

    With known standard errors it is the I2 of a meta-analysis.
    """
    model, design, shares = draws.model, counted(design), dict[tuple[str, str], Array]()
    weights = Cases.of(design.response).weights
    for predictor in model.predictors:
        between = {}
        for grouping in model.groupings:
            own = np.array([effect.dpar == predictor.dpar for effect in grouping.effects])
            if own.any() and model.family.parameter(predictor.dpar).main:
                Z = design.groups[grouping.name].Z * own
                between[grouping.name] = np.tensordot(Z.T * weights @ Z / weights.sum(), draws.covariance(grouping))
        if between:
            groups = np.sum(list(between.values()), axis=0)
            total = groups + _residual_variance(draws, design, predictor, groups, weights / weights.sum())
            shares |= {(name, predictor.dpar): variance / total for name, variance in between.items()}
    return shares


def typical_variance(se: Array, X: Array, cases: Cases) -> float:
    """Higgins and Thompson's sampling variance of a typical study, with any moderators in X.

    With precisions w and the leverages h of the regression that they weight, it is (k - p) / sum(w (1 - h)) for k
    studies and p coefficients. For an intercept alone that is (k - 1) sum(w) / (sum(w)^2 - sum(w^2)).
    """
    if not se.any():
        return 0.0
    counts, precision = cases.weights * cases.size / cases.weights.sum(), np.maximum(se, 1e-4 * se[se > 0].min()) ** -2
    leverage = np.square(np.linalg.qr(X * np.sqrt(counts * precision)[:, None])[0]).sum(axis=1)
    if (df := cases.size - X.shape[1]) < 0.5:  # no study is left over to differ from the fit
        return float(counts.sum() / (counts @ precision))
    return float(df / (precision @ (counts - leverage)))


def _residual_variance(draws: Draws, design: Design, predictor: Predictor, between: Array, shares: Array) -> Array:
    """The residual variance at the population's mean, averaged over rows that differ otherwise, as in their sigma."""
    family, response = draws.model.family, design.response
    centre = shares @ design.X[predictor.dpar] @ draws.coefficients(predictor)
    centre += np.sum(shares * design.offsets.get(predictor.dpar, 0)) + (between / 2 if family.link is LOG else 0)
    if response.se is not None:
        free = design.X[predictor.dpar][:, [j for j, b in enumerate(predictor.coefficients) if not b.prior.is_constant]]
        typical = np.sqrt(typical_variance(response.se, free, Cases.of(response)))
        design = replace(design, response=replace(response, se=np.full(design.rows, typical)))
    if len(draws.model.predictors) == 1 and response.trials is None:  # all rows are alike
        shares = np.ones(1)
    total = np.zeros(draws.count)
    for rows in blocks(len(shares), draws.count):
        part = design.take(rows)
        values = draws.values(part).given(as_columns(part.response))
        at_centre = replace(values, linear={**values.linear, predictor.dpar: centre[None]})
        total += shares[rows] @ np.broadcast_to(family.residual_variance(at_centre), (part.rows, draws.count))
    return total
