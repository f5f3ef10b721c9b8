"""Weights, censoring and truncation, against SciPy and quadrature."""

import numpy as np
import pytest
from scipy import stats

from stanchion.model.families.base import Values
from stanchion.model.likelihood import expected, log_likelihood, simulate
from stanchion.model.links import IDENTITY
from stanchion.model.response import Censoring, Response
from tests.model.families.examples import WITH_TAILS, example, log_density, make, moment

N = 2000
CDF_TOLERANCE = np.sqrt(np.log(2e5) / (2 * N))  # Dvoretzky-Kiefer-Wolfowitz, for one miss in 100,000
STANDARD_NORMAL = Values({"mu": np.zeros(1), "sigma": np.ones(1)}, {})


def between(name, quantiles, rows=1):
    """A response truncated at these quantiles, and the limits as start < Y <= end."""
    family, _, reference = example(name)
    low, high = reference.ppf(quantiles)
    response = Response(np.full(rows, high), lb=np.full(rows, low), ub=np.full(rows, high))
    return response, low - family.support.discrete, high


@pytest.mark.parametrize("name", WITH_TAILS)
def test_censored_and_weighted_rows(name):
    family, p, reference = example(name)
    y, y2 = reference.ppf([0.4, 0.9])
    censoring = np.array([Censoring.NONE, Censoring.LEFT, Censoring.RIGHT, Censoring.INTERVAL])
    response = Response(np.full(4, y), weights=np.full(4, 1.5), censoring=censoring, y2=np.array([y, y, y, y2]))
    chances = [reference.cdf(y), reference.sf(y), reference.cdf(y2) - reference.cdf(y)]
    assert log_likelihood(family, response, p) == pytest.approx(1.5 * np.r_[log_density(reference, y), np.log(chances)])


@pytest.mark.parametrize("name", WITH_TAILS)
def test_truncated_density_and_mean(name):
    family, p, reference = example(name)
    response, start, end = between(name, [0.4, 0.9])
    mass = reference.cdf(end) - reference.cdf(start)
    assert log_likelihood(family, response, p) == pytest.approx([log_density(reference, end) - np.log(mass)])
    assert expected(family, response, p) == pytest.approx([moment(reference, np.positive, start, end) / mass])


@pytest.mark.parametrize("name", WITH_TAILS)
def test_truncated_draws(name):
    """So little is left that about half of the draws come by rejection, and half by inversion."""
    family, p, reference = example(name, (N,))
    response, start, end = between(name, [0.985, 0.999], N)
    draws, y = simulate(family, response, p, np.random.default_rng(1)), np.linspace(start, end, 20)
    cdf = (reference.cdf(y) - reference.cdf(start)) / (reference.cdf(end) - reference.cdf(start))
    assert family.support.contains(draws).all()
    assert np.mean(draws[:, None] <= y, axis=0) == pytest.approx(cdf, abs=CDF_TOLERANCE)


@pytest.mark.parametrize(("lb", "ub"), [(50, np.inf), (-np.inf, -12), (9, 9.5), (-60, -59)])
def test_truncation_far_out_in_a_tail(lb, ub):
    family, reference = make("gaussian"), stats.truncnorm(lb, ub)
    response = Response(reference.ppf([0.5]), lb=np.array([lb]), ub=np.array([ub]))
    assert log_likelihood(family, response, STANDARD_NORMAL) == pytest.approx(reference.logpdf(response.y))
    assert expected(family, response, STANDARD_NORMAL) == pytest.approx([reference.mean()], abs=0.01 * reference.std())
    assert lb < simulate(family, response, STANDARD_NORMAL, np.random.default_rng(1)) <= ub


def test_a_censored_row_stays_within_the_truncation():
    response = Response(np.ones(1), censoring=np.array([Censoring.RIGHT]), lb=np.zeros(1), ub=np.full(1, 2.0))
    result = log_likelihood(make("gaussian"), response, STANDARD_NORMAL)
    assert result == pytest.approx([stats.truncnorm(0, 2).logsf(1)])


def test_a_lower_limit_of_zero_keeps_the_zeros_of_a_hurdle():
    family, p, _ = example("hurdle_gamma")
    assert log_likelihood(family, Response(np.zeros(1), lb=np.zeros(1)), p) == pytest.approx([np.log(0.2)])


def test_a_mean_out_of_range_has_no_density_and_no_draw():
    family, response = make("gamma", IDENTITY), Response(np.ones(2))
    values = Values({"mu": np.array([-1.0, 1.0]), "shape": np.array(1.0)}, {"mu": IDENTITY})
    assert log_likelihood(family, response, values) == pytest.approx([-np.inf, -1])
    assert np.isnan(simulate(family, response, values, np.random.default_rng(1))).tolist() == [True, False]


def test_a_row_of_weight_zero_counts_for_nothing_even_if_impossible():
    family, p, _ = example("shifted_lognormal")
    assert log_likelihood(family, Response(np.array([0.1]), weights=np.zeros(1)), p) == [0]
