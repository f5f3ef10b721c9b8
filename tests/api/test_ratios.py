"""Ratios are held against the fit's own draws of the coefficient that they must be a function of."""

import numpy as np
import pytest

from tests.posterior.asking import codes, draws_of, records, refusal, reply_of

RNG = np.random.default_rng(1)
B = np.arange(60) % 2
DATA = records(
    f=np.array(["a", "b"])[B],
    y=np.exp(1 + np.log(3) * B + RNG.normal(0, 0.3, 60)),
    base=np.exp(RNG.normal(0, 0.1, 60)),
    share=1 / (1 + np.exp(1 - B + RNG.normal(0, 0.3, 60))),
    wins=RNG.binomial(200, 0.2 + 0.4 * B),
    grade=1 + np.digitize(B + RNG.logistic(size=60), [0, 1]),
)
RATIO = {"by": "f", "contrast": "reference", "operation": "ratio"}
LINEAR = {"kind": "linear"}


def model(left, family="gaussian", **more):
    return {"data": DATA, "formula": f"{left} ~ f", "family": family, **more}


@pytest.mark.parametrize(
    ("request_", "ask", "base", "about"),
    [
        (model("wins | trials(200)", "binomial"), LINEAR, np.e, 6),
        (model("wins | trials(200)", "binomial", link="cloglog"), LINEAR, np.e, np.log(0.4) / np.log(0.8)),
        (model("wins", "poisson"), LINEAR, np.e, 3),
        (model("grade", "cumulative"), LINEAR, np.e, None),
        (model("y", "lognormal"), LINEAR, np.e, 3),
        (model("y", "lognormal"), {"dpar": "mu"}, np.e, 3),
        (model("y", "hurdle_lognormal"), LINEAR, np.e, 3),
        (model("log(y)"), {}, np.e, 3),
        (model("log(y)"), LINEAR, np.e, 3),
        (model("log2(y)"), {}, 2, 3),
        (model("-log10(y)"), {}, 0.1, 3),
        (model("I(100 * log(y, 5) + 1)"), {}, 5**0.01, 3),
        (model("log(y) - log(base)"), {}, np.e, 3),
        (model("scale(log(y))"), {}, np.exp(np.log([row["y"] for row in DATA]).std(ddof=1)), 3),
        (model("logit(share)"), {}, np.e, np.e),
    ],
)
def test_a_ratio_is_of_the_quantities_and_not_of_their_logarithms(api, fit, request_, ask, base, about):
    fitted = fit(request_)
    wanted = np.mean(base ** draws_of(api, fitted, "b_fb")[0])
    # The simulated log ratios have standard errors of at most 0.08.
    assert about is None or np.log(wanted) == pytest.approx(np.log(about), abs=0.25)
    baseline = {"data": [{"f": "b"}] * 3, "baseline": {"at": {"f": "a"}, "operation": "ratio"}}
    for route, body in (
        ("marginal-means", RATIO),
        ("predictions", baseline),
        ("predictions", {**baseline, "aggregate": {"statistic": "sum"}}),
        ("predictions", {**baseline, "aggregate": {"statistic": "mean"}}),
    ):
        reply = reply_of(api, fitted, route, body | ask)
        assert reply["rows"][0]["mean"] == pytest.approx(wanted)
        assert "ratio_scale" in codes(reply) and "response_scale" not in codes(reply)


def test_each_category_has_its_own_odds_ratio(api, fit):
    fitted = fit(model("grade", "categorical"))
    rows = reply_of(api, fitted, "marginal-means", RATIO | LINEAR)["rows"]
    assert [row["mean"] for row in rows] == pytest.approx(np.exp(draws_of(api, fitted, "b_mu2_fb", "b_mu3_fb")).mean(1))


def test_what_is_no_logarithm_is_divided_as_it_is(api, fit):
    fitted = fit({"data": DATA, "formula": ["y / base ~ f", "sigma ~ f"]})
    b0, b1, spread = draws_of(api, fitted, "b_Intercept", "b_fb", "b_sigma_fb")
    for ask, wanted in (({}, 1 + b1 / b0), (LINEAR, 1 + b1 / b0), ({"dpar": "sigma"}, np.exp(spread))):
        reply = reply_of(api, fitted, "marginal-means", RATIO | ask)
        assert reply["rows"][0]["mean"] == pytest.approx(wanted.mean()) and "ratio_scale" not in codes(reply)
    reply = reply_of(api, fitted, "marginal-means", RATIO | LINEAR | {"dpar": "sigma"})
    assert reply["rows"][0]["mean"] == pytest.approx(np.exp(spread).mean())


@pytest.mark.parametrize(
    ("request_", "ask"),
    [
        (model("wins | trials(200)", "binomial", link="probit"), LINEAR),
        (model("grade", "cumulative", link="probit"), LINEAR),
        (model("log(y)", link="log"), LINEAR),
        (model("sqrt(y)"), {}),
        (model("scale(y)"), {}),
        (model("log(y) - base"), {}),
    ],
)
def test_a_ratio_that_would_mean_nothing_is_refused(api, fit, request_, ask):
    fitted = fit(request_)
    assert refusal(api, fitted, "marginal-means", RATIO | ask)["code"] == "no_ratio"
    baseline = {"baseline": {"at": {"f": "a"}, "operation": "ratio"}}
    assert refusal(api, fitted, "predictions", baseline | ask)["code"] == "no_ratio"
    assert reply_of(api, fitted, "marginal-means", RATIO | ask | {"operation": "difference"})["rows"]
