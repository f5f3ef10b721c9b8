"""Whole fits under default priors: how the table is arranged, named or measured changes no conclusion."""

from pathlib import Path

import numpy as np
import pytest

from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.tables.read import from_columns
from tests.model.study import build

FORMULA = "{y} ~ {x} + {a} + (1 + {x} | {g})"
NAMES = {"y": "y", "x": "x", "a": "a", "g": "g"}


@pytest.fixture(scope="module", params=["gaussian", "lognormal", "bernoulli"])
def original(request):
    """Few and noisy rows, so that the priors matter."""
    rng = np.random.default_rng(3)
    g, x, a = np.repeat(np.arange(10), 12), rng.normal(size=120), np.tile(["p", "q", "r"], 40)
    eta = 0.6 * x + 0.5 * (a == "q") + rng.normal(0, 0.7, 10)[g] + rng.normal(0, 0.4, 10)[g] * x + rng.normal(size=120)
    y = {"gaussian": eta, "lognormal": np.exp(eta), "bernoulli": 1.0 * (eta > 0)}[request.param]
    columns = {"y": y, "x": x, "a": a, "g": g}
    return request.param, columns, posterior(columns, request.param, seed=1)


def posterior(columns, family, formula=FORMULA, names=NAMES, seed=2):
    built = build(formula.format(**names), from_columns(columns), family=family)
    fit = fit_model(built.model, built.design, Sampler(seed=seed), Machine(Path()))
    draws = dict(zip(built.model.parameter_names, fit.draws.population, strict=True))
    return draws | {"effects": fit.draws.effects[built.model.groupings[0].name][0]}


def assert_same(a, b):
    """Each quartile of one lies at that share of the other, within 4.5 standard errors at the 400 effective draws
    that a healthy fit has at least."""
    shares = np.array([0.25, 0.5, 0.75])
    found = np.array([np.mean(b <= quartile) for quartile in np.quantile(a, shares)])
    assert (np.abs(found - shares) < 4.5 * np.sqrt(2 * shares * (1 - shares) / 400)).all()


def test_rows_may_come_in_any_order(original):
    family, columns, expected = original
    order = np.random.default_rng(4).permutation(120)
    draws = posterior({name: column[order] for name, column in columns.items()}, family)
    for name in expected.keys() - {"effects"}:
        assert_same(draws[name], expected[name])
    for ours, theirs in zip(draws["effects"], expected["effects"], strict=True):
        assert_same(ours, theirs)


def test_columns_and_levels_may_have_any_names(original):
    family, columns, expected = original
    levels = np.array([{"p": "a,b", "q": "é", "r": "?"}[a] for a in columns["a"]])  # now sorted r, p, q
    renamed = {"Y 1": columns["y"], ".x": columns["x"], "ö": levels, "R&D": [f"x[{9 - g}]" for g in columns["g"]]}
    draws = posterior(renamed, family, names={"y": "`Y 1`", "x": ".x", "a": "ö", "g": "`R&D`"})
    assert_same(draws["b_öé"] - draws["b_öa,b"], expected["b_aq"])
    assert_same(draws["b_.x"], expected["b_x"])
    assert_same(draws["sd_R&D__Intercept"], expected["sd_g__Intercept"])
    for ours, theirs in zip(draws["effects"][::-1], expected["effects"], strict=True):
        assert_same(ours, theirs)


def test_columns_may_be_in_any_units(original):
    family, columns, expected = original
    y, unit, shift = {
        "gaussian": (1e5 * columns["y"] + 1e8, 1e5, 1e8),
        "lognormal": (1000 * columns["y"], 1, np.log(1000)),
        "bernoulli": (columns["y"], 1, 0),
    }[family]
    # The population slope is also of a shifted column, such as a year.
    changed = columns | {"y": y, "x": columns["x"] / 1e4, "year": 2000 + columns["x"]}
    draws = posterior(changed, family, "y ~ year + a + (1 + x | g)")
    assert_same((draws["b_Intercept"] + 2000 * draws["b_year"] - shift) / unit, expected["b_Intercept"])
    assert_same(draws["b_year"] / unit, expected["b_x"])
    assert_same(draws["b_aq"] / unit, expected["b_aq"])
    assert_same(draws["sd_g__Intercept"] / unit, expected["sd_g__Intercept"])
    assert_same(draws["sd_g__x"] / unit / 1e4, expected["sd_g__x"])
    assert_same(draws["cor_g__Intercept__x"], expected["cor_g__Intercept__x"])
