import numpy as np
import pytest

from stanchion.model.derivatives import expected_information
from stanchion.tables.read import from_columns
from tests.stan_models.examples import build, example, pilot_of


def test_information_along_the_ridge_of_a_shift_is_the_closed_form():
    rows, mu, sigma, ndt = 4000, 0.2, 0.4, 1.5
    request = {"formula": ["time ~ 1", "sigma ~ 1", "ndt ~ 1"], "family": "shifted_lognormal"}
    system = build(request, from_columns({"time": np.linspace(2, 5, rows)}))
    eta = np.tile([[mu], [np.log(sigma)], [np.log(ndt)]], rows)
    a = ndt * np.exp(sigma**2 / 2 - mu)
    last = ndt**2 * np.exp(2 * sigma**2 - 2 * mu) * (1 + sigma**-2)
    exact = np.array([[sigma**-2, 0, a / sigma**2], [0, 2, -2 * a], [a / sigma**2, -2 * a, last]])
    W = expected_information(system, eta, 6, np.random.default_rng(1))
    ridge = np.linalg.solve(exact, [0, 0, 1])
    along = np.einsum("d,den,e->n", ridge, W, ridge)
    assert along.mean() == pytest.approx(ridge @ exact @ ridge, abs=4 * along.std() / np.sqrt(rows))
    assert (np.abs(W.mean(axis=2) - exact) < 4 * W.std(axis=2) / np.sqrt(rows)).all()
    assert np.linalg.eigvalsh(W.T).min() > -1e-9


def test_information_of_a_weighted_normal_has_no_noise():
    system = example("uncorrelated")
    eta = np.tile([[10], [np.log(2)]], system.design.rows)
    exact = np.diag([1 / 4, 2])[:, :, None] * system.design.response.weights
    assert expected_information(system, eta, 6, np.random.default_rng(1)) == pytest.approx(exact, abs=1e-4)


def test_pilot_finds_the_spread_of_a_shift_between_people():
    rng = np.random.default_rng(3)
    person, shifts = np.repeat(np.arange(30), 200), rng.normal(0, 0.2, 30)
    time = 270 * np.exp(shifts)[person] + np.exp(rng.normal(5.9 + rng.normal(0, 0.25, 30)[person], 0.45))
    request = {
        "formula": [f"{left} ~ 1 + (1 | id)" for left in ("time", "sigma", "ndt")],
        "family": "shifted_lognormal",
    }
    pilot = pilot_of(build(request, from_columns({"time": time, "id": person})))
    assert pilot.covariances[0].sd[2] == pytest.approx(shifts.std(), abs=3 * 0.2 / np.sqrt(2 * 30))
