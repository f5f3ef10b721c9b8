from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

from stanchion.classical.bootstrap import bootstrap
from stanchion.classical.maximum import maximise
from stanchion.classical.profiles import profile
from stanchion.model.draws import Draws
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.likelihood import simulate
from stanchion.model.response_types.binary import Binary
from stanchion.model.response_types.ordered import Ordered
from tests.classical.simulated import build, codes, grouped, maximum, named, one_way

TRUTH = {"sigma": 0.5, "shape": 3, "phi": 8, "nu": 4, "zi": 0.3, "hu": 0.3, "ndt": 2, "beta": 0.8, "disc": 1}
TRUTH |= {"zoi": 0.2, "coi": 0.4, "alpha": 3, "b_Intercept[1]": -0.5, "b_Intercept[2]": 1}


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_recovers_simulated_truth(name):
    rng, family, n = np.random.default_rng(1), FAMILIES[name], 1200
    labels = 2 if isinstance(family.response_type, Binary) else 3 if family.support.discrete else 0
    y = np.arange(n) % labels + isinstance(family.response_type, Ordered) if labels else rng.uniform(0.1, 0.9, n)
    data = {"y": y, "x": rng.uniform(-1, 1, n), "g": np.arange(n) // 30, "n": np.full(n, 10)}
    formula = f"y {'| trials(n)' * (TRIALS in family.additions)} ~ x + (1 | g)"
    model, design = build(formula, data, family=name, **({"link": "log"} if name == "inverse_gaussian" else {}))
    truth = np.array([TRUTH.get(parameter, 0.4) for parameter in model.parameter_names])
    effects = {"g": 0.4 * rng.normal(size=(len(model.groupings[0].effects), 40, 1))}
    values = Draws(model, 1, truth[:, None], effects).values(design)
    y = simulate(model.family, design.response.map(lambda a: a[:, None]), values, rng)[:, 0]

    estimate = maximise(model, replace(design, response=replace(design.response, y=y))).estimate

    assert not estimate.notices
    assert (np.abs(estimate.values - truth) <= 3.5 * estimate.se).all()


def test_a_balanced_one_way_table_has_its_closed_form():
    y, data = one_way(1)
    within, between = y.var(axis=1, ddof=1).mean(), y.mean(axis=1).var()
    fit = maximum("y ~ 1 + (1 | g)", data)
    assert fit.estimate.values == pytest.approx([y.mean(), np.sqrt(between - within / 6), np.sqrt(within)], rel=1e-5)
    assert fit.estimate.se[0] == pytest.approx(np.sqrt(between / 10), rel=1e-4)

    (groups,), kept = fit.coefficients(), 1 - within / 6 / between
    assert groups.values[:, 0] == pytest.approx(y.mean() + kept * (y.mean(axis=1) - y.mean()), rel=1e-5)
    assert groups.se == pytest.approx(np.sqrt(kept * within / 6 + (1 - kept) ** 2 * between / 10), rel=1e-4)


def test_a_logistic_regression_on_one_factor_gives_the_log_odds_ratio():
    data = {"y": np.repeat([0, 1, 0, 1], [12, 5, 7, 16]), "x": np.repeat([0, 1], [17, 23])}
    estimate = maximum("y ~ x", data, family="bernoulli").estimate
    assert estimate.values == pytest.approx(np.log([5 / 12, 12 * 16 / 35]), rel=1e-5)
    assert estimate.se[1] == pytest.approx(np.sqrt(1 / 12 + 1 / 5 + 1 / 7 + 1 / 16), rel=1e-5)


def test_a_censored_weibull_agrees_with_scipy():
    y = 3 * np.random.default_rng(1).weibull(1.5, 200)
    shape, _, scale = stats.weibull_min.fit(stats.CensoredData.right_censored(np.minimum(y, 4), y > 4), floc=0)
    estimate = maximum("y | cens(c) ~ 1", {"y": np.minimum(y, 4), "c": (y > 4) * 1}, family="weibull").estimate
    assert estimate.values == pytest.approx([np.log(stats.weibull_min.mean(shape, scale=scale)), shape], rel=1e-3)


def test_a_meta_analysis_maximises_its_marginal_likelihood():
    rng = np.random.default_rng(1)
    se = rng.uniform(0.1, 0.5, 15)
    y = rng.normal(0.3, np.hypot(0.4, se))
    best = optimize.minimize(lambda p: -stats.norm.logpdf(y, p[0], np.hypot(p[1], se)).sum(), [0, 1])
    estimate = maximum("y | se(s) ~ 1 + (1 | study)", {"y": y, "s": se, "study": np.arange(15)}).estimate
    assert estimate.values == pytest.approx([best.x[0], abs(best.x[1]), 0], rel=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e5, 0), (1, 1e6)])
def test_the_units_change_nothing(scale, shift):
    data, formula = grouped(4), "y ~ x + (x | g) + (1 | h)"
    plain = maximum(formula, data).estimate
    moved = maximum(formula, data | {"y": data["y"] * scale + shift, "x": data["x"] * 1000}).estimate
    factors = np.array([scale, scale / 1000, scale, scale / 1000, scale, 1, scale])
    assert (moved.values - shift * (np.arange(7) == 0)) / factors == pytest.approx(plain.values, abs=1e-3)
    assert moved.se / factors == pytest.approx(plain.se, rel=1e-2)


def test_a_slope_over_calendar_years_reaches_the_same_maximum():
    data = grouped(5)
    plain, years = (maximum("y ~ x + (x | g)", data | {"x": data["x"] + origin}).estimate for origin in (0, 2000))
    assert years.converged and not years.notices
    assert years.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-3)
    for name in ("b_x", "sd_g__x", "sigma"):
        assert named(years)[name] == pytest.approx(named(plain)[name], rel=1e-3)
        assert named(years, "se")[name] == pytest.approx(named(plain, "se")[name], rel=1e-2)


def test_groups_slopes_profiles_and_resamples_do_not_depend_on_the_origin_of_the_years():
    data = grouped(5)
    fits = [maximum("y ~ x + (x | g)", data | {"x": data["x"] + origin}) for origin in (0, 2000)]
    plain, years = (fit.coefficients()[0] for fit in fits)
    assert years.values @ [1, 2000] == pytest.approx(plain.values[:, 0], abs=1e-3)
    assert years.se[:, 1] == pytest.approx(plain.se[:, 1], rel=1e-3)
    plain, years = (profile(fit, "sd_g__x", 0.95).limits(0.95) for fit in fits)
    assert years == pytest.approx(plain, rel=0.01)
    plain, years = (bootstrap(fit, 10, 1, None, lambda share: None).draws[[1, 3]] for fit in fits)
    assert years == pytest.approx(plain, abs=0.01)


def test_huge_counts_pin_down_each_group_so_that_the_sd_is_that_of_their_logarithms():
    rng, g = np.random.default_rng(1), np.arange(40) // 5
    data = {"y": rng.poisson(2e4 * np.exp(rng.normal(size=8))[g]), "g": g, "w": np.full(40, 5000)}
    estimate = maximum("y | weights(w) ~ 1 + (1 | g)", data, family="poisson").estimate
    logs = np.log(data["y"].reshape(8, 5).mean(axis=1))
    assert not estimate.notices and estimate.values == pytest.approx([logs.mean(), logs.std()], abs=0.005)
    assert estimate.se == pytest.approx(logs.std() / np.sqrt([8, 16]), rel=0.02)


def test_censored_counts_are_fitted_from_a_start_at_which_their_tails_round_to_zero():
    rng, x = np.random.default_rng(1), np.repeat([0, 1], 20)
    y, limit = rng.poisson(np.where(x, 40_000, 10_000)), 40_000
    data = {"y": np.minimum(y, limit), "c": y > limit, "x": x}
    estimate = maximum("y | cens(c) ~ x", data, family="poisson").estimate
    assert estimate.converged and named(estimate)["b_x"] == pytest.approx(np.log(4), abs=3 * estimate.se[1])


def test_priors_and_their_bounds_play_no_part():
    priors = [{"prior": "normal(5, 0.1)", "class": "sigma", "lb": 4}, {"prior": "normal(0, 1)", "ub": 0}]
    plain, given = (maximum("y ~ x + (1 | g)", grouped(6), priors=p).estimate for p in ([], priors))
    assert given.values == pytest.approx(plain.values, rel=1e-5)


def test_a_constant_sd_is_held():
    y, data = one_way(2)
    estimate = maximum("y ~ 1 + (1 | g)", data, priors=[{"prior": "constant(3)", "class": "sd"}]).estimate
    mean, sd, sigma = estimate.values
    assert (mean, sd) == pytest.approx((y.mean(), 3))
    assert estimate.se[:2] == pytest.approx([np.sqrt((9 + sigma**2 / 6) / 10), 0], rel=1e-3)


def test_an_sd_of_zero_is_on_the_boundary():
    y, data = one_way(3)
    estimate = maximum("y ~ 1 + (1 | g)", data | {"y": (y - y.mean(axis=1, keepdims=True)).ravel()}).estimate
    assert codes(estimate) == ["boundary"]
    assert estimate.values[1] == 0
    assert np.isnan(estimate.limits(0.95)).tolist() == [[False, True, False]] * 2


def test_a_small_sd_beside_a_large_one_is_not_on_the_boundary():
    rng, child = np.random.default_rng(1), np.arange(400) // 10
    y = 300 * rng.normal(size=8)[child // 5] + rng.normal(size=40)[child] + rng.normal(size=400)
    estimate = maximum("y ~ 1 + (1 | a/b)", {"y": y, "a": child // 5, "b": child}).estimate
    between = y.reshape(8, 5, 10).mean(axis=2).var(axis=1, ddof=1).mean()
    assert not estimate.notices
    assert estimate.values[2] ** 2 == pytest.approx(
        between - y.reshape(40, 10).var(axis=1, ddof=1).mean() / 10, rel=1e-2
    )


@pytest.mark.parametrize("groups", ["", "+ (1 | g)"])
def test_counts_without_overdispersion_put_the_shape_on_the_boundary(groups):
    g = np.arange(200) // 20
    data = {"y": np.random.default_rng(1).binomial(8 + 2 * g * bool(groups), 0.5, 200), "g": g}
    wide, poisson = (maximum(f"y ~ 1 {groups}", data, family=name).estimate for name in ("negbinomial", "poisson"))
    assert codes(wide) == ["boundary"]
    assert wide.limits(0.95)[:, :-1] == pytest.approx(poisson.limits(0.95), rel=1e-2)


@pytest.mark.parametrize("groups", ["", "+ (1 | g)"])
def test_a_predictor_that_splits_the_responses_has_no_estimate(groups):
    data = grouped(7, levels=30)
    data |= {"y": np.where(data["h"] == 0, 1, data["y"] > 2), "always": (data["h"] == 0) * 1}
    estimate = maximum(f"y ~ x + always {groups}", data, family="bernoulli").estimate
    assert codes(estimate) == ["no_finite_estimate"]
    assert [name for name, value in named(estimate).items() if np.isnan(value)] == ["b_always"]


def heavy_tailed(slope=1, sd=1):
    rng, g = np.random.default_rng(1), np.arange(200) % 10
    x = rng.normal(size=200)
    return {"y": slope * x + sd * rng.normal(size=10)[g] + rng.standard_t(4, 200), "x": x, "g": g}


@pytest.mark.parametrize("groups", ["", " + (1 | g)"])
@pytest.mark.parametrize("slope", [1e3, 1e5])
def test_a_slope_that_dwarfs_sigma_changes_no_other_estimate(groups, slope):
    usual, steep = (maximum(f"y ~ x{groups}", heavy_tailed(b), family="student").estimate for b in (1, slope))
    assert steep.converged
    moved = np.equal(steep.model.parameter_names, "b_x") * (slope - 1)
    assert (np.abs(steep.values - moved - usual.values) < 0.01 * usual.se).all()
    assert steep.se == pytest.approx(usual.se, rel=0.01)


def test_groups_that_dwarf_sigma_do_not_hide_heavy_tails():
    usual, apart = (maximum("y ~ x + (1 | g)", heavy_tailed(sd=sd), family="student").estimate for sd in (1, 30))
    assert not apart.notices
    assert named(apart)["nu"] == pytest.approx(named(usual)["nu"], rel=0.02)


def test_variances_that_cannot_be_told_apart_have_no_interval():
    estimate = maximum("y ~ x + (1 | row)", grouped(8) | {"row": np.arange(96)}).estimate
    assert estimate.notices
    assert np.isnan(named(estimate, "se")["sd_row__Intercept"])


# Each is glmmTMB 1.1.14's fit, whose Laplace approximation also uses the observed information.
@pytest.mark.parametrize(
    ("file", "request_", "log_likelihood", "expected"),
    [
        (
            "lexdec",
            {
                "formula": "rt ~ Frequency + NativeLanguage + (1 | Subject) + (1 | Word)",
                "family": "gamma",
                "link": "log",
            },
            -10180.14451,
            {"b_Frequency": (-0.0449878, 0.006128692), "b_NativeLanguageOther": (0.1583195, 0.057766575)},
        ),
        (
            "sleepstudy",
            {"formula": ["Reaction ~ Days + (Days | Subject)", "sigma ~ Days + (1 | Subject)"]},
            -859.6650279,
            {"b_Days": (10.17942, 1.466378), "b_sigma_Days": (0.02098665, 0.0292381)},
        ),
        (
            "pastes",
            {"formula": "strength ~ 1 + (1 | batch/cask)"},
            -123.9972329,
            {"b_Intercept": (60.05333, 0.6421353)},
        ),
        (
            "epilepsy",
            {"formula": "count ~ zAge + zBase * Trt + (1 | patient)", "family": "zero_inflated_negbinomial"},
            -625.4099519,
            {"b_Trt": (-0.28203702, 0.15167183), "b_zBase:Trt": (0.03550201, 0.14696448)},
        ),
    ],
)
def test_it_agrees_with_glmmtmb(shared, file, request_, log_likelihood, expected):
    columns = {column.name: column for column in pl.read_csv(shared / "data" / f"{file}.csv")}
    estimate = maximum(columns=columns, **request_).estimate
    assert estimate.log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
    for name, figures in expected.items():
        assert (named(estimate)[name], named(estimate, "se")[name]) == pytest.approx(figures, rel=5e-4)


def test_the_gamma_model_of_response_times_fits():
    """glmmTMB 1.1.14, given starting values, stops at these figures, a little short of the maximum."""
    columns = {column.name: column for column in pl.read_csv(Path(__file__).parents[2] / "examples/data/rt.csv")}
    formula = "rt ~ cong * pred + (cong * pred | subj) + (cong | image) + (1 | word)"
    estimate = maximum(formula, columns, family="gamma", link="identity").estimate
    assert estimate.converged
    assert estimate.values[:5] == pytest.approx([686.589, -38.561, -27.443, -73.759, 119.336], rel=0.005)
    assert estimate.se[:4] == pytest.approx([21.338, 13.663, 12.554, 22.348], rel=0.03)
    # Each word belongs to one image and condition.
    assert "sd_word__Intercept" in next(n.message for n in estimate.notices if n.code == "not_identified")
