"""Checks and plots of censored responses show a wrong model for what it is, and let a right one pass."""

import numpy as np
import pytest
from scipy import stats

from tests.api.drawn import figure, marks
from tests.posterior.asking import codes, column, records, reply_of, rows_of

RNG = np.random.default_rng(1)
X, NOISE, FOLLOW_UP = RNG.normal(size=300), RNG.normal(size=300), RNG.uniform(0, 14, 300)
TIME = 10 * RNG.weibull(3, 300)
SEEN, LOST, VISIT = np.minimum(TIME, FOLLOW_UP), TIME > FOLLOW_UP, 3 * np.ceil(TIME / 3)
TIMES = {"data": records(t=SEEN, lost=LOST), "formula": "t | cens(lost) ~ 1"}
VISITS = {
    "data": records(t=np.clip(VISIT - 3, 3, 12), end=VISIT, kind=np.select([TIME <= 3, TIME > 12], [-1, 1], 2)),
    "formula": "t | cens(kind, end) ~ 1",
}
Y = X + NOISE
LIMITS = {
    "data": records(x=X, y=np.clip(Y, -1, 0.3), c=np.select([Y <= -1, Y > 0.3], [-1, 1], 0)),
    "formula": "y | cens(c) ~ x",
}


def test_checks_are_of_the_recorded_times_and_tell_a_wrong_family_from_the_right_one(api, fit):
    body = {"statistics": ["mean", "sd", "quantile(0.25)"]}
    wrong, right = (rows_of(api, fit(TIMES | {"family": name}), "checks", body) for name in ("exponential", "weibull"))
    for rows in (wrong, right):
        assert column(rows, "observed") == pytest.approx([SEEN.mean(), SEEN.std(ddof=1), np.quantile(SEEN, 0.25)])
    assert wrong[1]["p_value"] > 0.99
    assert column(right, "p_value") == pytest.approx(0.5, abs=0.45)


def test_replicates_keep_within_two_limits_of_measurement(api, fit):
    reply = reply_of(api, fit(LIMITS), "checks", {"statistics": ["mean", "sd", "cor(x)", "min", "max"]})
    assert column(reply["rows"][3:], "mean").tolist() == [-1, 0.3] and codes(reply) == ["censored_rows"]
    assert column(reply["rows"], "p_value") == pytest.approx(0.5, abs=0.4)


def test_checks_of_visits_reach_no_further_than_the_last(api, fit):
    rows = rows_of(api, fit(VISITS | {"family": "weibull"}), "checks", {"statistics": ["mean", "max"]})
    assert column(rows, "observed") == pytest.approx([np.clip(TIME, 3, 12).mean(), 12], abs=0.15)
    assert rows[0]["p_value"] == pytest.approx(0.5, abs=0.4)


@pytest.mark.parametrize(("family", "within"), [("exponential", False), ("weibull", True)])
def test_the_predictive_plot_has_kaplan_meier_curves(api, fit, family, within):
    replicates, data = marks(figure(api, fit(TIMES | {"family": family}), "predictive"), "line")
    curve = stats.ecdf(stats.CensoredData.right_censored(SEEN, LOST)).sf
    assert data["y"][1:].to_numpy() == pytest.approx(curve.evaluate(np.sort(SEEN)))
    assert replicates["x"].max() == pytest.approx(SEEN.max())
    early = [np.interp(4, line["x"], line["y"]) for line in replicates.partition_by("line")]
    assert (min(early) < curve.evaluate(4) < max(early)) == within


def test_the_predictive_plot_of_visits_has_the_shares_at_each(api, fit):
    _, data = marks(figure(api, fit(VISITS | {"family": "weibull"}), "predictive"), "line")
    assert data["y"][1:5].to_numpy() == pytest.approx((TIME[:, None] > [3, 6, 9, 12]).mean(axis=0), abs=1e-3)


def test_r2_is_that_of_the_uncensored_responses(api, fit):
    (row,) = rows_of(api, fit(LIMITS), "r2")
    assert row["mean"] == pytest.approx(np.corrcoef(X, Y)[0, 1] ** 2, abs=2 * row["sd"])


def test_censored_responses_are_drawn_as_such(api, fit):
    drawn = figure(api, fit(LIMITS), "effects")
    (exact,), (left, right) = marks(drawn, "circle"), marks(drawn, "point")
    assert (len(left), len(right)) == (np.sum(Y <= -1), np.sum(Y > 0.3)) and len(exact) + len(left) + len(right) == 300


def test_the_summary_counts_the_censored_rows(api, fit):
    (notice,) = reply_of(api, fit(TIMES | {"family": "weibull"}), "summary")["notices"]
    assert notice["message"].startswith(f"{LOST.sum()} of the 300 rows are censored on the right.")
