from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from stanchion.errors import SamplingError
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.evidence import log_marginal_likelihood
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.stan_models.pilot.scoring import PilotFailed
from stanchion.stan_models.sampling import modes
from stanchion.stan_models.sampling.schedule import first_run, next_run
from stanchion.tables.read import from_columns
from tests.stan_models.examples import REQUESTS, build, example, prior
from tests.stan_models.reference import centred_parameters

MACHINE = Machine(Path())


def fit(system, machine=MACHINE, **settings):
    return fit_model(system.model, system.design, Sampler(**{"seed": 1, **settings}), machine)


def conjugate():
    """A model whose posterior and marginal likelihood are normal, with the covariance of its response."""
    priors = [prior("normal(0, 5)", "b"), prior("constant(1.5)", "sigma"), prior("constant(0.5)", "sd")]
    system = build({"formula": "y ~ 0 + Intercept + x + (1 | school) + (1 | item)", "priors": priors})
    noise = 1.5**2 * np.eye(system.design.rows)
    noise += sum(0.5**2 * np.equal.outer(group.index, group.index) for group in system.groups)
    return system, system.design.X["mu"], noise


def test_posterior_is_the_closed_form():
    system, X, noise = conjugate()
    covariance = np.linalg.inv(X.T @ np.linalg.solve(noise, X) + np.eye(2) / 25)
    mean = covariance @ X.T @ np.linalg.solve(noise, system.design.response.y)
    result = fit(system)
    b, ess = result.draws.population[:2], result.convergence.ess_tail[:2]
    assert result.diagnostics.healthy
    assert (np.abs(b.mean(axis=1) - mean) < 4 * result.convergence.mcse[:2]).all()
    assert (np.abs(b.var(axis=1) / np.diag(covariance) - 1) < 4 * np.sqrt(2 / (ess / 2))).all()


def test_marginal_likelihood_is_the_closed_form():
    system, X, noise = conjugate()
    exact = stats.multivariate_normal(cov=noise + 25 * X @ X.T).logpdf(system.design.response.y)
    evidence = log_marginal_likelihood(system.model, system.design, Sampler(seed=1), MACHINE)
    assert evidence.error < 0.01
    assert evidence.value == pytest.approx(exact, abs=4 * evidence.error)


@pytest.mark.parametrize("name", ["uncorrelated", "crossed", "ordinal", "bounded"])
def test_plain_program_is_the_fallback_and_has_the_same_posterior(name, monkeypatch):
    tuned = fit(example(name))

    def fail(*arguments, **options):
        raise PilotFailed("of a test")

    monkeypatch.setattr(modes, "run_pilot", fail)
    plain = fit(example(name), draws=300, warmup=300, thin=1, adapt_delta=0.9, max_treedepth=10)
    assert plain.diagnostics.attempts[0].method == "plain"
    assert "plain_program" in [notice.code for notice in plain.notices]
    gap = np.abs(tuned.draws.population.mean(axis=1) - plain.draws.population.mean(axis=1))
    varies = np.ptp(tuned.draws.population, axis=1) > 0
    assert (gap <= 4.5 * np.hypot(tuned.convergence.mcse, plain.convergence.mcse))[varies].all()


def test_draws_depend_on_the_seed_and_not_on_the_cores():
    first, again, other = (
        fit(example("correlated"), Machine(Path(), cores), seed=seed).draws for seed, cores in [(1, 1), (1, 2), (2, 1)]
    )
    assert np.array_equal(first.population, again.population)
    assert np.array_equal(first.effects["school"], again.effects["school"])
    assert not np.array_equal(first.population, other.population)


def test_progress_rises():
    shares = []
    fit(example("regression"), Machine(Path(), 2, shares.append))
    assert len(shares) > 20
    assert shares == sorted(shares)
    assert 0.85 < shares[-1] <= 1


def test_an_unhealthy_run_is_repeated_with_only_the_settings_left_to_us():
    result = fit(example("crossed"), draws=150, max_treedepth=2, adapt_delta=0.8)
    first, *later = result.diagnostics.attempts
    assert "low_ess" in [problem.code for problem in first.problems]
    assert later[0].thin > 1
    assert {(a.draws, a.max_treedepth, a.adapt_delta) for a in later} == {(150, 2, 0.8)}
    assert result.draws.count == 600


def test_a_run_that_only_needs_more_time_is_continued_and_keeps_its_draws():
    system, X, noise = conjugate()
    settings = {"draws": 125, "adapt_delta": 0.8, "max_treedepth": 10}
    first, longer = fit(system, thin=1, warmup=100, **settings), fit(system, warmup=100, **settings)
    assert not first.diagnostics.healthy
    assert longer.diagnostics.healthy
    thin = longer.diagnostics.attempts[-1].thin
    before, after = (result.draws.population[0].reshape(4, 125) for result in (first, longer))
    assert thin > 1
    assert np.array_equal(after[:, :10], before[:, ::thin][:, :10])
    assert len(np.unique(after)) > 480
    mean = np.linalg.solve(X.T @ np.linalg.solve(noise, X) + np.eye(2) / 25, X.T) @ np.linalg.solve(
        noise, system.design.response.y
    )
    assert after.mean() == pytest.approx(mean[0], abs=4 * longer.convergence.mcse[0])


def test_divergences_in_warm_up_call_for_a_smaller_step(monkeypatch):
    monkeypatch.setattr("stanchion.stan_models.sampling.schedule.FIRST_ADAPT_DELTA", 0.02)
    attempt = fit(example("correlated")).diagnostics.attempts[0]
    assert attempt.adapt_delta >= 0.9
    assert attempt.divergences == 0


def test_divergences_in_a_run_call_for_a_smaller_step_unless_the_user_set_it():
    sampler = Sampler(seed=1, adapt_delta=0.1, thin=1, warmup=100, max_treedepth=10)
    attempts = fit(example("correlated"), **sampler.model_dump()).diagnostics.attempts
    assert len(attempts) == 1
    assert attempts[0].divergences > 20
    run = first_run(sampler, example("correlated").model, "marginal")
    again = next_run(Sampler(seed=1), run, attempts, size=1000)
    assert (again.adapt_delta, again.warmup, again.seed) == (0.95, 200, 1)
    assert next_run(Sampler(seed=1), run, attempts, size=10**9) is None


def test_what_remains_wrong_is_said_first():
    result = fit(example("crossed"), draws=50, warmup=50, thin=1, max_treedepth=1, adapt_delta=0.8)
    assert len(result.diagnostics.attempts) == 1
    assert not result.diagnostics.healthy
    assert "The chains disagree" in result.notices[0].message


@pytest.mark.parametrize(
    ("family", "link", "formulas"),
    [
        ("shifted_lognormal", "identity", ["rt ~ year + (1 | id)", "ndt ~ 1 + (1 | id)"]),
        ("gamma", "identity", ["rt ~ year + (1 | id)"]),
        ("exgaussian", "identity", ["rt ~ year + (1 | id)", "sigma ~ year"]),
    ],
)
@pytest.mark.parametrize("unit", [1, 1000])
def test_starts_in_any_units(family, link, formulas, unit):
    rng = np.random.default_rng(2)
    person, year = np.repeat(np.arange(8), 40), rng.integers(1990, 2020, 320)
    rt = 0.25 * np.exp(rng.normal(0, 0.15, 8))[person] + np.exp(rng.normal(-1 + (year - 2005) / 100, 0.5))
    data = from_columns({"rt": unit * rt, "id": person, "year": year})
    result = fit(build({"formula": formulas, "family": family, "link": link}, data))
    assert result.diagnostics.attempts[0].method == "whitened"
    assert result.diagnostics.healthy
    assert np.quantile(result.draws.named(["b_year"]), 0.05) > 0


def test_a_model_that_no_value_can_fit_says_so():
    request = {"formula": "time ~ 1", "family": "gamma", "link": "identity"}
    with pytest.raises(SamplingError, match="every row is possible"):
        fit(build(request | {"priors": [prior("uniform(-2, -1)", "Intercept")]}))


def marginal_of(given):
    match given.distribution, given.arguments, given.lower:
        case "lkj", (eta,), _:  # of a 3 by 3 matrix
            return stats.beta(eta + 0.5, eta + 0.5, loc=-1, scale=2)
        case "student_t", (df, 0, scale), 0:
            return stats.truncate(scale * stats.make_distribution(stats.t)(df=df), lb=0)
        case "student_t", (df, centre, scale), None:
            return stats.t(df, centre, scale)
    return stats.norm(*given.arguments)


def test_prior_draws_follow_the_priors():
    draws = fit(build(REQUESTS["correlated"] | {"prior_only": True})).draws
    for name, values in centred_parameters(draws).items():
        given = draws.model.priors[name]
        assert stats.kstest(values, marginal_of(given).cdf).pvalue > 1e-4, name
    roots = np.linalg.cholesky(np.moveaxis(draws.covariance(draws.model.groupings[0]), 2, 0))
    white = np.linalg.solve(roots, np.moveaxis(draws.effects["school"], 2, 0))
    assert stats.kstest(white.ravel(), "norm").pvalue > 1e-4


def test_prior_draws_of_thresholds_are_order_statistics():
    request = REQUESTS["ordinal"] | {"prior_only": True, "priors": [prior("normal(0, 1)", "Intercept")]}
    lowest = centred_parameters(fit(build(request)).draws)["b_Intercept[1]"]
    assert stats.kstest(lowest, lambda x: 1 - stats.norm.sf(x) ** 3).pvalue > 1e-4
