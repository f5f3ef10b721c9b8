"""The published figures of five analyses, and exact values by quadrature.

Published figures have Monte Carlo error of their own and are rounded, which the tolerances allow for.
"""

import json

import numpy as np
import pytest
from scipy import stats

from tests.posterior.asking import column, compare, draws_of, reply_of, rows_of


@pytest.fixture(scope="module")
def exact(shared):
    return json.loads((shared / "expected" / "exact.json").read_text())


def figures(api, fit, *expressions):
    rows = rows_of(api, fit, "hypotheses", {"expressions": expressions})
    return np.array([[row["mean"], row["lower"], row["upper"]] for row in rows])


def test_absence_estimates(api, case):
    for name, published, error in (
        ("absence-1", [0.846, 1.465], 0.008),
        ("absence-2", [0.536, 0.500], 0.02),
        ("absence-3", [0.844, 1.608, 0.873, 0.478, -0.18], 0.035),
    ):
        assert column(rows_of(api, case(name), "summary"), "mean") == pytest.approx(published, abs=error)
    probability, odds, ratio = figures(
        api, case("absence-1"), "inv_logit(b_Intercept)", "exp(b_reminder)", "exp(2 * b_reminder)"
    )
    assert probability[0] == pytest.approx(0.70, abs=0.005)
    assert odds == pytest.approx([4.32, 3.79, 4.94], abs=0.06) and ratio[0] == pytest.approx(18.7, abs=0.3)


def test_absence_icc(api, case):
    (row,), (sd,) = rows_of(api, case("absence-2"), "icc"), draws_of(api, case("absence-2"), "sd_researcher__Intercept")
    assert row["mean"] == pytest.approx(np.mean(sd**2 / (sd**2 + np.pi**2 / 3)))
    assert row["mean"] == pytest.approx(0.0707, abs=0.008)  # published at the mean sd, a little below the mean ICC


@pytest.mark.parametrize(("name", "error"), [("absence-1", 1), ("absence-2", 2), ("absence-3", 1)])
def test_absence_loo_is_the_exact_one(api, case, exact, name, error):
    loo = reply_of(api, case(name), "loo", wait=300, pointwise=True)
    assert loo["reliable"] and loo["repaired"] == loo["high_k"]
    assert loo["elpd"] == pytest.approx(exact[name]["elpd_loo"], abs=error)
    assert column(loo["rows"], "elpd") == pytest.approx(exact[name]["pointwise"], abs=0.7)


@pytest.mark.parametrize(("data", "models"), [("absence", 3), ("minipons", 5)])
def test_marginal_likelihoods_are_the_exact_ones(api, case, exact, data, models):
    rows = compare(api, [case(f"{data}-{n + 1}") for n in range(models)], criterion="bayes_factor")["rows"]
    for row in rows:
        assert row["log_marginal_likelihood"] == pytest.approx(exact[row["name"]]["log_marginal_likelihood"], abs=0.1)
        assert row["reliable"]
    assert abs(rows[1]["log_bayes_factor_narrower"] - rows[1]["log_bayes_factor_wider"]) > 1


def test_mood_sds_and_correlation(api, case):
    rows = [row for row in rows_of(api, case("mood"), "summary") if not row["parameter"].startswith("b_")]
    assert column(rows, "mean") == pytest.approx([0.39, 0.09, -0.20], abs=0.04)
    assert column(rows, "lower") == pytest.approx([0.10, 0, -0.96], abs=0.04)
    assert column(rows, "upper") == pytest.approx([0.74, 0.25, 0.91], abs=0.04)


def test_minipons_loo_table(api, case):
    result = compare(api, [case(f"minipons-{n}") for n in range(1, 7)])
    rows = result["rows"]
    assert [row["name"][-1] for row in rows] == list("453621")
    assert column(rows, "elpd_diff") == pytest.approx([0, -2.4, -11.5, -18.4, -38.3, -58.1], abs=0.6)
    assert column(rows, "se_diff") == pytest.approx([0, 1.2, 4.2, 7.1, 7.9, 8.6], abs=0.2)
    assert column(rows, "looic") == pytest.approx([1589.8, 1594.6, 1612.7, 1626.7, 1666.4, 1706.1], abs=1)
    assert column(rows, "weight").sum() == pytest.approx(1) and result["verdict"]["strength"] != "clear"


def test_minipons_checks_find_what_the_first_model_misses(api, case):
    body = {"statistics": ["mean", "sd", "cor(Age)"]}
    flat, full = (column(rows_of(api, case(name), "checks", body), "p_value") for name in ("minipons-1", "minipons-4"))
    assert flat[2] > 0.999 and flat[:2] == pytest.approx(0.5, abs=0.1)
    assert ((full > 0.05) & (full < 0.95)).all()


@pytest.mark.parametrize("sd", [10, 100, 0.1])
def test_minipons_prior_predictions(api, case, sd):
    priors = [{"prior": f"normal(0, {sd})", "class": "b"}, {"prior": "cauchy(0, 1)", "class": "sigma"}]
    person = {"data": [{"Type": "Control", "Age": 40}]}
    (row,) = rows_of(api, case("minipons-4", priors=priors, prior_only=True), "predictions", person)
    assert row["sd"] == pytest.approx(sd * np.sqrt(2 + 40**2), rel=0.04)


def test_minipons_sigma_r2_contrasts_and_one_person(api, case):
    ancova = case("minipons-4")
    (r2,) = rows_of(api, ancova, "r2")
    assert [r2["mean"], r2["lower"], r2["upper"]] == pytest.approx([0.36, 0.28, 0.42], abs=0.01)
    assert figures(api, ancova, "sigma")[0, 0] == pytest.approx(4.21, abs=0.02)
    rows = rows_of(api, ancova, "marginal-means", {"by": "Type", "contrast": "pairwise"})
    contrasts = {row["label"]: row["mean"] for row in rows}
    assert len(contrasts) == 6  # the values are from brms 2.23.0's coefficients in the reference case
    assert [contrasts["BD I - Control"], contrasts["BD II - UD"]] == pytest.approx([-5.36, 1.56], abs=0.08)
    (person,) = rows_of(api, ancova, "predictions", {"data": [{"Type": "BD II", "Age": 40}], "kind": "response"})
    assert [person["mean"], person["sd"]] == pytest.approx([46.69, 4.27], abs=0.2)


def test_minipons_merged_groups_keep_their_new_label(api, case):
    for route, body in (("marginal-means", {"by": "Type"}), ("checks", {"by": "Type", "statistics": ["mean"]})):
        assert column(rows_of(api, case("minipons-6"), route, body), "Type").tolist() == [
            "BD I",
            "BD II",
            "Control or UD",
        ]


def test_emotion_group_means_and_spaghetti(api, case):
    means = rows_of(api, case("emotion", formula="emo ~ race"), "marginal-means", {"by": "race", "prob": [0.8, 0.99]})
    assert [(row["race"], row["prob"]) for row in means] == [(r, p) for r in ("euro_am", "as_am") for p in (0.8, 0.99)]
    body = {"data": [{"age": age} for age in (20, 30, 40)], "kind": "linear", "draws": 50}
    young, middle, old = column(
        rows_of(api, case("emotion", formula="emo ~ age", factors={}), "predictions", body), "draws"
    )
    assert len(young) == 50 and middle == pytest.approx((young + old) / 2)


def test_response_times_by_condition(api, shared, upload, fit):
    lines = (shared / "data" / "rt.csv").read_bytes().splitlines()
    formulas = ["rt ~ cong + (1 | subj)", "sigma ~ cong", "ndt ~ cong"]
    sampler = {"chains": 2, "draws": 200, "warmup": 150, "thin": 1, "adapt_delta": 0.8, "max_treedepth": 6}
    dataset = upload(b"\n".join(lines[:1] + lines[1::16]))
    shifted = fit({"dataset": dataset, "formula": formulas, "family": "shifted_lognormal", "sampler": sampler})
    mu, sigma, ndt = (
        column(rows_of(api, shifted, "marginal-means", {"by": "cong", "dpar": dpar, "draws": 400}), "draws")
        for dpar in ("mu", "sigma", "ndt")
    )
    cdfs = stats.lognorm.cdf(np.arange(3000)[:, None, None], sigma, ndt, np.exp(mu))
    overlap, ks = rows_of(api, shifted, "overlap", {"by": "cong"})
    assert ks["mean"] == pytest.approx(np.ptp(cdfs, axis=1).max(axis=0).mean(), abs=0.005)
    assert overlap["mean"] == pytest.approx(np.diff(cdfs, axis=0).min(axis=1).sum(axis=0).mean(), abs=0.005)
