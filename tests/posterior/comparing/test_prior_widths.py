from dataclasses import replace

import numpy as np
import pytest

from stanchion.model.distributions import Prior
from stanchion.posterior.comparing.prior_widths import differing_defaults, widened
from tests.posterior.conjugate import model_of


def with_slope(prior):
    model = model_of({})
    (predictor,) = model.predictors
    intercept, slope = predictor.coefficients
    return replace(model, predictors=(replace(predictor, coefficients=(intercept, replace(slope, prior=prior))),))


@pytest.mark.parametrize(
    "prior",
    [
        Prior("student_t", (3, 5, 2)),
        Prior("cauchy", (0, 1), lower=0),
        Prior("exponential", (2,), lower=0),
        Prior("gamma", (2, 0.1), lower=0),
        Prior("inv_gamma", (3, 2), lower=0),
        Prior("uniform", (-1, 3), lower=-1, upper=3),
    ],
    ids=str,
)
def test_doubling_doubles_the_distance_between_the_quartiles(prior):
    wide, quartiles = widened(with_slope(prior), 2).priors["b_x"], np.array([0.25, 0.75])
    assert np.ptp(wide.quantile(quartiles)) == pytest.approx(2 * np.ptp(prior.quantile(quartiles)))


def test_only_a_default_that_the_models_do_not_share_counts():
    default, other = Prior("normal", (0, 1)), Prior("normal", (0, 2), given=True)
    assert differing_defaults([with_slope(default), with_slope(replace(default, given=True))]) == []
    assert differing_defaults([with_slope(default), with_slope(other)]) == ["b_x"]
    assert differing_defaults([with_slope(replace(default, given=True)), with_slope(other)]) == []
