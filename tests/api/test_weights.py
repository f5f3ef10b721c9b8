"""A table of counts and the same table written out case by case get the same answers."""

import numpy as np
import polars as pl
import pytest

from tests.api.drawn import figure, marks
from tests.posterior.asking import column, rows_of


def cases():
    rng = np.random.default_rng(1)
    g, x = rng.choice(6, 1500, p=[0.3, 0.3, 0.1, 0.1, 0.1, 0.1]), rng.choice(3, 1500, p=[0.7, 0.2, 0.1])
    eta = 0.5 * x + np.linspace(-1, 1, 6)[g]
    time, limit = np.ceil(rng.weibull(2, 1500) * np.exp(1 + x / 3)), rng.choice([3, 6], 1500)
    columns = {"g": g, "x": x, "y": np.round(eta + rng.normal(size=1500)), "k": rng.poisson(np.exp(eta / 2))}
    columns |= {"yes": rng.logistic(size=1500) < eta - 1, "time": np.minimum(time, limit), "lost": time > limit}
    return pl.DataFrame(columns)


CASES = cases()
MODELS = {
    "gaussian": ("y | {} ~ x + (x || g)", ["y", "x", "g"]),
    "poisson": ("k | {} ~ x", ["k", "x"]),
    "bernoulli": ("yes | {} ~ x + (1 | g)", ["yes", "x", "g"]),
    "lognormal": ("time | cens(lost) + {} ~ x", ["time", "lost", "x"]),
}


@pytest.fixture(scope="module")
def pair(upload, fit):
    """pair(family) -> the fits of the counts, with a far row of weight 0, and of the cases."""

    def pair(family):
        formula, names = MODELS[family]
        short = CASES.group_by(names).len("n").sort(names)
        short = pl.concat([short, short[-1].with_columns(x=pl.col("x") + 50, n=pl.col("n") * 0)])
        # The priors are given, so that the two posteriors are the same.
        priors = [{"prior": "normal(0, 2)", "class": name} for name in ("b", "Intercept", "sd")[: 2 + ("g" in names)]]
        formulas = formula.format("weights(n)"), formula.replace(" | {}", "").replace(" + {}", "")
        return [
            fit({"dataset": upload(table.write_csv().encode()), "formula": text, "family": family, "priors": priors})
            for table, text in zip((short, CASES), formulas, strict=True)
        ]

    return pair


def assert_same_posteriors(short, long):
    """Each has at least 400 effective draws, so a mean has an error of 0.05 sds and an sd one of 4%."""
    assert (np.abs(column(short, "mean") - column(long, "mean")) <= 0.25 * column(long, "sd") + 1e-9).all()
    assert column(short, "sd") == pytest.approx(column(long, "sd"), rel=0.2, abs=1e-9)


@pytest.mark.parametrize("family", MODELS)
def test_checks(api, pair, family):
    statistics = ["mean", "sd", "skewness", "cor(x)"]
    statistics += {"gaussian": ["max", "quantile(0.8)"], "poisson": ["max", "zeros"]}.get(family, [])
    short, long = (rows_of(api, each, "checks", {"statistics": statistics}) for each in pair(family))
    assert column(short, "observed") == pytest.approx(column(long, "observed"))
    assert column(short, "p_value") == pytest.approx(column(long, "p_value"), abs=0.08)
    assert_same_posteriors(short, long)


def test_checks_by_a_column_have_no_part_for_a_row_of_weight_zero(api, pair):
    short, long = (rows_of(api, each, "checks", {"by": "x"}) for each in pair("poisson"))
    assert column(short, "observed") == pytest.approx(column(long, "observed"))


@pytest.mark.parametrize(("family", "route"), [*((family, "r2") for family in MODELS), ("gaussian", "icc")])
def test_shares_of_variance(api, pair, family, route):
    assert_same_posteriors(*(rows_of(api, each, route) for each in pair(family)))


def test_the_observed_overlap(api, pair):
    short, long = (rows_of(api, each, "overlap", {"by": "x", "at": {"x": [0, 2]}}) for each in pair("gaussian"))
    assert column(short, "observed") == pytest.approx(column(long, "observed"))


@pytest.mark.parametrize(
    ("family", "method", "tolerance"),
    [("poisson", "bootstrap", 0.25), ("gaussian", "no_pooling", 1e-6), ("bernoulli", "ml", 1e-3)],
)
def test_classical_intervals(api, pair, family, method, tolerance):
    body = {"methods": [method], "resamples": 150}  # the ratio of two sds from so many has an error of 8%
    short, long = (
        api.post(f"/v1/fits/{each['id']}/intervals?wait=100", json=body).json()["rows"] for each in pair(family)
    )
    assert column(short, "estimate") == pytest.approx(column(long, "estimate"), abs=1e-3)
    assert column(short, "se") == pytest.approx(column(long, "se"), rel=tolerance)


@pytest.mark.parametrize(
    ("family", "kind", "mark", "layer", "fields"),
    [
        ("bernoulli", "effects", "circle", 0, "x y"),
        ("gaussian", "data", "rule", 0, "x y end"),
        ("lognormal", "data", "rule", 0, "x y end"),
        ("poisson", "predictive", "rect", 0, "y"),
        ("lognormal", "predictive", "line", 1, "x y"),
        ("bernoulli", "ridge", "point", 1, "x"),
    ],
)
def test_the_data_in_a_plot(api, pair, family, kind, mark, layer, fields):
    short, long = (
        marks(figure(api, each, kind), mark)[layer].sort("x").select(fields.split()).to_numpy() for each in pair(family)
    )
    assert short == pytest.approx(long)


@pytest.mark.parametrize(("family", "kind", "layer"), [("bernoulli", "effects", 0), ("gaussian", "predictive", 1)])
def test_a_curve(api, pair, family, kind, layer):
    short, long = (marks(figure(api, each, kind), "line")[layer] for each in pair(family))
    assert short["x"].max() == pytest.approx(long["x"].max(), abs=0.3)
    assert np.interp(long["x"], short["x"], short["y"]) == pytest.approx(long["y"].to_numpy(), abs=0.02)


def test_a_dot_s_area_follows_its_count(api, pair):
    (dots,) = marks(figure(api, pair("poisson")[0], "effects"), "circle")
    counts = CASES.group_by("k", "x").len().sort("k", "x")["len"]
    assert np.corrcoef(dots["area"], counts)[0, 1] == pytest.approx(1)


def test_a_check_of_a_trillion_cases_has_their_precision(api, fit):
    data = [{"y": False, "n": 6e11}, {"y": True, "n": 4e11}]
    priors = [{"prior": "normal(-0.405465108108, 1e-9)", "class": "Intercept"}]
    request = {"data": data, "formula": "y | weights(n) ~ 1", "family": "bernoulli", "priors": priors}
    (row,) = rows_of(api, fit(request | {"prior_only": True}), "checks", {"statistics": ["mean"]})
    assert row["observed"] == 0.4 and row["sd"] == pytest.approx(np.sqrt(0.24 / 1e12), rel=0.05)
