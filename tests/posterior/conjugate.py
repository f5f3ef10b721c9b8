"""A normal model with known variances, whose posterior and predictive densities have closed forms."""

import numpy as np
from scipy import stats

from stanchion.model.design import Design, GroupDesign
from stanchion.model.distributions import Prior
from stanchion.model.draws import Draws
from stanchion.model.grouping import Effect, Grouping
from stanchion.model.predictor import Coefficient, Predictor
from stanchion.model.response import Response
from stanchion.model.spec import Model
from stanchion.model.submodel import Scalar, Submodel

PRIOR_SD = 10


def model_of(levels, sd=1.0, sigma=1.0, family="gaussian", link="identity"):
    """y ~ x, with an intercept for each grouping in `levels`, which says how many levels it has."""
    prior = Prior("normal", (0, PRIOR_SD))
    coefficients = tuple(Coefficient(name=f"b_{label}", label=label, prior=prior) for label in ("Intercept", "x"))
    groupings = tuple(
        Grouping(
            name=name,
            levels=tuple(map(str, range(count))),
            effects=(
                Effect(
                    dpar="mu",
                    label="Intercept",
                    sd_name=f"sd_{name}__Intercept",
                    variable=f"r_{name}",
                    prior=Prior("constant", (sd,)),
                ),
            ),
        )
        for name, count in levels.items()
    )
    scalars = (Scalar(name="sigma", dpar="sigma", prior=Prior("constant", (sigma,))),) if family == "gaussian" else ()
    predictors = (Predictor(dpar="mu", link=link, coefficients=coefficients),)
    responses = (Submodel(family_name=family, link=link),)
    return Model(responses=responses, predictors=predictors, scalars=scalars, groupings=groupings)


def design_of(y, x, **groups):
    X = np.column_stack([np.ones(len(y)), x])
    return Design(Response(y), {"mu": X}, {}, {name: GroupDesign(g, X[:, :1]) for name, g in groups.items()})


def _columns(model, design):
    """Every effect's column, and its prior sd."""
    columns, sds = [design.X["mu"]], [PRIOR_SD] * 2
    for grouping in model.groupings:
        columns.append(np.eye(len(grouping.levels))[design.groups[grouping.name].index])
        sds += [grouping.effects[0].prior.arguments[0]] * len(grouping.levels)
    return np.hstack(columns), np.array(sds)


def posterior(model, design, rng, count=4000):
    A, sds = _columns(model, design)
    weights = np.ones(design.rows) if design.response.weights is None else design.response.weights
    weighted = A.T * weights / model.scalars[0].prior.arguments[0] ** 2
    covariance = np.linalg.inv(weighted @ A + np.diag(sds**-2.0))
    values = rng.multivariate_normal(covariance @ weighted @ design.response.y, covariance, count).T
    constants = [np.full(count, prior.arguments[0]) for prior in model.priors.values() if prior.is_constant]
    parts = np.split(values[2:], np.cumsum([len(grouping.levels) for grouping in model.groupings]))
    effects = {grouping.name: part[None] for grouping, part in zip(model.groupings, parts, strict=False)}
    return Draws(model, 4, np.vstack([values[:2], *constants]), effects)


def log_predictive(model, design, held, given):
    """log p(y[held] | y[given])"""

    def log_evidence(rows):
        A, sds = _columns(model, design.take(rows))
        covariance = A * sds**2 @ A.T + model.scalars[0].prior.arguments[0] ** 2 * np.eye(len(A))
        return stats.multivariate_normal(cov=covariance).logpdf(design.response.y[rows])

    return log_evidence(held | given) - log_evidence(given)
