"""Every program is the same posterior, constants included."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from stanchion.model.system import System
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.pilot.aggregation import aggregate
from stanchion.stan_models.programs.plain import plain_program, plain_start
from stanchion.tables.read import from_columns
from tests.stan_models.examples import REQUESTS, build, example, table, tuned
from tests.stan_models.reference import Probe, dense_effects, log_joint, log_prior

NORMAL = ["regression", "correlated", "uncorrelated", "nested", "lognormal", "bounded", "partly_given"]
NORMAL += ["smooth", "monotonic_normal"]
MERGED = [name for name in REQUESTS if name.startswith("merged")]
ROUNDING = 1e-5  # of a numerical Jacobian


def points(probe, spread=0.7):
    return spread * np.random.default_rng(1).normal(size=(2, probe.stan.n_unconstrained))


@pytest.mark.parametrize("name", REQUESTS)
def test_plain_program_is_the_model(name):
    system = example(name)
    probe = Probe(plain_program(system.model, system.design, normalised=True), system.model)
    start = probe.stan.unconstrain(plain_start(system, np.random.default_rng(0), 0.1))
    for x in start + points(probe, 0.02):
        draws, log_density = probe.log_density(x)
        assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


@pytest.mark.parametrize(("name", "merge"), [(name, False) for name in REQUESTS] + [(name, True) for name in MERGED])
def test_whitened_program_is_the_model(name, merge):
    system = example(name)
    probe = Probe(tuned(system, normalised=True, marginal=False, merge=merge).program, system.model)
    for x in points(probe, 0.1 if name == "shifted" else 0.7):
        draws, log_density = probe.log_density(x)
        assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


@pytest.mark.parametrize("name", MERGED)
def test_equal_rows_are_merged(name):
    assert aggregate(example(name)).design.rows <= 18


def test_columns_that_are_the_same_throughout_a_level_are_worked_out_by_level():
    data = tuned(example("between_levels")).program.data
    assert data["X_mu"].shape == (90, 1)
    assert sorted(value.shape for name, value in data.items() if name.startswith("X_mu_at")) == [(4, 1), (6, 3)]


@pytest.mark.parametrize(("family", "response"), [("bernoulli", "yes"), ("cumulative", "rating")])
def test_a_row_too_unlikely_for_a_float_still_counts(family, response):
    columns = {name: table().frame[name].to_numpy().copy() for name in (response, "x", "w", "school")}
    columns["w"][np.argmin(columns[response])] = 2000
    request = {"formula": f"{response} ~ x + offset(w) + (1 | school)", "family": family}
    system = build(request, from_columns(columns))
    probe = Probe(tuned(system, normalised=True).program, system.model)
    draws, log_density = probe.log_density(points(probe)[0])
    assert log_density < -1900
    assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


@pytest.mark.parametrize("rows", [16, 17, 23, 24])
@pytest.mark.parametrize("name", ["between_levels", "ordinal"])
def test_products_of_rows_leave_none_out(name, rows):
    whole = example(name)
    system = System(whole.model, whole.design.take(slice(rows)))
    probe = Probe(tuned(system, normalised=True).program, system.model)
    draws, log_density = probe.log_density(points(probe)[0])
    assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


def test_long_levels_may_come_in_order_or_have_no_rows():
    whole = example("long_levels")
    index = whole.design.groups["region"].index
    rows = np.flatnonzero(index != 1).repeat(2)
    system = System(whole.model, whole.design.take(rows[np.argsort(index[rows])]))
    program = tuned(system, normalised=True, merge=False).program
    assert program.data["levels_mu_of_1"].tolist() == [1, 3]
    probe = Probe(program, system.model)
    draws, log_density = probe.log_density(points(probe)[0])
    assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


def test_levels_without_rows_keep_their_prior():
    whole = example("nested")
    system = System(whole.model, whole.design.take(whole.design.groups["region"].index > 0))
    probe = Probe(tuned(system, normalised=True, marginal=False).program, system.model)
    draws, log_density = probe.log_density(points(probe)[0])
    assert log_density == pytest.approx(log_joint(draws, system.design), abs=ROUNDING)


def normal_parts(draws, design):
    """The residuals about X b on the normal scale, their variances given the effects, and the log-likelihood's rest."""
    y, weights = design.response.y, design.response.weights
    weights = np.ones(len(y)) if weights is None else weights
    variance = draws.named(["sigma"])[0, 0] ** 2
    normal = np.log(y) if draws.model.family.name == "lognormal" else y
    rest = np.sum(np.log(2 * np.pi * variance / weights) - weights * np.log(2 * np.pi * variance)) / 2
    rest -= normal.sum() if normal is not y else 0
    population = replace(draws, effects={name: 0 * u for name, u in draws.effects.items()})
    return normal - population.linear(draws.model.predictors[0], design)[:, 0], variance / weights, rest


@pytest.mark.parametrize("name", NORMAL)
def test_marginal_program_is_the_model_with_the_effects_integrated_out(name):
    system = example(name)
    target = tuned(system, normalised=True)
    assert target.method == "marginal"
    probe = Probe(target.program, system.model)
    for x in points(probe):
        draws, log_density = probe.log_density(x, effects=False)
        Z, Sigma = dense_effects(draws, system.design)
        residual, variance, rest = normal_parts(draws, system.design)
        marginal = stats.multivariate_normal(cov=Z @ Sigma @ Z.T + np.diag(variance)).logpdf(residual)
        assert log_density == pytest.approx(log_prior(draws) + marginal + rest, abs=ROUNDING)


@pytest.mark.parametrize("name", ["uncorrelated", "nested"])
def test_marginal_program_draws_the_effects_from_their_conditional_posterior(name):
    system, count = example(name), 1500
    probe = Probe(tuned(system).program, system.model)
    draws, _ = probe.at(np.tile(points(probe)[0], (count, 1)))
    Z, Sigma = dense_effects(draws, system.design)
    residual, variance, _ = normal_parts(draws, system.design)
    precision = Z.T @ (Z / variance[:, None]) + np.linalg.inv(Sigma)
    mean = np.linalg.solve(precision, Z.T @ (residual / variance))
    u = np.vstack([effects.reshape(-1, count) for effects in draws.effects.values()])
    white = np.linalg.cholesky(precision).T @ (u - mean[:, None])
    assert np.abs(white.mean(axis=1)).max() < 4 / np.sqrt(count)
    assert np.abs(np.cov(white) - np.eye(len(u))).max() < 4.5 * np.sqrt(2 / count)


@pytest.mark.parametrize("marginal", [True, False])
@pytest.mark.parametrize("name", ["correlated", "nested"])
@pytest.mark.parametrize("factor", [1e-4, 1e4])
def test_density_is_finite_at_sds_far_from_the_pilots(name, marginal, factor):
    program = tuned(example(name), marginal=marginal).program
    point = {name: np.zeros(size) for name, size in program.coordinates.items()}
    warps = [name for name in program.data if name.startswith("warp_sd") and name.endswith("shift")]
    for moved in [warps, *([warp] for warp in warps)]:
        shifts = {warp: program.data[warp] + np.log(factor) for warp in moved}
        log_density, gradient = Stanli(replace(program, data={**program.data, **shifts})).log_density(point)
        assert np.isfinite(log_density)
        assert np.isfinite(gradient).all()
