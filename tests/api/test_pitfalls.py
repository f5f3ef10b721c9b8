"""Inputs on which tools of this kind have given a wrong number and no error, followed through to the last reply."""

import numpy as np
import pytest
from scipy import stats

from tests.api.test_plots import marks
from tests.posterior.asking import DATA, codes, column, compare, draws_of, records, reply_of, rows_of

ORDER = ["3rd", "2nd", "1st"]
LABELS = ["Group A", "Group_A", "a,b", "x[1]", "R&D", "?", "é"]


def test_declared_levels_keep_their_estimates_in_tables_and_plots(api, fit):
    truth, f = {"3rd": 30, "2nd": 10, "1st": 20}, np.tile(sorted(ORDER), 12)
    y = [truth[level] for level in f] + np.random.default_rng(1).normal(0, 0.1, 36)
    declared = fit({"data": records(y=y, f=f), "formula": "y ~ f", "factors": {"f": {"levels": ORDER}}})
    means = rows_of(api, declared, "marginal-means", {"by": "f"})
    checks = rows_of(api, declared, "checks", {"by": "f", "statistics": ["mean"]})
    totals = rows_of(api, declared, "predictions", {"aggregate": {"by": "f", "statistic": "mean"}})
    for rows in means, checks, totals:
        assert column(rows, "f").tolist() == ORDER
        assert column(rows, "mean") == pytest.approx([30, 10, 20], abs=0.1)
    (points,) = marks(reply_of(api, declared, "plots/means", format="json"), "point")
    assert dict(points.select("label", "x").rows()) == pytest.approx(truth, abs=0.1)
    for kind in "effects", "data":
        figure = reply_of(api, declared, f"plots/{kind}", format="json")
        names = next(param["value"] for param in figure["params"] if param["name"] == "chart1_x")
        drawn = {names[round(x)][0]: y for x, y in marks(figure, "point")[0].select("x", "y").rows()}
        assert drawn == pytest.approx(truth, abs=0.1)


def test_any_level_can_be_named_in_a_prior_and_a_hypothesis(api, fit):
    priors = [{"prior": f"normal({k}, 0.001)", "coef": f"`f{label}`"} for k, label in enumerate(LABELS)]
    data = records(y=column(DATA, "x")[:28], f=LABELS * 4)
    pinned = fit({"data": data, "formula": "y ~ 0 + f", "priors": priors})
    rows = rows_of(api, pinned, "hypotheses", {"expressions": [f"`b_f{label}`" for label in LABELS]})
    assert column(rows, "mean") == pytest.approx(range(7), abs=0.001)


def test_odd_column_names_work_in_jobs_plots_and_the_report(api, fit):
    names = {"y": "Reaction Time", "x": ".y", "flag": "total.fruits", "g": "ö"}
    data = [{new: row[old] for old, new in names.items()} for row in DATA]
    odd = fit({"data": data, "formula": "`Reaction Time` ~ .y + total.fruits + (1 | ö)"})
    assert rows_of(api, odd, "overlap", {"by": "total.fruits", "at": {".y": 0}})[0]["label"] == "FALSE vs TRUE"
    assert rows_of(api, odd, "coef", group="ö")[0]["parameter"] == "r_ö[g0,Intercept]"
    assert compare(api, [odd], criterion="kfold", group="ö", folds=2, max_refits=0)["rows"][0]["elpd"] < 0
    rows = reply_of(api, odd, "intervals?wait=100", {"methods": ["ml"]}, status=201)["rows"]
    assert {"b_.y", "b_total.fruitsTRUE", "sd_ö__Intercept"} <= set(column(rows, "parameter"))
    assert marks(reply_of(api, odd, "plots/effects", format="json", x=".y", by="total.fruits", group="ö"), "line")
    page = api.get(f"/v1/fits/{odd['id']}/report").text
    assert "Reaction Time by .y" in page and "No effects plot" not in page


def test_a_response_and_its_log_are_compared_on_the_scale_of_the_response(api, fit):
    plain, logged = (fit({"data": DATA, "formula": f"{response} ~ 1"}) for response in ("y", "log(y)"))
    y, (mu, sigma) = column(DATA, "y")[:, None], draws_of(api, logged, "b_Intercept", "sigma")
    harmonic = -np.log(np.mean(1 / stats.lognorm.pdf(y, sigma, scale=np.exp(mu)), axis=1)).sum()
    elpd = {row["fit"]: row["elpd"] for row in compare(api, [plain, logged])["rows"]}
    assert elpd[logged["id"]] == pytest.approx(harmonic, abs=0.1)


def test_a_refit_reads_weights_offsets_and_trials_from_its_own_rows(api, fit):
    request = {"formula": "wins | trials(n) + weights(hours) ~ offset(x)", "family": "binomial"}
    first, rows = fit(request | {"data": DATA[:60]}), DATA[:59:-1]
    again = reply_of(api, first, "refit?wait=100", {"data": rows}, status=201)
    assert rows_of(api, again, "summary") == rows_of(api, fit(request | {"data": rows}), "summary")
    for name in "n", "hours", "x":
        lacking = [{key: cell for key, cell in row.items() if key != name} for row in rows]
        assert reply_of(api, first, "refit", {"data": lacking}, status=422)["column"] == name


def test_a_predictor_that_splits_the_response_still_fits(api, fit):
    x = column(DATA, "x")
    split = fit({"data": records(y=x > 0, x=x), "formula": "y ~ x", "family": "bernoulli"})
    assert "separation" in codes(split) and split["diagnostics"]["healthy"]
    assert rows_of(api, split, "summary")[1]["lower"] > 0


def test_two_terms_on_one_factor_are_both_among_the_group_effects(api, fit):
    rows = rows_of(api, fit({"data": DATA, "formula": "y ~ x + (1 | g) + (0 + x | g)"}), "ranef")
    assert [(row["group"], row["term"]) for row in rows] == [("g", "Intercept")] * 12 + [("g", "x")] * 12


def test_an_ordinal_4_stays_4_where_there_is_no_3(api, fit):
    rated = fit({"data": records(y=[1, 2, 4, 4] * 30), "formula": "y ~ 1", "family": "cumulative"})
    shares = {row["category"]: row["mean"] for row in rows_of(api, rated, "predictions", {"data": [{}]})}
    assert shares == pytest.approx({"1": 0.25, "2": 0.25, "3": 0, "4": 0.5}, abs=0.03)
    assert rows_of(api, rated, "checks", {"statistics": ["mean"]})[0]["observed"] == 2.75


def test_a_censored_fit_predicts_the_responses_as_they_were_before_censoring(api, fit):
    y = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    censored = fit({"data": records(y=np.minimum(y, 0.5), late=y > 0.5), "formula": "y | cens(late) ~ 1"})
    mu, sigma = draws_of(api, censored, "b_Intercept", "sigma")
    assert [mu.mean(), sigma.mean()] == pytest.approx([0, 1], abs=0.04)
    mean, new = (
        column(rows_of(api, censored, "predictions", {"kind": kind, "draws": 4000}), "draws")[-1]
        for kind in ("mean", "response")
    )
    np.testing.assert_allclose(mean, mu)
    assert stats.kstest((new - mu) / sigma, "norm").pvalue > 0.001


def test_truth_values_in_arithmetic_have_marginal_means(api, fit):
    scaled, flag = fit({"data": DATA, "formula": "y ~ scale(flag)"}), column(DATA, "flag")
    y, rows = column(DATA, "y"), rows_of(api, scaled, "marginal-means", {})
    assert rows[0]["mean"] == pytest.approx((y[flag].mean() + y[~flag].mean()) / 2, abs=0.02)
