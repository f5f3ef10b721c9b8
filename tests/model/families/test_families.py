"""Every family's NumPy side, against SciPy and quadrature."""

from importlib import import_module
from pkgutil import iter_modules

import numpy as np
import pytest
from scipy import special, stats

from stanchion.model import families
from stanchion.model.families import FAMILIES
from stanchion.model.families.base import Family, Values
from stanchion.model.likelihood import expected, in_range, log_likelihood, simulate
from stanchion.model.links import IDENTITY, LOG, LOGIT, PROBIT
from stanchion.model.response import Censoring, Response
from tests.model.families.examples import EXAMPLES, WITH_TAILS, example, log_density, make, moment, required_columns

every_family = pytest.mark.parametrize("name", FAMILIES)
with_tails = pytest.mark.parametrize("name", WITH_TAILS)
QUANTILES = np.array([1e-6, 0.01, 0.3, 0.5, 0.8, 0.99, 1 - 1e-6])
N = 20_000
# Dvoretzky-Kiefer-Wolfowitz: an empirical cdf strays further than this once in 100,000 times.
CDF_TOLERANCE = np.sqrt(np.log(2e5) / (2 * N))


@pytest.fixture(autouse=True)
def _quiet():
    """As in `model.likelihood`, through which families are called."""
    with np.errstate(all="ignore"):
        yield


def test_every_family_has_an_example():
    assert EXAMPLES.keys() == FAMILIES.keys(), "Give each family an entry in EXAMPLES, in examples.py."


def test_every_file_of_a_family_is_registered():
    modules = (import_module(each.name) for each in iter_modules(families.__path__, f"{families.__name__}."))
    classes = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    assert {each for each in classes if issubclass(each, Family) and hasattr(each, "name")} == {*FAMILIES.values()}


@every_family
def test_addition_terms_have_their_own_names_and_a_sentence(name):
    family = make(name)
    columns = [column for term in family.additions for column in term.columns]
    names = [*columns, *(parameter.name for parameter in family.parameters), "y"]
    assert len(set(names)) == len(names)
    assert all("`n`" in term.describe(term.columns[0], "`n`")[0] for term in family.additions)


@every_family
def test_the_type_of_response_agrees_with_the_mean(name):
    family, p, reference = example(name)
    response_type, y = family.response_type, np.arange(float(len(family.categories)))
    scores = reference.pmf(y) @ response_type.scores(y) if family.categories else [reference.mean()]
    assert response_type.expected_scores(family.mean(p)) == pytest.approx(scores)
    if family.categories:
        assert response_type.probabilities(family.mean(p)) == pytest.approx(reference.pmf(y))


@pytest.mark.parametrize("name", [name for name in FAMILIES if make(name).family_of_sums])
def test_the_sum_of_two_rows_has_the_family_that_is_declared(name):
    family, p, reference = example(name)
    of_sums, y = make(family.family_of_sums), np.arange(3.0)
    if of_sums.counts_successes:
        twice = {"trials": 2 * p.linear.get("trials", np.array(1.0))}
    else:
        twice = {"mu": p.linear["mu"] + np.log(2)}
    density = np.exp(of_sums.log_density(y, Values({**p.linear, **twice}, p.links)))
    assert density == pytest.approx(np.convolve(reference.pmf(y), reference.pmf(y))[:3])


@every_family
def test_density(name):
    family, p, reference = example(name)
    y = reference.ppf(QUANTILES)
    assert family.log_density(y, p) == pytest.approx(log_density(reference, y), rel=1e-9)


@every_family
def test_mean(name):
    family, p, reference = example(name)
    by_category = family.response_type.mean_categories
    assert family.mean(p) == pytest.approx(reference.pmf(range(4)) if by_category else reference.mean())


@every_family
def test_draws(name):
    family, p, reference = example(name, (N,))
    draws, y = family.draw(np.random.default_rng(1), p), reference.ppf(np.linspace(0.01, 0.99, 50))
    assert family.support.contains(draws).all()
    assert np.mean(draws[:, None] <= y, axis=0) == pytest.approx(reference.cdf(y), abs=CDF_TOLERANCE)


@with_tails
def test_tails_inside_and_outside_the_support(name):
    family, p, reference = example(name)
    y = np.r_[reference.ppf(QUANTILES), -3, -0.5, 0, 0.5, 1, 2.5, 13]
    assert np.exp(family.log_cdf(y, p)) == pytest.approx(reference.cdf(y), rel=1e-7, abs=1e-14)
    assert np.exp(family.log_survival(y, p)) == pytest.approx(reference.sf(y), rel=1e-7, abs=1e-14)


@with_tails
def test_partial_mean(name):
    family, p, reference = example(name)
    y = np.r_[reference.ppf([0.3, 0.9]), -1.5, 0, 0.5]
    assert family.partial_mean(y, p) == pytest.approx([moment(reference, np.positive, at) for at in y], rel=1e-6)


@pytest.mark.parametrize("name", [name for name in WITH_TAILS if FAMILIES[name].links()[0] is LOG])
def test_residual_variance_with_a_log_link(name):
    family, p, _ = example(name)
    base = getattr(family, "base", family)
    reference = EXAMPLES[base.name][1](**{each.name: p[each.name] for each in base.parameters})
    assert family.residual_variance(p) == pytest.approx(np.log1p(reference.var() / reference.mean() ** 2))


@pytest.mark.parametrize(
    ("name", "variance"),
    [
        ("gaussian", 1.3**2),
        ("student", stats.t(4.5, scale=1.3).var()),
        ("exgaussian", 0.7**2 + 1.2**2),
        ("shifted_lognormal", 0.6**2),
        ("inverse_gaussian", 2.5**3 / 6 * (2 / 2.5**3) ** 2),
        ("beta", 1 / (8 * 0.35 * 0.65)),
        ("binomial", stats.logistic.var()),
        ("beta_binomial", stats.logistic.var() + 1 / (8 * 0.35 * 0.65)),
        ("cumulative", stats.logistic.var() / 1.3**2),
        ("categorical", stats.logistic.var()),
    ],
)
def test_residual_variance_with_other_links(name, variance):
    family, p, _ = example(name)
    assert family.residual_variance(p) == pytest.approx(variance)


def test_only_the_zeros_of_a_continuous_hurdle_are_masses():
    y = np.array([0.0, 2.0])
    assert make("hurdle_gamma").is_mass(y).tolist() == [True, False]
    assert make("hurdle_poisson").is_mass(y).all()
    assert not make("gaussian").is_mass(y).any()


@every_family
def test_values_of_rows_by_draws_broadcast(name):
    family, p, reference = example(name)
    shapes = {key: (3, 5) if key.startswith("mu") else (1, 5) for key in p.linear}
    values = Values({key: np.full(shapes[key], a) for key, a in p.linear.items()}, p.links)
    y = reference.ppf([0.1, 0.5, 0.9])[:, None]
    response = Response(y)
    assert log_likelihood(family, response, values) == pytest.approx(np.tile(log_density(reference, y), 5))
    assert expected(family, response, values).shape[:2] == (3, 5)
    assert simulate(family, response, values, np.random.default_rng(1)).shape == (3, 5)


@every_family
def test_wild_values_from_wide_priors_can_be_simulated(name):
    family, p, _ = example(name)
    rng = np.random.default_rng(1)
    wild = {each.name: rng.choice([-800, -50, 0.1, 50, 800.0], 500) for each in family.parameters if not each.threshold}
    values = Values({**p.linear, **wild}, p.links)
    y = simulate(family, Response(np.zeros(500)), values, rng)
    possible = y[np.isfinite(y)]
    assert len(possible) > 100
    assert family.support.contains(np.minimum(possible, 1e9)).all()


@every_family
@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
def test_every_row_is_possible_at_the_centres(name, unit):
    _, p, _ = example(name, (50,))
    y = make(name).draw(np.random.default_rng(1), p)
    if not FAMILIES[name].support.discrete and FAMILIES[name].support.upper != 1:
        y = y * unit
    for link in FAMILIES[name].links():
        family = make(name, link)
        for rows in (y, np.full(3, y.min()), np.full(1, y.max())):
            response = Response.of(rows, {key: np.full(len(rows), x) for key, x in required_columns(family).items()})
            scales = family.scales(response)
            links = {each.name: family.main_link if each.main else each.links[0] for each in family.parameters}
            centres = {key: np.array(scales[key].on_link(link)[0]) for key, link in links.items()}
            assert np.isfinite(log_likelihood(family, response, Values(centres, links))).all(), link.name
            assert all(0 < scales[key].prior_width(link) < np.inf for key, link in links.items()), link.name


@pytest.mark.parametrize(
    "name", [name for name in WITH_TAILS if not FAMILIES[name].support.discrete and FAMILIES[name].support.upper != 1]
)
def test_centres_and_default_priors_follow_the_units(name):
    family, p, _ = example(name, (50,))
    y = family.draw(np.random.default_rng(1), p)

    def at_the_priors_medians(unit):
        response = Response(y * unit)
        others = [each.name for each in family.parameters[1:]]
        values = {key: family.default_prior(key, response).quantile(np.array(0.9)) for key in others}
        values["mu"] = np.array(family.scales(response)["mu"].centre)
        return family.log_cdf(response.y, Values(values, {}))

    assert at_the_priors_medians(1000) == pytest.approx(at_the_priors_medians(1), rel=1e-6)


def test_ndt_lies_below_every_time_by_which_a_response_came():
    y, y2 = np.array([0.1, 0.2, 0.6, 0.9]), np.array([0.1, 0.5, 0.6, 0.9])
    censoring = np.array([Censoring.RIGHT, Censoring.INTERVAL, Censoring.LEFT, Censoring.NONE])
    prior = make("shifted_lognormal").default_prior("ndt", Response(y, censoring=censoring, y2=y2))
    assert (str(prior), prior.upper) == ("uniform(0, 0.5)", 0.5)


def test_a_latent_predictor_has_the_slope_prior_of_a_logit():
    response = Response(np.array([0.0, 1, 3]))
    assert make("cumulative").scales(response)["mu"].prior_width(IDENTITY) == 2.5
    assert make("gaussian").scales(response)["mu"].prior_width(IDENTITY) == pytest.approx(4 * response.y.std())


def test_a_probability_with_a_log_link_can_leave_its_range():
    values = Values({"mu": np.array([-0.1, 0.1])}, {"mu": LOG})
    assert in_range(make("binomial", LOG), values).tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "values", "limit"),
    [
        ("negbinomial", {"mu": 3.5, "shape": 1e15}, stats.poisson(3.5)),
        ("student", {"mu": 0.5, "sigma": 2, "nu": 1e15}, stats.norm(0.5, 2)),
        ("exgaussian", {"mu": 0.5, "sigma": 2, "beta": 1e-10}, stats.norm(0.5, 2)),
        ("exgaussian", {"mu": 1, "sigma": 1e-10, "beta": 2}, stats.expon(-1, 2)),
    ],
)
def test_density_keeps_its_digits_in_a_limit(name, values, limit):
    y, p = np.array([0.0, 1, 20]), Values({key: np.array(value) for key, value in values.items()}, {})
    assert make(name).log_density(y, p) == pytest.approx(log_density(limit, y), rel=1e-8)


def test_a_beta_binomial_of_huge_precision_is_the_binomial():
    y, p = np.array([0.0, 1, 20]), Values({"mu": np.array(0.3), "phi": np.array(1e25), "trials": np.array(20.0)}, {})
    assert make("beta_binomial").log_density(y, p) == pytest.approx(stats.binom(20, 0.3).logpmf(y), abs=1e-4)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_middle_category_keeps_its_digits_in_either_tail(side):
    cuts = {"threshold1": -1.0, "threshold2": 1.0, "threshold3": 2.0}
    p = Values({key: np.array(value) for key, value in {"mu": side * 21.0, "disc": 1.0, **cuts}.items()}, {})
    assert make("cumulative", PROBIT).log_density(np.array(1.0), p) == pytest.approx(special.log_ndtr(-20))
    assert make("cumulative", LOGIT).log_density(np.array(1.0), p) == pytest.approx(np.log(np.exp(-20) - np.exp(-22)))
