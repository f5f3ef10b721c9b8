"""Ordinary least squares. A weight counts its row that many times, as it does in the posterior."""

import numpy as np
from scipy import linalg

from stanchion.classical.estimate import Estimate
from stanchion.model.design import Design
from stanchion.model.links import IDENTITY
from stanchion.model.spec import Model


def is_linear(model: Model, design: Design) -> bool:
    """Whether the model is Gaussian, with a linear mean, one unknown sigma, and nothing but weights besides."""
    response = design.response
    return (
        model.family.normal_scale is IDENTITY
        and model.family.link is IDENTITY
        and [scalar.prior.is_constant for scalar in model.scalars] == [False]
        and all(term is None for term in (response.se, response.censoring, response.lb, response.ub))
    )


@np.errstate(all="ignore")
def least_squares(model: Model, design: Design) -> Estimate:
    (predictor,) = model.predictors
    X, y = design.X[predictor.dpar], design.response.y - design.offsets.get(predictor.dpar, 0.0)
    free = np.array([not b.prior.is_constant for b in predictor.coefficients], dtype=bool)
    b = np.array([b.prior.arguments[0] if b.prior.is_constant else 0.0 for b in predictor.coefficients])
    uncentre = np.eye(len(b))
    if predictor.means is not None:
        uncentre[0] -= predictor.means
        X = X - np.array(predictor.means)
    weights = np.ones(len(y)) if design.response.weights is None else design.response.weights

    p, n = int(free.sum()), float(weights.sum())
    R = np.linalg.qr(np.sqrt(weights)[:, None] * np.column_stack([X[:, free], y - X @ b]), mode="r")
    inverse = linalg.solve_triangular(R[:p, :p], np.eye(p), check_finite=False)
    b[free] = inverse @ R[:p, p]
    squares, df = float(R[p:, p] @ R[p:, p]), n - p if n > p else np.nan
    sigma = np.sqrt(squares / df)
    return Estimate(
        model=model,
        values=np.append(uncentre @ b, sigma),
        se=sigma * np.append(np.linalg.norm(uncentre[:, free] @ inverse, axis=1), np.sqrt(0.5 / df)),
        log_likelihood=-n / 2 * (np.log(2 * np.pi * squares / n) + 1),
        df=df,
    )
