import numpy as np
import pytest
from scipy import stats

from stanchion.model.cases import Cases
from stanchion.model.families.base import Values
from stanchion.model.replicates import Replicator
from stanchion.model.response import Response
from stanchion.model.samples import Sample
from tests.model.families.examples import EXAMPLES, example, make, moment, required_columns

DRAWS = 600
NOISE = 4 / np.sqrt(DRAWS)  # four standard errors of the mean of a standard score


def replicated(family, values, weights, **terms):
    rows = np.ones(len(weights))
    response = Response(rows, weights=np.array(weights, float), **{name: x * rows for name, x in terms.items()})
    linear = {name: np.broadcast_to(x, (1, DRAWS)) for name, x in values.linear.items()}
    return Replicator.of(family, response).simulate(Values(linear, values.links), np.random.default_rng(1))


def assert_standard(scores):
    assert scores.mean() == pytest.approx(0, abs=NOISE) and scores.std() == pytest.approx(1, abs=NOISE)


def assert_moments(sample, reference, cases, above=-np.inf, up_to=np.inf):
    mass = reference.cdf(up_to) - reference.cdf(above) if np.isfinite([above, up_to]).any() else 1
    for power in (1, 2):
        first, second = (moment(reference, lambda y, k=k * power: y**k, above, up_to) for k in (1, 2))
        error = np.sqrt((second / mass - (first / mass) ** 2) / cases)
        assert_standard((sample.mean(sample.y**power) - first / mass) / error)


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_moments_of_a_million_cases_vary_as_they_should(name):
    family, values, reference = example(name)
    if name == "student":  # the square of a value with 4.5 degrees of freedom is far from normal
        values, reference = Values({**values.linear, "nu": np.log(np.array(11.0))}, values.links), stats.t(12, 0.6, 1.3)
    sample = replicated(family, values, [999_000, 997, 3], **required_columns(family))
    assert len(sample.y) < 1100 and (sample.weights.sum(axis=0) == 1e6).all()
    assert_moments(sample, reference, 1e6)


@pytest.mark.parametrize("name", ["gaussian", "weibull", "negbinomial"])
@pytest.mark.parametrize("limits", [{"lb": 2.0}, {"ub": 3.0}, {"lb": 1.0, "ub": 4.0}])
def test_heavy_rows_keep_within_their_truncation(name, limits):
    family, values, reference = example(name)
    above = limits.get("lb", -np.inf) - family.support.discrete
    assert_moments(replicated(family, values, [1e5], **limits), reference, 1e5, above, limits.get("ub", np.inf))


def test_large_counts_among_many_rows_have_their_moments():
    sample = replicated(make("poisson"), Values({"mu": np.array(5000.0)}, {}), [500] * 100)
    assert_standard((sample.mean(sample.y) - 5000) / np.sqrt(5000 / 50_000))
    assert_standard((sample.variance(50_000) / 5000 - 1) / np.sqrt(2 / 50_000))


def test_the_largest_and_the_middle_of_many_cases_have_their_distributions():
    family, values, reference = example("gamma")
    sample = replicated(family, values, [4000] * 5)
    assert stats.kstest(reference.cdf(sample.y.max(axis=0)) ** 20_000, "uniform").pvalue > 0.001
    assert_standard((reference.cdf(sample.quantile(0.5, 20_000)) - 0.5) * 2 * np.sqrt(20_000))


def test_a_parameter_out_of_range_gives_no_data():
    family = make("poisson")
    values = Values({"mu": np.where(np.arange(DRAWS) == 0, -1.0, 2.0)}, {"mu": family.links()[1]})
    assert np.isnan(replicated(family, values, [1e4]).y).any(axis=0).nonzero()[0].tolist() == [0]


@pytest.mark.parametrize(
    ("weights", "whole", "rest"),
    [
        ([3, 0, 1], [3, 0, 1], [0, 0, 0]),
        ([2.5, 7, 0.25], [2, 7, 0], [0.5, 0, 0.25]),
        ([2.5, 0.25, 0.25], [0] * 3, None),
    ],
)
def test_weights_are_cases_unless_they_are_fractions_that_average_one(weights, whole, rest):
    cases = Cases.of(Response(np.zeros(3), weights=np.array(weights, float)))
    assert (cases.whole.tolist(), cases.rest.tolist()) == (whole, rest or weights)


@pytest.mark.parametrize("probability", [0, 0.13, 0.5, 1])
def test_a_weighted_quantile_is_that_of_the_values_written_out(probability):
    rng = np.random.default_rng(1)
    y, counts = rng.normal(size=(9, 1)), rng.integers(1, 4, (9, 1))
    found = Sample(y, np.arange(9), counts * 1.0).quantile(probability, counts.sum())
    assert found == pytest.approx(np.quantile(np.repeat(y, counts[:, 0]), probability))
