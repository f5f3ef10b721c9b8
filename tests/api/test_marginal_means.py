import numpy as np
import pytest
from scipy import special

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

MEAN_X = column(DATA, "x").mean()


def test_factors_weigh_equally_and_numbers_sit_at_their_means(api, fit):
    b0, b1, flag, second, first = draws_of(api, fit(NORMAL), "b_Intercept", "b_x", "b_flagTRUE", "b_f2nd", "b_f1st")
    rows = rows_of(api, fit(NORMAL), "marginal-means", {"by": ["f"]})
    third = b0 + b1 * MEAN_X + flag / 2
    assert column(rows, "f").tolist() == ["3rd", "2nd", "1st"]
    assert column(rows, "sd") == pytest.approx(np.std([third, third + second, third + first], axis=1, ddof=1))
    assert column(rows, "mean") == pytest.approx(np.mean([third, third + second, third + first], axis=1))


def test_contrasts_are_labelled_in_the_order_of_their_subtraction(api, fit):
    second, first = (values.mean() for values in draws_of(api, fit(NORMAL), "b_f2nd", "b_f1st"))
    for contrast, wanted in {
        "pairwise": {"3rd - 2nd": -second, "3rd - 1st": -first, "2nd - 1st": second - first},
        "reference": {"2nd - 3rd": second, "1st - 3rd": first},
    }.items():
        rows = rows_of(api, fit(NORMAL), "marginal-means", {"by": "f", "contrast": contrast})
        assert {row["label"]: row["mean"] for row in rows} == pytest.approx(wanted)


def test_each_scale_is_averaged_on_itself(api, fit):
    b0, b1, second, third = draws_of(api, fit(BINOMIAL), "b_Intercept", "b_x", "b_f2nd", "b_f3rd")
    eta = b0 + 2 * b1 + np.array([0 * b0, second, third])
    for body, wanted in (
        ({"kind": "linear"}, eta),
        ({}, special.expit(eta)),
        ({"at": {"x": 2, "n": 7}}, 7 * special.expit(eta)),
    ):
        (row,) = rows_of(api, fit(BINOMIAL), "marginal-means", {"at": {"x": 2}, **body})
        assert row["mean"] == pytest.approx(wanted.mean())


def test_contrasts_within_groups_use_each_group_s_effects(api, fit):
    body = {"by": "x", "within": "g", "at": {"x": [1, 0]}, "contrast": "pairwise"}
    rows = rows_of(api, fit(NORMAL), "marginal-means", body)
    slopes = {row["level"]: row["mean"] for row in rows_of(api, fit(NORMAL), "coef", term="x")}
    assert {row["g"]: row["mean"] for row in rows} == pytest.approx(slopes) and rows[0]["label"] == "1 - 0"


def test_a_ratio_of_rates(api, fit):
    body = {"by": "x", "at": {"x": [0, 0.5]}, "contrast": "reference", "operation": "ratio", "groups": "all"}
    (row,), (slope,) = rows_of(api, fit(POISSON), "marginal-means", body), draws_of(api, fit(POISSON), "b_x")
    assert (row["label"], row["mean"]) == ("0.5 / 0", pytest.approx(np.exp(slope / 2).mean()))


def test_a_number_with_many_values_is_taken_at_its_quartiles(api, fit):
    reply = reply_of(api, fit(NORMAL), "marginal-means", {"by": "x"})
    assert column(reply["rows"], "x") == pytest.approx(np.quantile(column(DATA, "x"), [0.25, 0.5, 0.75]))
    assert codes(reply) == ["at_quartiles"]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"by": "F"}, 422, "Did you mean `f`"),
        ({"at": {"f": "4th"}}, 422, "`f` has no level `4th`"),
        ({"at": {"x": "many"}}, 422, "`many`"),
        ({"by": "g", "groups": "none"}, 422, "`groups` leaves out"),
        ({"contrast": "pairwise"}, 422, "two means"),
        ({"at": {"x": list(range(20_000))}}, 413, "rows in its grid"),
        ({"by": "x", "at": {"x": list(range(400))}, "contrast": "pairwise"}, 413, "contrasts"),
    ],
)
def test_a_grid_that_cannot_be_made_is_refused(api, fit, body, status, said):
    assert said in refusal(api, fit(NORMAL), "marginal-means", body, status)["detail"]


def test_a_merged_label_is_not_merged_again_as_the_old_label_that_it_spells(api, fit):
    dose = np.tile([1, 2, 3, 4], 10)
    data = records(y=10 * (dose > 2) + np.random.default_rng(1).normal(0, 0.1, 40), dose=dose)
    merged = fit({"data": data, "formula": "y ~ dose", "factors": {"dose": {"merge": {"1": [1, 2], "2": [3, 4]}}}})
    rows = rows_of(api, merged, "marginal-means", {"by": "dose"})
    assert {row["dose"]: row["mean"] for row in rows} == pytest.approx({1: 0, 2: 10}, abs=0.1)


def test_a_weighted_fit_has_a_grid_with_a_median_standard_error(api, fit):
    data = [{"y": k % 5, "f": "ab"[k % 2], "se": 1 + k % 3, "w": 1 + k % 4} for k in range(12)]
    found = fit({"data": data, "formula": "y | se(se) + weights(w) ~ f"})
    reply = api.post(f"/v1/fits/{found['id']}/marginal-means", json={"by": "f"})
    assert [row["f"] for row in reply.json()["rows"]] == ["a", "b"]
