import numpy as np
import pytest
from scipy import optimize, stats

from stanchion.classical.profiles import profile
from tests.classical.simulated import grouped, maximum, one_way


def test_a_poisson_rate_has_the_likelihood_ratio_interval():
    result = profile(maximum("y ~ 1", {"y": np.array([0, 2, 1, 0, 1])}, family="poisson"), "b_Intercept", 0.95)

    def deviance(b):
        return 2 * (4 * (np.log(0.8) - b) - 4 + 5 * np.exp(b))

    limits = [optimize.brentq(lambda b: deviance(b) - stats.chi2.ppf(0.95, 1), np.log(0.8), end) for end in (-9, 9)]
    assert result.points[1] == pytest.approx(deviance(result.points[0]), abs=1e-4)
    assert result.limits(0.95) == pytest.approx(limits, abs=1e-3)


def test_an_sd_that_may_be_zero_has_a_limit_there():
    result = profile(maximum("y ~ 1 + (1 | g)", one_way(1, sd=0.1)[1]), "sd_g__Intercept", 0.95)
    lower, upper = result.limits(0.95)
    assert lower == 0 < upper


def test_a_correlation_held_at_zero_is_the_uncorrelated_model():
    data = grouped(2)
    full, plain = (maximum(f"y ~ x + h + (x + h {bar} g)", data) for bar in ("|", "||"))
    pair, apart = maximum("y ~ x + (x | g)", data), maximum("y ~ x + (x || g)", data)
    values, deviances = profile(pair, "cor_g__Intercept__x", 0.95).points
    assert np.interp(0, values, deviances) == pytest.approx(2 * (apart.cost - pair.cost), abs=0.03)

    # The correlation of a block's later members: holding one at 0 costs less than holding them all.
    values, deviances = profile(full, "cor_g__x__h", 0.95).points
    assert values[deviances.argmin()] == pytest.approx(full.estimate.values[-2])
    assert np.interp(0, values, deviances) <= 2 * (plain.cost - full.cost) + 0.03
