"""A table of counts gives the predictions and comparisons that it would if each case had a row."""

import numpy as np
import pytest

from tests.posterior.asking import column, compare, draws_of, records, reply_of, rows_of

RNG = np.random.default_rng(1)
X, COUNTS = np.arange(24) // 2 / 4, RNG.poisson(np.tile([40, 8], 12) / (1 + np.arange(24) // 2))
SHORT = [
    *records(x=X, y=np.arange(24) % 2, f=np.array(list("ab"))[np.arange(24) // 2 % 2], g=np.arange(24) // 6, n=COUNTS),
    {"x": 9999.0, "y": 0, "f": "a", "g": 9, "n": 0},
]
LONG = [row for row in SHORT for _ in range(row["n"])]
PRIORS = [{"prior": "normal(0, 3)", "class": "b"}]


@pytest.fixture(scope="module")
def pair(fit):
    def pair(right="x + f"):
        both = ((SHORT, "y | weights(n)"), (LONG, "y"))
        model = {"family": "bernoulli", "priors": PRIORS}
        return [fit({"data": data, "formula": f"{left} ~ 0 + Intercept + {right}", **model}) for data, left in both]

    return pair


def test_a_grid_holds_numbers_at_the_mean_of_the_cases(api, pair):
    short, _ = pair()
    b0, b1 = draws_of(api, short, "b_Intercept", "b_x")
    row, _ = rows_of(api, short, "marginal-means", {"by": "f", "kind": "linear"})
    assert row["mean"] == pytest.approx(np.mean(b0 + b1 * column(LONG, "x").mean()))
    assert column(rows_of(api, short, "marginal-means", {"by": "x"}), "x").tolist() == sorted({r["x"] for r in LONG})


def test_quartiles_are_those_of_the_cases(api, fit):
    x, n = np.random.default_rng(2).normal(size=30), np.arange(30) % 7
    fitted = fit({"data": records(x=x, y=x + np.arange(30) % 3, n=n), "formula": "y | weights(n) ~ x"})
    wanted = np.quantile(np.repeat(x, n), [0.25, 0.5, 0.75])
    assert column(rows_of(api, fitted, "marginal-means", {"by": "x"}), "x") == pytest.approx(wanted)


@pytest.mark.parametrize("statistic", ["sum", "mean"])
@pytest.mark.parametrize("more", [{}, {"baseline": {"at": {"x": 0}}}, {"baseline": [{"x": 0, "f": "a"}]}])
def test_totals_over_the_fitted_rows_count_the_cases(api, pair, statistic, more):
    body = {"aggregate": {"by": "f", "statistic": statistic}, **more}
    fitted, written_out = (rows_of(api, pair()[0], "predictions", body | rows) for rows in ({}, {"data": LONG}))
    for figure in ("mean", "sd"):
        assert column(fitted, figure) == pytest.approx(column(written_out, figure))


def test_each_case_has_a_new_response_of_its_own(api, pair):
    body = {"aggregate": {}, "kind": "response"}
    (short,), (long,) = (rows_of(api, each, "predictions", body) for each in pair())
    # With some 2,000 effective draws in each fit, the means differ by 0.03 sd and the sds by 2%.
    assert short["mean"] == pytest.approx(long["mean"], abs=0.12 * long["sd"])
    assert short["sd"] == pytest.approx(long["sd"], rel=0.08)


@pytest.mark.parametrize("options", [{}, {"group": "g"}])
def test_loo_leaves_out_one_case_or_a_whole_group(api, pair, options):
    short, long = (reply_of(api, each, "loo", wait=200, pointwise=True, **options) for each in pair())
    # Monte Carlo error is about 0.05 for cases, and that of each of the four groups' scores about 0.1.
    for figure in ("elpd", "se", "p_loo"):
        assert short[figure] == pytest.approx(long[figure], abs=0.7 if options else 0.25)
    assert column(short["rows"], "elpd").sum() == pytest.approx(short["elpd"]) and short["rows"][-1]["elpd"] == 0


@pytest.mark.parametrize("options", [{}, {"criterion": "kfold", "folds": 3}, {"criterion": "kfold", "group": "g"}])
def test_comparisons_count_the_cases(api, pair, options):
    short, long = (compare(api, fits, **options)["rows"] for fits in zip(pair(), pair("f"), strict=True))
    for figure in ("elpd", "se", "p_loo", "elpd_diff", "se_diff"):
        assert column(short, figure) == pytest.approx(column(long, figure), abs=0.3)
    assert column(short, "weight") == pytest.approx(column(long, "weight"), abs=0.15)


def test_a_row_with_a_scaled_weight_is_one_case(api, fit):
    rng = np.random.default_rng(3)
    y, w = rng.normal(size=40), rng.uniform(0.2, 2.2, 40)
    priors = [{"prior": "normal(0, 100)", "class": "Intercept"}, {"prior": "constant(1)", "class": "sigma"}]
    fitted = fit({"data": records(y=y, w=w), "formula": "y | weights(w) ~ 1", "priors": priors})
    # The mean of the other rows is normal, and so log E[p(y) ^ w] has a closed form.
    centre, variance = (w @ y - w * y) / (w.sum() - w), 1 / (w.sum() - w)
    exact = -(w * np.log(2 * np.pi) + np.log1p(w * variance) + w * (y - centre) ** 2 / (1 + w * variance)) / 2
    assert column(rows_of(api, fitted, "loo", wait=100, pointwise=True), "elpd") == pytest.approx(exact, abs=0.04)
