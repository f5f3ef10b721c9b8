"""The search for other modes, and the checks that a fit's own draws cannot make."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from stanchion.posterior.comparing.prior_widths import widened
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.stan_models.sampling.modes import main_mode
from stanchion.tables.read import from_columns
from tests.stan_models.examples import build, example, pilot_of, prior

NOISE = np.random.default_rng(1).normal(size=80)


def system_of(formula, columns, **request):
    return build({"formula": formula, **request}, from_columns(columns))


def fit(system, model=None):
    result = fit_model(model or system.model, system.design, Sampler(seed=1), Machine(Path()))
    medians = dict(zip(system.model.parameter_names, np.median(result.draws.population, axis=1), strict=True))
    return medians, [notice.code for notice in result.notices], result.diagnostics.healthy


def at_odds(mean):
    """A prior at 0 against tight data: either it wins and sigma grows, or they do. With the first mode's share."""
    y = mean + 0.2 * NOISE[:20]
    mu, sigma = np.linspace(-6, mean + 2, 3000)[:, None], np.geomspace(0.03, 200, 400)
    squares = np.square(y - mu).sum(axis=1, keepdims=True)
    mass = special.softmax(
        stats.norm.logpdf(mu) + stats.t.logpdf(sigma / 2.5, 3) - 19 * np.log(sigma) - squares / 2 / sigma**2
    )
    priors = [prior("normal(0, 1)", "Intercept"), prior("student_t(3, 0, 2.5)", "sigma")]
    return system_of("y ~ 1", {"y": y}, priors=priors), mass[:, sigma > 1].sum()


@pytest.mark.parametrize("mean", [11, 12, 14.5])
def test_the_mode_that_holds_the_mass_is_sampled(mean):
    system, share = at_odds(mean)
    medians, _, healthy = fit(system)
    assert healthy and not 0.005 < share < 0.995
    assert (medians["sigma"] > 1) == (share > 0.5)


def test_two_modes_that_share_the_mass_are_unhealthy_and_their_shares_are_told():
    system, share = at_odds(13.4)
    (problem,) = main_mode(system)[1]
    assert problem.code == "several_modes" and 0.1 < share < 0.9
    assert float(problem.message.split("about ")[1].split("%")[0]) / 100 == pytest.approx(
        max(share, 1 - share), abs=0.03
    )
    assert fit(system)[1:] == (["several_modes"], False)


def test_a_pilots_log_mass_is_near_the_marginal_likelihood():
    priors = [prior("normal(0, 5)", "b"), prior("constant(1.5)", "sigma"), prior("constant(0.5)", "sd")]
    system = build({"formula": "y ~ 0 + Intercept + x + (1 | region/school)", "priors": priors})
    X, noise = system.design.X["mu"], sum(0.25 * np.equal.outer(g.index, g.index) for g in system.groups)
    exact = stats.multivariate_normal(cov=noise + 2.25 * np.eye(len(X)) + 25 * X @ X.T).logpdf(system.design.response.y)
    assert pilot_of(system).log_mass == pytest.approx(exact, abs=1e-3)


def test_a_student_model_finds_the_line_that_outliers_of_high_leverage_hide():
    rng = np.random.default_rng(2)
    x = np.r_[rng.normal(size=72), rng.normal(8, 0.3, 8)]
    medians, _, healthy = fit(system_of("y ~ x", {"x": x, "y": 2 * x * (x < 5) + 0.3 * NOISE}, family="student"))
    assert healthy and medians["b_x"] == pytest.approx(2, abs=4 * 0.3 / np.sqrt(72))


@pytest.mark.parametrize("code", [99, 999, 9999])
def test_a_student_model_sees_past_a_code_for_missing_in_a_predictor(code):
    x = np.random.default_rng(2).normal(size=80)
    medians, _, healthy = fit(system_of("y ~ x", {"x": np.r_[code, x[1:]], "y": 2 * x + NOISE}, family="student"))
    assert healthy and medians["b_x"] == pytest.approx(2, abs=4 / np.sqrt(80))


@pytest.mark.parametrize("formula", ["y ~ 0 + x", "z ~ 0 + x + offset(o)"])
def test_the_defaults_leave_room_for_residuals_that_dwarf_the_responses_spread(formula):
    x = np.random.default_rng(2).normal(size=80)
    medians, _, healthy = fit(system_of(formula, {"x": x, "y": 1000 + NOISE, "z": NOISE, "o": np.full(80, -1000.0)}))
    assert healthy and medians["b_x"] == pytest.approx(x @ (1000 + NOISE) / (x @ x), abs=0.2 * 1000 / np.sqrt(x @ x))


def test_a_pilot_that_stops_early_under_heavy_censoring_is_no_conflict():
    rng = np.random.default_rng(3)
    time = np.exp(3 + 0.7 * (x := rng.normal(size=600))) * rng.weibull(1.5, 600)
    columns = {"x": x, "time": np.minimum(time, end := np.quantile(time, 0.045)), "alive": time > end}
    assert main_mode(system_of("time | cens(alive) ~ x", columns, family="weibull"))[1] == []


@pytest.mark.parametrize(("bar", "priors"), [("||", []), ("|", [prior("student_t(3, 0, 2.5)", "sd")])])
def test_slopes_that_vary_over_calendar_years_are_found_under_priors_at_year_zero(bar, priors):
    rng, site, t = np.random.default_rng(3), np.repeat(np.arange(10), 8), np.tile(np.arange(8) - 3.5, 10)
    y = rng.normal(0, 1, 10)[site] + rng.normal(0, 1, 10)[site] * t + 0.3 * NOISE
    pilot, problems = main_mode(
        system_of(f"y ~ year + (year {bar} site)", {"y": y, "site": site, "year": t + 2015}, priors=priors)
    )
    assert not problems and pilot.point["sd_site__year"] > 0.3
    assert pilot.point["sigma"] == pytest.approx(0.3 * NOISE.std(), rel=4 / np.sqrt(2 * 60))


@pytest.mark.parametrize("factor", [0.02, 1e-5])
def test_a_default_prior_that_pulls_or_has_won_outright_is_reported_first(factor):
    system = example("regression")
    narrow = replace(system.model, predictors=widened(system.model, factor / 2).predictors)
    _, codes, healthy = fit(system, narrow)
    assert codes[0] == "prior_conflict" and not healthy


def test_a_default_prior_that_holds_sigma_down_is_reported():
    system = system_of("y ~ 1", {"y": NOISE[:6]})
    narrow = replace(system.model, scalars=widened(system.model, 0.005).scalars)
    assert "prior_conflict" in fit(system, narrow)[1]


def test_a_given_prior_may_pull_as_it_likes():
    assert fit(build({"formula": "y ~ x + w", "priors": [prior("normal(0, 0.01)", "b", coef="x")]}))[1:] == ([], True)


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y | trials(1) ~ x", {"x": NOISE, "y": 1 * (NOISE > 0)}),
        ("y | trials(20) ~ f", {"f": ["a", "b"], "y": [0, 20]}),
        ("y | trials(1000) ~ f", {"f": ["a", "b"], "y": [0, 500]}),
    ],
)
def test_a_prior_that_only_tames_separation_is_no_conflict(formula, columns):
    medians, codes, healthy = fit(system_of(formula, columns, family="binomial"))
    assert healthy and not codes and 4 < list(medians.values())[1] < 10


def test_a_prior_that_only_keeps_nu_finite_is_no_conflict():
    columns = {"y": stats.norm.ppf((np.arange(200) + 0.5) / 200), "w": np.full(200, 100)}
    medians, codes, _ = fit(system_of("y | weights(w) ~ 1", columns, family="student"))
    assert medians["nu"] > stats.gamma(2, scale=10).ppf(0.995) and "prior_conflict" not in codes
