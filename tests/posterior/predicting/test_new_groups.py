import numpy as np
import pytest
from scipy import integrate, special, stats

from stanchion.model.draws import Draws
from stanchion.model.families.base import Values
from stanchion.numerics.cholesky import cholesky
from stanchion.posterior.predicting.new_groups import EffectDistribution
from tests.posterior.conjugate import design_of, model_of


@pytest.mark.parametrize("sd", [0, 0.5, 3, 6])
def test_the_average_over_groups_is_the_integral(sd):
    model = model_of({"a": 1, "b": 1}, family="bernoulli", link="logit")
    draws = Draws(model, 1, np.array([[1.0], [0.5], [0.6 * sd], [0.8 * sd]]), {})
    design = design_of(np.zeros(1), np.array([2.0]), a=np.zeros(1, int), b=np.zeros(1, int))
    values = draws.values(design_of(np.zeros(1), np.array([2.0])))
    exact, _ = integrate.quad(lambda z: special.expit(2 + sd * z) * stats.norm.pdf(z), -10, 10)
    assert EffectDistribution.of(draws, design.groups, values).average(lambda at: at["mu"], values) == pytest.approx(
        exact, abs=3e-4
    )


@pytest.mark.parametrize("dimensions", [2, 3, 5])
def test_correlated_predictors_are_averaged_jointly(dimensions):
    names = [f"p{i}" for i in range(dimensions)]
    covariance = 0.03 * (np.eye(dimensions) + 1)
    over_groups = EffectDistribution(names, cholesky(covariance[:, :, None, None]))
    values = Values(dict.fromkeys(names, np.zeros((1, 1))), {})
    mean = over_groups.average(lambda at: np.exp(sum(at.linear.values())), values)
    assert mean == pytest.approx(np.exp(covariance.sum() / 2), rel=5e-3)
