import numpy as np
import pytest
from scipy import special, stats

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

ROW = {"x": 1.5, "f": "2nd", "flag": False, "g": "g7"}


@pytest.fixture
def predict(api, fit):
    """predict(model, **request) -> every draw of every row."""
    return lambda model, **body: column(rows_of(api, fit(model), "predictions", {"draws": 10**5, **body}), "draws")


def test_a_row_gets_its_own_coefficients_or_the_population_s(api, fit, predict):
    b0, b1, second, u0, u1 = draws_of(
        api, fit(NORMAL), "b_Intercept", "b_x", "b_f2nd", "r_g[g7,Intercept]", "r_g[g7,x]"
    )
    population = b0 + 1.5 * b1 + second
    np.testing.assert_allclose(predict(NORMAL, data=[ROW])[0], population + u0 + 1.5 * u1)
    for groups in ("none", "marginal", []):
        np.testing.assert_allclose(predict(NORMAL, data=[ROW | {"g": None}], groups=groups)[0], population)


def test_a_row_never_depends_on_the_others(api, fit):
    fitted = rows_of(api, fit(NORMAL), "predictions", {"draws": 5, "keep": ["g"]})
    some = [position for position, row in enumerate(DATA) if row["f"] == "1st"][::-7]
    again = rows_of(api, fit(NORMAL), "predictions", {"data": [DATA[i] for i in some], "draws": 5})
    assert column(fitted, "row").tolist() == list(range(1, 121)) and fitted[119]["g"] == "g11"
    np.testing.assert_allclose(column(again, "draws"), column(fitted, "draws")[some])


def test_a_binomial_mean_is_trials_times_p(predict):
    rows = {"data": [ROW | {"n": 20}]}
    p = predict(BINOMIAL, data=[ROW], dpar="mu")
    np.testing.assert_allclose(p, special.expit(predict(BINOMIAL, data=[ROW], kind="linear")))
    np.testing.assert_allclose(predict(BINOMIAL, **rows), 20 * p)
    wins = predict(BINOMIAL, **rows, kind="response")
    assert np.var((wins - 20 * p) / np.sqrt(20 * p * (1 - p))) == pytest.approx(1, abs=0.1)


def test_the_marginal_mean_of_counts_has_a_closed_form(api, fit, predict):
    b0, b1, a, b = draws_of(
        api, fit(POISSON), "b_Intercept", "b_x", "sd_region__Intercept", "sd_region:site__Intercept"
    )
    means = predict(POISSON, data=[{"x": 1, "hours": 3}], groups="marginal")[0]
    np.testing.assert_allclose(means, 3 * np.exp(b0 + b1 + (a**2 + b**2) / 2), rtol=1e-3)


def test_new_responses_over_the_population_vary_between_groups_too(api, fit, predict):
    a, b, rho, sigma = draws_of(api, fit(NORMAL), "sd_g__Intercept", "sd_g__x", "cor_g__Intercept__x", "sigma")
    noise = predict(NORMAL, data=[ROW] * 2, groups="marginal", kind="response") - predict(
        NORMAL, data=[ROW], groups="none"
    )
    z = noise / np.sqrt(a**2 + 3 * rho * a * b + 2.25 * b**2 + sigma**2)
    np.testing.assert_allclose(np.cov(z), np.eye(2), atol=0.08)


def test_unseen_groups_get_independent_effects_that_repeat(api, fit, predict):
    a, b, rho = draws_of(api, fit(NORMAL), "sd_g__Intercept", "sd_g__x", "cor_g__Intercept__x")
    rows = [ROW | {"g": f"new{i}"} for i in range(20)]
    new = predict(NORMAL, data=[*rows, ROW], new_levels="draw", seed=5)
    z = (new[:20] - predict(NORMAL, data=[ROW], groups="none")) / np.sqrt(a**2 + 3 * rho * a * b + 2.25 * b**2)
    np.testing.assert_allclose(np.cov(z), np.eye(20), atol=0.09)
    np.testing.assert_allclose(new[20], predict(NORMAL, data=[ROW])[0])
    np.testing.assert_allclose(predict(NORMAL, data=[rows[7]] * 2, new_levels="draw", seed=5), new[[7, 7]])
    assert not np.allclose(predict(NORMAL, data=[rows[7]], new_levels="draw", seed=6), new[7])


def test_a_new_parent_makes_its_children_new(api, fit, predict):
    rows = [{"x": 0, "hours": 1, "region": "far", "site": site} for site in (0, 1)]
    first, second = predict(POISSON, data=rows, new_levels="draw", kind="linear")
    (sd,) = draws_of(api, fit(POISSON), "sd_region:site__Intercept")
    assert stats.kstest((first - second) / sd / np.sqrt(2), "norm").pvalue > 0.001


@pytest.mark.parametrize(
    ("model", "body", "said"),
    [
        (NORMAL, {"data": [ROW | {"f": "4th"}], "new_levels": "draw"}, ["`f`", "`4th`"]),
        (NORMAL, {"data": [ROW | {"g": "other"}]}, ["`g`", "`other`", "new_levels"]),
        (NORMAL, {"data": [ROW, ROW | {"g": None}], "new_levels": "draw"}, ["`g`", "row 2"]),
        (NORMAL, {"data": [ROW | {"flag": "perhaps"}]}, ["boolean", "text"]),
        (NORMAL, {"groups": ["G"]}, ["Did you mean `g`"]),
        (NORMAL, {"dpar": "shape"}, ["`mu` and `sigma`"]),
        (NORMAL, {"baseline": [ROW, ROW]}, ["2 rows", "120"]),
        (BINOMIAL, {"data": [ROW]}, ["`n`"]),
        (POISSON, {"data": [ROW], "groups": "none"}, ["`hours`"]),
    ],
)
def test_what_cannot_be_predicted_is_refused_by_name(api, fit, model, body, said):
    detail = refusal(api, fit(model), "predictions", body)["detail"]
    assert all(words in detail for words in said), detail


@pytest.mark.parametrize("spelling", [1, "TRUE", "true"])
def test_a_boolean_is_read_by_its_stored_type(predict, spelling):
    np.testing.assert_allclose(*(predict(NORMAL, data=[ROW | {"flag": flag}]) for flag in (spelling, True)))


def test_transforms_keep_the_fit_s_constants(predict):
    model = {"data": DATA, "formula": "y ~ poly(x, 2) + scale(hours) + bs(n, df = 4)"}
    np.testing.assert_allclose(predict(model, data=DATA[5:6])[0], predict(model)[5])


def test_totals_and_baselines_are_taken_in_each_draw(api, fit, predict):
    each, region = predict(POISSON), column(DATA, "region")
    totals = np.array([each[region == name].sum(axis=0) for name in "ENSW"])
    np.testing.assert_allclose(predict(POISSON, aggregate={"by": "region"}), totals)
    np.testing.assert_allclose(predict(POISSON, aggregate={"statistic": "mean"})[0], each.mean(axis=0))
    np.testing.assert_allclose(predict(POISSON, baseline=DATA[:1]), each - each[0], atol=1e-10)
    (slope,) = draws_of(api, fit(POISSON), "b_x")
    treated = [row | {"x": 1} for row in DATA]
    ratio = predict(POISSON, data=treated, baseline={"at": {"x": 0}, "operation": "ratio"}, aggregate={"by": "region"})
    np.testing.assert_allclose(ratio, np.tile(np.exp(slope), (4, 1)))
    np.testing.assert_allclose(predict(POISSON, baseline=DATA[:30], aggregate={})[0], each[30:].sum(axis=0))


def test_any_column_name_works_in_every_route(api, fit):
    names = {"y": "Reaction Time", "x": "^x$", "f": "mean", "flag": "*", "g": "ö"}
    data = [{names.get(name, name): value for name, value in row.items()} for row in DATA]
    odd = fit({"data": data, "formula": "`Reaction Time` ~ `^x$` + mean + `*` + (1 | ö)"})
    for route, body in {
        "predictions": {"keep": ["mean", "*"], "baseline": {"at": {"^x$": 0}}},
        "marginal-means": {"by": ["mean", "*"], "at": {"^x$": 1}},
        "checks": {"by": ["mean", "*"], "statistics": ["cor(`^x$`)"]},
    }.items():
        row = rows_of(api, odd, route, body)[0]
        assert row["data.mean"] in ("1st", "2nd", "3rd") and isinstance(row["*"], bool) and abs(row["mean"]) < 20


def test_fitted_rows_keep_their_numbers_past_a_dropped_one(api, fit):
    gappy = fit({"data": [DATA[0], DATA[1] | {"x": None}, *DATA[2:]], "formula": "y ~ x"})
    assert column(rows_of(api, gappy, "predictions", {}), "row")[:3].tolist() == [1, 3, 4]


def test_draws_outside_a_parameter_s_range_are_counted(api, fit):
    gamma = fit({"data": DATA, "formula": "y ~ x", "family": "gamma", "link": "identity"})
    for kind in ("mean", "response"):
        assert codes(reply_of(api, gamma, "predictions", {"data": [{"x": -15}], "kind": kind})) == ["out_of_range"]


def test_truncation_holds_in_means_responses_and_loo(api, fit, predict):
    y = column(DATA, "y")
    model = {"data": records(y=y[y > 10]), "formula": "y | trunc(lb = 10) ~ 1"}
    mu, sigma = draws_of(api, fit(model), "b_Intercept", "sigma")
    exact = stats.truncnorm((10 - mu) / sigma, np.inf, mu, sigma)
    np.testing.assert_allclose(predict(model)[0], exact.mean(), rtol=1e-6)
    assert stats.kstest(exact.cdf(predict(model, kind="response")[0]), "uniform").pvalue > 0.001
    harmonic = -np.log(np.mean(1 / exact.pdf(y[y > 10, None]), axis=1)).sum()
    assert reply_of(api, fit(model), "loo", wait=60)["elpd"] == pytest.approx(harmonic, abs=0.1)


def test_very_many_rows_are_a_job_that_gives_the_same_table(api, fit, monkeypatch):
    body = {"keep": ["f"], "draws": 3, "kind": "response", "prob": [0.5, 0.9]}
    at_once = rows_of(api, fit(NORMAL), "predictions", body)
    monkeypatch.setattr("stanchion.services.predictions.AT_ONCE_VALUES", 1000)
    assert "`n`" in refusal(api, fit(BINOMIAL), "predictions", {"data": [ROW]})["detail"]
    started = api.post(f"/v1/fits/{fit(NORMAL)['id']}/predictions", json=body)
    assert started.status_code == 202 and started.json()["rows"] == []
    job = api.get(started.headers["Location"], params={"wait": 100}).json()
    assert (job["status"], job["fit"], job["rows"]) == ("succeeded", fit(NORMAL)["id"], at_once)


def test_too_much_is_refused(api, fit):
    body = {"data": [ROW] * 6000, "draws": 4000}
    assert refusal(api, fit(NORMAL), "predictions", body, status=413)["code"] == "too_large"


def test_new_rows_need_no_column_that_cancels_in_the_trials(api, fit):
    fitted = fit({**BINOMIAL, "formula": "cbind(wins, n - wins) ~ f"})
    wanted = np.mean(100 / (1 + np.exp(-draws_of(api, fitted, "b_Intercept")[0])))
    row = {"f": "1st", "n": 100}
    for route, body in (
        ("predictions", {"data": [row]}),
        ("predictions", {"data": [{**row, "wins": None}]}),
        ("marginal-means", {"at": row}),
    ):
        assert rows_of(api, fitted, route, body)[0]["mean"] == pytest.approx(wanted)
