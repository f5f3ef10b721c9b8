"""The curve of a model that is right passes through the dots under it."""

import numpy as np
import pytest
from scipy import special

from tests.api.drawn import figure, marks
from tests.posterior.asking import records

RNG = np.random.default_rng(1)
G, X = np.repeat(np.arange(30), 30), np.tile(np.arange(-2, 3), 180)
U, Z, TRIALS = RNG.normal(size=30)[G], X + RNG.normal(size=900), RNG.choice([1, 2, 40], 900)
HOURS = np.exp(X / 2 + RNG.normal(size=900))
YES = RNG.random(900) < special.expit(1 + 1.5 * X + 3 * U)
WINS = RNG.binomial(TRIALS, special.expit(X / 2))
DATA = records(
    g=G,
    x=X,
    z=Z,
    hours=HOURS,
    trials=TRIALS,
    yes=YES,
    wins=WINS,
    confounded=RNG.random(900) < special.expit(X - 2 * Z),
    events=RNG.poisson(HOURS * np.exp(1 + X / 4 + U)),
    y=X - 2 * Z + RNG.normal(size=900),
)
STEPS = np.arange(-2, 3)


def drawn(api, fit, formula, family, **options):
    """The curve at each x, and the mean of the dots there."""
    spec = figure(api, fit({"data": DATA, "formula": formula, "family": family}), "effects", **options)
    (line,), (dots,) = marks(spec, "line"), marks(spec, "circle")
    return np.interp(STEPS, line["x"], line["y"]), np.array([dots.filter(x=x)["y"].mean() for x in STEPS])


def test_a_binary_curve_with_a_large_group_sd_meets_the_raw_shares(api, fit):
    curve, dots = drawn(api, fit, "yes ~ x + (1 | g)", "bernoulli")
    assert dots == pytest.approx([YES[x == X].mean() for x in STEPS])
    assert curve == pytest.approx(dots, abs=0.06)  # a share of 180 has an error of 0.025 within its groups


def test_successes_are_pooled_over_their_trials(api, fit):
    curve, dots = drawn(api, fit, "wins | trials(trials) ~ x", "binomial")
    assert dots == pytest.approx([WINS[x == X].sum() / TRIALS[x == X].sum() for x in STEPS])
    assert curve == pytest.approx(dots, abs=0.03)


def test_a_confounded_curve_is_the_standardised_truth_and_its_dots_follow(api, fit):
    curve, dots = drawn(api, fit, "confounded ~ x + z", "bernoulli")
    assert curve == pytest.approx([special.expit(x - 2 * Z).mean() for x in STEPS], abs=0.05)
    assert dots == pytest.approx(curve, abs=0.08)


def test_counts_are_at_the_data_s_exposures_and_groups(api, fit):
    curve, dots = drawn(api, fit, "events ~ x + offset(log(hours)) + (1 | g)", "poisson")
    assert curve == pytest.approx(np.exp(1 + STEPS / 4) * np.mean(HOURS * np.exp(U)), rel=0.1)
    assert dots == pytest.approx(curve, rel=0.1)


@pytest.mark.parametrize(("options", "z"), [({}, Z.mean()), ({"at": "z=3"}, 3)])
def test_the_dots_of_a_linear_model_are_partial_residuals(api, fit, options, z):
    curve, dots = drawn(api, fit, "y ~ x + z", "gaussian", **options)
    assert curve == pytest.approx(STEPS - 2 * z, abs=0.3)
    assert dots == pytest.approx(curve, abs=3 / np.sqrt(180))
