import numpy as np
import pytest
from scipy import special, stats

from tests.posterior.asking import DATA, codes, column, compare, draws_of, records, refusal, reply_of, rows_of
from tests.posterior.conjugate import design_of, log_predictive, model_of
from tests.requests import as_csv

KNOWN = [
    {"prior": "normal(0, 10)", "class": "b"},
    {"prior": "constant(1)", "class": "sigma"},
]


def model(formula, data=DATA, **more):
    return {"data": data, "formula": formula, **more}


def test_loo_gives_each_row_by_its_number(api, fit):
    gappy = fit(model("y ~ x", [DATA[0], DATA[1] | {"x": None}, *DATA[2:]]))
    loo = reply_of(api, gappy, "loo", pointwise=True)
    elpd = column(loo["rows"], "elpd")
    assert column(loo["rows"], "row")[:2].tolist() == [1, 3] and loo["reliable"] and loo["high_k"] == 0
    assert [loo["elpd"], loo["se"], loo["looic"]] == pytest.approx(
        [elpd.sum(), elpd.std(ddof=1) * 119**0.5, -2 * elpd.sum()]
    )


def test_an_outlier_is_repaired_by_refits_or_else_no_winner_is_named(api, fit):
    x, y = np.random.default_rng(4).normal(size=(2, 20))
    x[0], y[0] = 4, 12
    line, flat = (fit(model(f"y ~ 0 + Intercept{term}", records(x=x, y=y), priors=KNOWN)) for term in (" + x", ""))
    first = np.arange(20) == 0
    loo = reply_of(api, line, "loo", wait=100, pointwise=True)
    assert loo["reliable"] and loo["repaired"] == loo["high_k"] > 0 and loo["rows"][0]["method"] == "bridged"
    assert loo["rows"][0]["elpd"] == pytest.approx(
        log_predictive(model_of({}), design_of(y, x), first, ~first), abs=0.3
    )

    unrepaired = reply_of(api, line, "loo", wait=100, max_refits=0)
    assert not unrepaired["reliable"] and codes(unrepaired) == ["loo_unreliable"]
    verdict = compare(api, [line, flat], max_refits=0)["verdict"]
    assert (verdict["winner"], verdict["strength"]) == (None, "withheld")


def test_loo_is_a_job_while_it_is_worked_out_and_can_be_cancelled(api, fit):
    slopes = fit(model("y ~ x + (x | g)"))
    job = reply_of(api, slopes, "loo", status=202, group="g")
    assert job["status"] in ("queued", "running")
    assert api.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    loo = reply_of(api, slopes, "loo", group="g", wait=100, pointwise=True)
    assert loo["reliable"] and column(loo["rows"], "level").tolist() == sorted({row["g"] for row in DATA})


def test_leaving_out_groups_has_its_closed_form(api, fit):
    y, x, g = column(DATA, "y")[:60] - 10, column(DATA, "x")[:60], np.repeat(np.arange(6), 10)
    priors = [*KNOWN, {"prior": "constant(1)", "class": "sd"}]
    known = fit(model("y ~ 0 + Intercept + x + (1 | g)", records(y=y, x=x, g=g), priors=priors))
    exact = model_of({"g": 6}), design_of(y, x, g=g)
    jointly = sum(log_predictive(*exact, g == level, g != level) for level in range(6))
    singly = sum(log_predictive(*exact, np.arange(60) == row, g != g[row]) for row in range(60))
    assert compare(api, [known], group="g")["rows"][0]["elpd"] == pytest.approx(jointly, abs=0.3)
    assert compare(api, [known], group="g", criterion="kfold")["rows"][0]["elpd"] == pytest.approx(singly, abs=0.8)


def test_kfold_comes_near_loo_and_is_read_again_at_its_location(api, fit):
    fits = [fit(model("y ~ 1")), fit(model("y ~ x"))]
    loo, kfold = compare(api, fits), compare(api, fits, criterion="kfold", folds=8)
    assert column(kfold["rows"], "name").tolist() == ["y ~ x", "y ~ 1"]
    assert column(kfold["rows"], "elpd") == pytest.approx(column(loo["rows"], "elpd"), abs=2)
    assert api.get(f"/v1/comparisons/{kfold['id']}").json() == kfold
    assert api.get(f"/v1/comparisons/{kfold['id']}", headers={"Accept": "text/csv"}).text.startswith("fit,name,elpd,")


def test_weights_offsets_and_trials_travel_with_their_rows_into_folds(api, fit):
    priors = [{"prior": "normal(0, 1)", "class": "Intercept"}]
    weighted = fit(model("wins | trials(n) + weights(hours) ~ offset(x)", family="binomial", priors=priors))
    wins, n, x, hours, site = (column(DATA, name)[:, None] for name in ("wins", "n", "x", "hours", "site"))
    grid = np.linspace(-2, 2, 801)
    each = hours * stats.binom.logpmf(wins, n, special.expit(grid + x))
    given_others = [special.log_softmax(stats.norm.logpdf(grid) + (each * (site != own)).sum(axis=0)) for own in site]
    cases = np.floor(hours)
    exact = cases[:, 0] @ special.logsumexp(each / cases + given_others, axis=1)
    assert compare(api, [weighted], criterion="kfold", group="site")["rows"][0]["elpd"] == pytest.approx(exact, abs=1.5)


def test_a_censored_row_is_scored_by_its_tail(api, fit):
    censored = fit(model("y | cens(flag) ~ x"))
    b0, b1, sigma = draws_of(api, censored, "b_Intercept", "b_x", "sigma")
    y, x, flag = (column(DATA, name)[:, None] for name in ("y", "x", "flag"))
    each = stats.norm(b0 + b1 * x, sigma)
    harmonic = -np.log(np.mean(1 / np.where(flag, each.sf(y), each.pdf(y)), axis=1))
    assert column(rows_of(api, censored, "loo", pointwise=True, wait=60), "elpd") == pytest.approx(harmonic, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"criterion": "kfold", "folds": 2}, {"criterion": "bayes_factor"}])
def test_a_logged_response_scores_as_the_lognormal_does(api, fit, options):
    priors = [{"prior": "normal(0, 3)", "class": name} for name in ("b", "Intercept", "sigma")]
    fits = [fit(model("log(y) ~ x", priors=priors)), fit(model("y ~ x", family="lognormal", priors=priors))]
    result = compare(api, fits, **options)
    assert result["rows"][1]["log_bayes_factor" if "bayes_factor" in options.values() else "elpd_diff"] > -0.3
    assert result["verdict"]["strength"] == "unclear"


def test_weights_sum_to_one_and_repeat_with_huge_gaps_and_unequal_draws(api, fit):
    sharp = [row | {"y": row["x"] + 1e-6 * row["y"]} for row in DATA]
    fits = [fit(model("y ~ 1", sharp, sampler={"draws": 500})), fit(model("y ~ x", sharp))]
    first, again = compare(api, fits), compare(api, fits[::-1])
    assert column(first["rows"], "weight").tolist() == [1, 0] and first["rows"] == again["rows"]
    assert first["verdict"]["winner"] == fits[1]["id"] and first["verdict"]["strength"] == "clear"


def test_the_same_rows_from_another_upload_are_comparable(api, fit):
    other = [{"response": row["y"], "hours": row["hours"]} for row in DATA]
    assert len(compare(api, [fit(model("y ~ x")), fit(model("response ~ hours", other))])["rows"]) == 2


def with_gap(position):
    return [row | {"x": None} if i == position else row for i, row in enumerate(DATA)]


@pytest.mark.parametrize(
    ("first", "second", "code", "said"),
    [
        (model("y ~ x"), model("y ~ x", with_gap(1)), "different_rows", "row 2"),
        (model("y ~ x", with_gap(1)), model("y ~ x", with_gap(6)), "different_rows", "rows 2 and 7"),
        (model("y ~ x"), model("y ~ x", [DATA[1], DATA[0], *DATA[2:]]), "different_responses", "rows 1 and 2"),
        (model("y ~ x"), model("y | weights(hours) ~ x"), "different_responses", "weights"),
        (model("y ~ x"), model("y | cens(flag) ~ x"), "different_responses", "censoring"),
        (model("y | cens(flag) ~ x"), model("I(-y) | cens(flag) ~ x"), "different_responses", "censoring"),
        (model("n ~ x", family="negbinomial"), model("n ~ x", family="lognormal"), "mass_against_density", "density"),
        (model("y ~ x"), model("y ~ x", prior_only=True), "prior_only", "priors only"),
        (model("y ~ x"), model("y ~ x"), "invalid_input", "more than once"),
    ],
)
def test_unlike_fits_are_refused_at_once(api, fit, first, second, code, said):
    problem = compare(api, [fit(first), fit(second)], status=422)
    assert problem["code"] == code and said in problem["detail"]


def test_priors_alone_have_no_loo(api, fit):
    assert refusal(api, fit(model("y ~ x", prior_only=True)), "loo")["code"] == "prior_only"


def test_marginal_likelihoods_have_their_closed_form_at_each_width(api, fit):
    y, x = column(DATA, "y"), column(DATA, "x")
    fits = [fit(model(f"y ~ 0 + Intercept{term}", priors=KNOWN)) for term in (" + x", "")]
    result = compare(api, fits, criterion="bayes_factor")
    for row, gram in zip(result["rows"], (1 + np.outer(x, x), np.ones((120, 120))), strict=True):
        for suffix, sd in (("", 10), ("_narrower", 5), ("_wider", 20)):
            exact = stats.multivariate_normal(cov=sd**2 * gram + np.eye(120)).logpdf(y)
            assert row[f"log_marginal_likelihood{suffix}"] == pytest.approx(exact, abs=0.02)
    assert result["verdict"]["winner"] == fits[0]["id"] and 0 < result["rows"][1]["log_bayes_factor_mcse"] < 0.02


def test_a_default_prior_on_what_differs_gets_no_verdict(api, fit):
    flat, chosen = fit(model("y ~ 1")), fit(model("y ~ x", priors=KNOWN[:1]))
    result = compare(api, [flat, fit(model("y ~ x"))], criterion="bayes_factor")
    assert result["verdict"]["strength"] == "withheld" and "`b_x`" in result["notices"][0]["message"]
    assert compare(api, [flat, chosen], criterion="bayes_factor")["verdict"]["winner"] == chosen["id"]


def test_fits_of_different_data_sets_are_refused_by_their_names(api, fit):
    def fitted(name, rows):
        dataset = api.post("/v1/datasets", files={"file": (name, as_csv(rows))}).json()["id"]
        return fit({"dataset": dataset, "formula": "y ~ x"})

    may = fitted("may.csv", DATA)
    for other in (fitted("june.csv", DATA[:100]), fitted("june.csv", DATA[::-1])):
        problem = compare(api, [may, other], 422)
        assert "different data sets, `may.csv`" in problem["detail"] and "`june.csv`" in problem["detail"]
        assert problem["datasets"] == [may["dataset"], other["dataset"]] and "gap" not in problem["detail"]
    gappy = fit({"data": [{**DATA[0], "x": None}, *DATA[1:]], "formula": "y ~ x"})
    assert "a row with a gap" in compare(api, [may, gappy], 422)["detail"]
