import numpy as np
import pytest
from scipy import stats

from stanchion.classical.laplace import Laplace
from stanchion.classical.parameters import ParameterVector, without_bounds
from stanchion.model.system import System
from tests.classical.simulated import build, grouped


def test_it_is_the_exact_likelihood_of_a_crossed_linear_model():
    data = grouped(1)
    model, design = build("y ~ x + (x | g) + (1 | h)", data)
    parameters = ParameterVector(System(without_bounds(model, design), design))
    x = np.array([1.5, 0.8, -0.2, 0.9, -0.4, 0.6, 1.1])
    b0, b1, sd0, sd1, sd_h, cor, sigma = parameters.values(x)

    Z, within = np.column_stack([np.ones(96), data["x"]]), [[sd0**2, cor * sd0 * sd1], [cor * sd0 * sd1, sd1**2]]
    same_g, same_h = (data[name][:, None] == data[name] for name in "gh")
    covariance = same_g * (Z @ within @ Z.T) + same_h * sd_h**2 + sigma**2 * np.eye(96)
    exact = stats.multivariate_normal(b0 + b1 * data["x"], covariance).logpdf(data["y"])
    assert -Laplace(parameters)(x)[0] == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        (["y ~ x + (x |a| g) + (1 | h)", "sigma ~ x + (1 |a| g)"], "gaussian"),
        ("count ~ x + (1 | h/g) + (0 + x | g)", "negbinomial"),
    ],
)
def test_the_gradient_matches_differences(formula, family):
    data = grouped(2)
    data["count"] = np.round(np.exp(data["y"] / 2))
    parameters = ParameterVector(System(*build(formula, data, family=family)))
    laplace, x = Laplace(parameters), np.random.default_rng(3).uniform(0.3, 0.8, parameters.size)
    differences = [(laplace(x + step)[0] - laplace(x - step)[0]) / 2e-3 for step in 1e-3 * np.eye(len(x))]
    assert laplace(x)[1] == pytest.approx(differences, rel=1e-3, abs=1e-3)
