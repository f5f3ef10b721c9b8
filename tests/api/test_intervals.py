"""The reference figures are R 4.5.3's and lme4 2.0.6's, by maximum likelihood."""

import json

import numpy as np
import polars as pl
import pytest

from tests.classical.simulated import grouped

ROWS = pl.DataFrame(grouped(1)).with_columns(size=pl.col("y").exp()).to_dicts()


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "expected" / "classical.json").read_text())


@pytest.fixture(scope="module")
def intervals(api):
    def intervals(fit, **request):
        reply = api.post(f"/v1/fits/{fit['id']}/intervals?wait=500", json=request)
        assert reply.json().get("status") == "succeeded", reply.text
        return reply.json()

    return intervals


@pytest.fixture(scope="module")
def slopes(fit):
    return fit({"formula": "y ~ x + (x | g)", "data": ROWS})


def by_name(job, method, prob=0.95):
    return {row["parameter"]: row for row in job["rows"] if (row["method"], row["prob"]) == (method, prob)}


def limits(row):
    return [row["lower"], row["upper"]]


def our_name(term):
    return term.replace("(Intercept)", "Intercept")


def assert_agrees(job, reference):
    """lme4 stops its inner search early in a generalised model, which moves its errors by up to 0.4%."""
    rows = by_name(job, "ml")
    for term, value in reference["estimate"].items():
        row, se = rows[f"b_{our_name(term)}"], reference["se"][term]
        assert row["estimate"] == pytest.approx(value, abs=0.002 * se)
        assert row["se"] == pytest.approx(se, rel=0.005)
    for entry in reference["sd_and_cor"]:
        terms = [our_name(entry[key]) for key in ("var1", "var2") if key in entry]
        name = f"{('sd', 'cor')[len(terms) - 1]}_{'__'.join([entry['grp'], *terms])}" if terms else "sigma"
        assert rows[name]["estimate"] == pytest.approx(entry["sdcor"], rel=1e-3)
    assert job["log_likelihood"] == pytest.approx(reference["log_likelihood"], rel=5e-6)


@pytest.mark.parametrize("name", ["sleepstudy", "absence-3", "mood"])
def test_mixed_models_agree_with_lme4(case, intervals, expected, name):
    job = intervals(case(name), methods=["ml"])
    assert_agrees(job, expected[name])
    assert [notice["code"] for notice in job["notices"]] == ["boundary"] * (name == "mood")


def test_a_large_crossed_model_agrees_with_lme4(shared, upload, fit, intervals, expected):
    request = {"formula": "y ~ service + (1 | s) + (1 | d)", "dataset": upload(shared / "data" / "insteval.csv")}
    barely = {"chains": 1, "draws": 10, "warmup": 20, "thin": 1, "adapt_delta": 0.8, "max_treedepth": 3}
    assert_agrees(intervals(fit({**request, "sampler": barely}), methods=["ml"]), expected["insteval"])


@pytest.mark.parametrize(
    ("key", "formula"), [("emotion", "emo ~ race * age_scaled"), ("emotion_race_only", "emo ~ race")]
)
def test_a_linear_model_agrees_with_lm(case, intervals, expected, key, formula):
    job, reference = intervals(case("emotion", formula=formula), methods=["ml"], prob=[0.8, 0.99]), expected[key]
    for figure in ("estimate", "se"):
        for term, value in reference.get(figure, {}).items():
            assert by_name(job, "ml", 0.8)[f"b_{our_name(term)}"][figure] == pytest.approx(value, rel=1e-5)
    for percent in (80, 99):
        row = by_name(job, "ml", percent / 100)["b_raceas_am"]
        assert limits(row) == pytest.approx(reference[f"raceas_am_{percent}"], rel=1e-5)


def test_separate_fits_agree_with_glm(case, intervals, expected):
    rows = by_name(intervals(case("mood"), methods=["no_pooling"]), "no_pooling")
    for level, coefficients in expected["mood_no_pooling"].items():
        for term, value in coefficients.items():
            assert rows[f"r_id[{level},{our_name(term)}]"]["estimate"] == pytest.approx(value, abs=1e-5)


def test_profile_intervals_agree_with_lme4(case, intervals):
    # confint(lmer(Reaction ~ Days + (Days | Subject), sleepstudy))
    reference = {
        "sd_Subject__Intercept": [14.3815, 37.7160],
        "cor_Subject__Intercept__Days": [-0.4815, 0.6850],
        "sigma": [22.8983, 28.8580],
        "b_Days": [7.3587, 13.5759],
    }
    rows = by_name(intervals(case("sleepstudy"), methods=["ml"], profile=list(reference)), "profile")
    for name, interval in reference.items():
        assert limits(rows[name]) == pytest.approx(interval, abs=2e-3)


def test_the_profile_of_a_collapsed_correlation_spans_its_whole_range(case, intervals):
    job = intervals(case("mood"), methods=["ml"], profile=["cor_id__Intercept__Time"])
    assert limits(by_name(job, "profile")["cor_id__Intercept__Time"]) == [-1, 1]
    best = max(job["profiles"], key=lambda point: point["log_likelihood"])
    assert (best["value"], best["log_likelihood"]) == pytest.approx((-1, job["log_likelihood"]), abs=1e-3)


def test_every_method_is_in_one_table(api, slopes, intervals):
    methods = ["bayes", "no_pooling", "bootstrap", "ml"]
    job = intervals(slopes, methods=methods, resamples=20)
    assert job["fit"] == slopes["id"]
    assert list(dict.fromkeys(row["method"] for row in job["rows"])) == methods
    posterior = [
        row for route in ("summary", "coef") for row in api.get(f"/v1/fits/{slopes['id']}/{route}").json()["rows"]
    ]
    assert [(name, row["estimate"]) for name, row in by_name(job, "bayes").items()] == [
        (row["parameter"], pytest.approx(row["mean"])) for row in posterior
    ]
    assert list(by_name(job, "ml")) == list(by_name(job, "bayes"))
    assert limits(by_name(job, "bootstrap")["b_x"]) == pytest.approx(np.quantile(job["draws"]["b_x"], [0.025, 0.975]))


def test_the_job_is_read_again_at_its_location_also_as_csv(api, slopes):
    location = api.post(f"/v1/fits/{slopes['id']}/intervals", json={}).headers["Location"]
    rows = api.get(f"{location}?wait=100").json()["rows"]
    table = pl.read_csv(api.get(location, headers={"Accept": "text/csv"}).content)
    assert table["estimate"].to_list() == pytest.approx([row["estimate"] for row in rows])


def test_the_likelihood_of_a_logged_response_is_that_of_the_lognormal(fit, intervals):
    logged = fit({"formula": "log(size) ~ x", "data": ROWS})
    lognormal = fit({"formula": "size ~ x", "family": "lognormal", "data": ROWS})
    assert intervals(logged)["log_likelihood"] == pytest.approx(intervals(lognormal)["log_likelihood"])


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"profile": ["sd_g__X"]}, 422, "Did you mean `sd_g__x`"),
        ({"methods": ["bootstrap"], "cluster": "h"}, 422, "no grouping factor `h`"),
        ({"methods": ["reml"]}, 422, "no_pooling"),
        ({"methods": ["bootstrap"], "resamples": 10**6}, 422, "resamples"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_queued(api, slopes, body, status, words):
    reply = api.post(f"/v1/fits/{slopes['id']}/intervals", json=body)
    assert reply.status_code == status
    assert words in reply.json()["detail"]


def test_a_fit_to_no_data_has_no_likelihood(api, fit):
    prior = fit({"formula": "y ~ x", "data": ROWS, "prior_only": True})
    assert api.post(f"/v1/fits/{prior['id']}/intervals", json={}).json()["code"] == "prior_only"
