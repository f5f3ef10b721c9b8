"""Marginal means where some combinations of levels cannot occur."""

import numpy as np
import pytest

from tests.posterior.asking import codes, column, records, refusal, reply_of, rows_of

RNG = np.random.default_rng(4)
ID, SITE = np.repeat(np.arange(12), 8), np.array([0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3])
ARM, WOMAN, AGE = np.array([0, 0, 0, 1])[SITE], np.arange(12) % 3 == 0, RNG.uniform(20, 70, 12)
PEOPLE = records(
    id=[f"s{i:02}" for i in range(12)],
    site=np.array(list("NESW"))[SITE],
    arm=np.array(["a", "b"])[ARM],
    woman=WOMAN,
    age=AGE,
    hours=RNG.uniform(1, 9, 12),
)
LEVEL = 10 * ARM + 4 * WOMAN + 0.3 * AGE + RNG.normal(0, 3, 4)[SITE] + RNG.normal(0, 2, 12)
VISITS = records(
    late=np.arange(96) % 2 == 1, y=LEVEL[ID] + np.arange(96) % 2 + RNG.normal(size=96), n=RNG.poisson(9, 96)
)
DATA = [PEOPLE[i] | visit for i, visit in zip(ID, VISITS, strict=True)]


def model(formula, **more):
    return {"data": DATA, "formula": formula, "sampler": {"draws": 200}, **more}


TRIAL = model("y ~ arm + woman + age + late + (1 | id)")


def own_means(api, fitted, **replaced):
    data = [person | {"late": late} | replaced for person in PEOPLE for late in (False, True)]
    return column(rows_of(api, fitted, "predictions", {"data": data}), "mean").reshape(12, 2).mean(axis=1)


@pytest.mark.parametrize(
    "request_",
    [TRIAL, model("y ~ arm + age + late + (1 | site) + (1 | id)"), model("y ~ late + (1 | site/id)")],
)
def test_a_subject_keeps_their_own_arm_site_and_age(api, fit, request_):
    reply = reply_of(api, fit(request_), "marginal-means", {"by": "id"})
    means = column(reply["rows"], "mean")
    assert means == pytest.approx(own_means(api, fit(request_))) and "nested" in codes(reply)
    assert means == pytest.approx(column(DATA, "y").reshape(12, 8).mean(axis=1), abs=0.6)


def test_a_given_factor_picks_subjects_and_a_given_number_is_theirs(api, fit):
    rows = rows_of(api, fit(TRIAL), "marginal-means", {"by": "id", "at": {"arm": "b", "age": 40}})
    assert column(rows, "id").tolist() == ["s10", "s11"]
    assert column(rows, "mean") == pytest.approx(own_means(api, fit(TRIAL), age=40)[10:])
    assert refusal(api, fit(TRIAL), "marginal-means", {"at": {"arm": "b", "id": "s00"}})["code"] == "unseen_level"


def test_subjects_are_averaged_within_their_cells_and_then_the_cells_equally(api, fit):
    own = own_means(api, fit(TRIAL), age=AGE.mean())
    (row,) = rows_of(api, fit(TRIAL), "marginal-means", {"at": {"arm": "a"}, "groups": "all"})
    assert row["mean"] == pytest.approx(np.mean([own[(ARM == 0) & (sex == WOMAN)].mean() for sex in (False, True)]))


def test_a_factor_nested_in_a_factor_is_averaged_within_it_first(api, fit):
    fitted = fit(model(["y ~ site", "sigma ~ arm"]))
    sites = column(rows_of(api, fitted, "predictions", {"data": [{"site": s, "arm": "a"} for s in "NESW"]}), "mean")
    arms = [sites[:3].mean(), sites[3]]
    assert column(rows_of(api, fitted, "marginal-means", {"by": "arm"}), "mean") == pytest.approx(arms)
    assert rows_of(api, fitted, "marginal-means", {})[0]["mean"] == pytest.approx(np.mean(arms))


def test_an_exposure_is_the_same_for_every_subject(api, fit):
    fitted = fit(model("n ~ offset(log(hours)) + (1 | id)", family="poisson"))
    wanted = own_means(api, fitted, hours=column(PEOPLE, "hours").mean())
    assert column(rows_of(api, fitted, "marginal-means", {"by": "id"}), "mean") == pytest.approx(wanted)


def test_a_plot_over_nested_factors_of_weighted_rows_is_drawn(api, fit):
    fitted = fit(model(["y | weights(n) ~ site", "sigma ~ arm"]))
    spec = reply_of(api, fitted, "plots/effects", x="arm", at=["site=N", "site=E", "site=W"], format="json")
    assert "y by arm" in str(spec)
