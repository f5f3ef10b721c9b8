import numpy as np
import pytest
from scipy import stats

from tests.posterior.asking import (
    BINOMIAL,
    DATA,
    NORMAL,
    POISSON,
    codes,
    column,
    draws_of,
    records,
    refusal,
    reply_of,
    rows_of,
)


def test_the_summary_has_a_row_for_each_parameter_and_probability(api, fit):
    rows = rows_of(api, fit(NORMAL), "summary", prob=[0.8, 0.99])
    (x,) = draws_of(api, fit(NORMAL), "b_x")
    narrow, wide = (row for row in rows if row["parameter"] == "b_x")
    assert len(rows) == 2 * 9 and narrow["rhat"] < 1.01 and narrow["ess_bulk"] > 400
    assert [narrow["mean"], narrow["lower"], wide["upper"]] == pytest.approx([x.mean(), *np.quantile(x, [0.1, 0.995])])


def test_a_table_comes_as_csv_on_request(api, fit):
    text = api.get(f"/v1/fits/{fit(NORMAL)['id']}/ranef", headers={"Accept": "text/csv"}).text
    assert text.splitlines()[0] == "parameter,group,level,term,dpar,mean,sd,median,prob,lower,upper"


def test_coefficients_are_added_draw_by_draw(api, fit):
    slope, own = draws_of(api, fit(NORMAL), "b_x", "r_g[g7,x]")
    for route, values in (("ranef", own), ("coef", slope + own)):
        rows = rows_of(api, fit(NORMAL), route, group="g", term="x")
        (row,) = (row for row in rows if row["level"] == "g7")
        assert len(rows) == 12
        assert [row["mean"], row["sd"]] == pytest.approx([values.mean(), values.std(ddof=1)])


def test_a_misspelt_term_gets_the_nearest(api, fit):
    assert "Did you mean `Intercept`" in refusal(api, fit(NORMAL), "ranef", term="intercept")["detail"]


def test_a_model_without_groups_has_no_effects_and_no_icc(api, fit):
    plain = fit({"data": DATA, "formula": "y ~ x"})
    assert rows_of(api, plain, "ranef") == rows_of(api, plain, "coef") == rows_of(api, plain, "icc") == []


def test_r2_is_from_the_residuals_of_each_draw(api, fit):
    y = column(DATA, "wins")[:, None]
    for row in rows_of(api, fit(BINOMIAL), "r2"):
        fitted = column(rows_of(api, fit(BINOMIAL), "predictions", {"groups": row["groups"], "draws": 4000}), "draws")
        assert row["mean"] == pytest.approx(np.mean(fitted.var(0) / (fitted.var(0) + (y - fitted).var(0))))


def test_the_icc_of_slopes_is_averaged_over_rows(api, fit):
    a, b, rho, sigma = draws_of(api, fit(NORMAL), "sd_g__Intercept", "sd_g__x", "cor_g__Intercept__x", "sigma")
    x = column(DATA, "x")[:, None]
    between = np.mean(a**2 + 2 * rho * a * b * x + (b * x) ** 2, axis=0)
    assert rows_of(api, fit(NORMAL), "icc")[0]["mean"] == pytest.approx(np.mean(between / (between + sigma**2)))


def test_the_icc_of_counts_is_nakagawa_s(api, fit):
    b0, b1, *sds = draws_of(
        api, fit(POISSON), "b_Intercept", "b_x", "sd_region__Intercept", "sd_region:site__Intercept"
    )
    variances = np.square(sds)
    log_rate = b0 + b1 * column(DATA, "x").mean() + np.log(column(DATA, "hours")).mean() + variances.sum(0) / 2
    shares = variances / (variances.sum(0) + np.log1p(np.exp(-log_rate)))
    assert column(rows_of(api, fit(POISSON), "icc"), "mean") == pytest.approx(shares.mean(axis=1))


@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")  # ArviZ's own use of xarray
def test_sensitivity_is_arviz_s_for_the_priors_as_sampled(api, fit):
    import arviz

    priors = [
        {"prior": "normal(10, 1)", "class": "Intercept"},
        {"prior": "normal(0, 0.05)", "class": "b"},
        {"prior": "exponential(1)", "class": "sigma"},
    ]
    tight = fit({"data": DATA, "formula": "y ~ x", "priors": priors})
    b0, b1, sigma = (values.reshape(4, -1) for values in draws_of(api, tight, "b_Intercept", "b_x", "sigma"))
    x, y = column(DATA, "x"), column(DATA, "y")
    tree = arviz.from_dict(
        {
            "posterior": {"b_Intercept": b0, "b_x": b1, "sigma": sigma},
            "log_prior": {"all": stats.norm.logpdf(b0 + b1 * x.mean(), 10) + stats.norm.logpdf(b1, 0, 0.05) - sigma},
            "log_likelihood": {"y": stats.norm.logpdf(y, b0[..., None] + b1[..., None] * x, sigma[..., None])},
        }
    )
    rows = rows_of(api, tight, "sensitivity")
    for group in ("prior", "likelihood"):
        theirs = arviz.psense(tree, group=group)
        assert column(rows, group) == pytest.approx([float(theirs[row["parameter"]]) for row in rows], rel=1e-3)
    assert rows[1]["diagnosis"] == "prior_data_conflict"


def test_default_priors_leave_the_coefficients_to_the_data(api, fit):
    rows = rows_of(api, fit(NORMAL), "sensitivity")
    assert {row["diagnosis"] for row in rows if row["parameter"].startswith("b_")} == {"none"}


def test_expressions_are_worked_out_in_each_draw(api, fit):
    slope, own, second = draws_of(api, fit(NORMAL), "b_x", "r_g[g7,x]", "b_f2nd")
    expressions = ["exp(2 * b_x)", "b_x + r_g[g7,x] > 0.5", "x > 0.5 & b_f2nd < -0.4"]
    value, one, both = rows_of(api, fit(NORMAL), "hypotheses", {"expressions": expressions, "rope": [-0.1, 0.1]})
    difference = slope + own - 0.5
    assert value["mean"] == pytest.approx(np.exp(2 * slope).mean()) and value["probability"] is None
    assert [one["mean"], one["probability"], one["rope"]] == pytest.approx(
        [difference.mean(), np.mean(difference > 0), np.mean(abs(difference) <= 0.1)]
    )
    assert both["probability"] == pytest.approx(np.mean((slope > 0.5) & (second < -0.4)))


def test_what_has_no_value_or_probability_says_so(api, fit):
    reply = reply_of(api, fit(NORMAL), "hypotheses", {"expressions": ["b_x = 0", "log(r_g[g7,x])", "log(-sigma)"]})
    assert codes(reply) == ["point_hypothesis", "undefined_draws", "undefined_draws"]
    assert reply["rows"][0]["probability"] is None and reply["rows"][2]["mean"] is None


@pytest.mark.parametrize(
    ("expression", "said"),
    [("1 + b_flagtrue", "Did you mean `b_flagTRUE`"), ("__import__('os')", "no function"), ("b_x >", "character 6")],
)
def test_a_bad_expression_is_refused_with_its_place(api, fit, expression, said):
    assert said in refusal(api, fit(NORMAL), "hypotheses", {"expressions": [expression]})["detail"]


def test_any_level_can_be_named_by_quoting(api, fit):
    levels = ["Group A", "Group_A", "a,b", "x[1]", "R&D", "?", "é"]
    y = np.repeat(10 * np.arange(7), 4) + np.random.default_rng(1).normal(size=28)
    odd = fit({"data": records(y=y, f=np.repeat(levels, 4), g=np.tile(levels, 4)), "formula": "y ~ 0 + f + (1 | g)"})
    expressions = [f"`b_f{level}` + 0 * `r_g[{level},Intercept]`" for level in levels]
    rows = rows_of(api, odd, "hypotheses", {"expressions": [*expressions, "b_fGroupA"]})
    assert column(rows, "mean") == pytest.approx([*range(0, 70, 10), 0], abs=2)


@pytest.mark.parametrize("right", ["1 + (1 | trial)", "latitude + (1 | trial)", "1 + (1 | latitude/trial)"])
def test_the_icc_of_a_meta_analysis_is_i_squared(api, fit, upload, shared, right):
    studies = np.genfromtxt(path := shared / "data" / "bcg.csv", delimiter=",", skip_header=1)
    fitted = fit({"dataset": upload(path), "formula": f"log_rr | se(se) ~ {right}"})
    W, X = np.diag(studies[:, 3] ** -2), np.c_[np.ones(13), studies[:, 1]][:, : 1 + right.startswith("latitude")]
    typical = (13 - X.shape[1]) / np.trace(W - W @ X @ np.linalg.solve(X.T @ W @ X, X.T @ W))
    rows = rows_of(api, fitted, "icc")
    between = np.square(draws_of(api, fitted, *(f"sd_{row['group']}__Intercept" for row in rows)))
    assert column(rows, "mean") == pytest.approx(np.mean(between / (between.sum(axis=0) + typical), axis=1))
    if right == "1 + (1 | trial)":
        assert rows[0]["median"] == pytest.approx(0.93, abs=0.015)
