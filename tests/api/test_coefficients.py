"""Each group's coefficients are held against its predictions, which come from the design by another road."""

import numpy as np
import pytest

from tests.posterior.asking import codes, column, draws_of, records, refusal, reply_of, rows_of

RNG = np.random.default_rng(3)
G, Q, (A, B) = np.arange(160) % 8, np.arange(160) // 8 % 2, RNG.normal(size=(2, 160))
ETA = 10 + 5 * Q + A + B + 5 * A * B + RNG.normal(size=8)[G]
DATA = records(
    g=np.char.add("g", G.astype(str)),
    f=np.array(["p", "q"])[Q],
    e=np.array(["1", "2"])[Q],
    a=A,
    b=B,
    shifted=3 + 2 * A,
    y=ETA + RNG.normal(size=160),
    grade=1 + np.digitize(A + RNG.normal(size=8)[G] + RNG.logistic(size=160), [-1, 1]),
)
ORIGIN = {"f": "p", "e": "1", "a": 0, "b": 0, "shifted": 3}
# A coefficient as a sum of predictions, each with its sign and the columns in which its row leaves the origin.
START, IN_Q = [(1, {})], [(1, {"f": "q", "e": "2"})]
SLOPE, GAP = [(1, {"a": 1, "shifted": 5}), (-1, {})], [*IN_Q, (-1, {})]
SLOPE_IN_Q = [(1, {"f": "q", "a": 1}), (-1, {"f": "q"})]
SUMMED = {"factors": {"f": {"contrasts": "sum"}}}


def model(formula, **more):
    return {"data": DATA, "formula": formula, "sampler": {"draws": 100}, **more}


@pytest.mark.parametrize(
    ("request_", "dpar", "terms"),
    [
        (
            model("y ~ a * b + (b * a || g)"),
            "mu",
            {"b:a": [(1, {"a": 1, "b": 1}), (-1, {"a": 1}), (-1, {"b": 1}), *START]},
        ),
        (model("y ~ f + a + (0 + f || g)"), "mu", {"fp": START, "fq": IN_Q}),
        (model("y ~ f + (0 + f || g)", **SUMMED), "mu", {"fp": START, "fq": IN_Q}),
        (model("y ~ 0 + f + (f || g)"), "mu", {"Intercept": START, "fq": GAP}),
        (model("y ~ 1 + (0 + f || g)"), "mu", {"fp": START, "fq": IN_Q}),
        (model("y ~ e + (f || g)"), "mu", {"Intercept": START, "fq": GAP}),
        (model("y ~ scale(shifted) + (a || g)"), "mu", {"Intercept": START, "a": SLOPE}),
        (model("y ~ f * a + (0 + f:a || g)"), "mu", {"fp:a": SLOPE, "fq:a": SLOPE_IN_Q}),
        (model("y ~ f + (a || g)"), "mu", {"Intercept": START, "a": SLOPE}),
        (model("y ~ 0 + f + (1 | g)"), "mu", {"fp": START, "fq": IN_Q}),
        (model("y ~ f / a + (a || g)"), "mu", {"Intercept": START, "fp:a": SLOPE, "fq:a": SLOPE_IN_Q}),
        (model("y ~ f + (1 | g) + (0 + f || g)"), "mu", {"Intercept": START, "fq": GAP}),
        (model(["y ~ f", "sigma ~ f + (0 + f || g)"]), "sigma", {"fp": START, "fq": IN_Q}),
    ],
)
def test_coefficients_follow_the_design_and_not_its_spelling(api, fit, request_, dpar, terms):
    fitted = fit(request_)
    rows = rows_of(api, fitted, "coef")
    assert len({row["parameter"] for row in rows}) == len(rows)
    for term, points in terms.items():
        data = [{**ORIGIN, **at, "g": f"g{g}"} for _, at in points for g in range(8)]
        found = rows_of(api, fitted, "predictions", {"data": data, "kind": "linear", "dpar": dpar, "draws": 10**4})
        wanted = np.tensordot([sign for sign, _ in points], column(found, "draws").reshape(len(points), 8, -1), 1)
        own = [row for row in rows if row["term"] == term]
        assert column(own, "mean") == pytest.approx(wanted.mean(axis=1))
        assert column(own, "sd") == pytest.approx(wanted.std(axis=1, ddof=1))


def test_a_slope_within_a_spline_gives_the_group_s_own_spline(api, fit):
    rows = rows_of(api, fit(model("y ~ ns(a, df = 2) + (a || g)")), "coef", term="a")
    assert {row["term"] for row in rows} == {"ns(a, df = 2)1", "ns(a, df = 2)2"}


def test_an_ordinal_group_has_its_own_thresholds(api, fit):
    fitted = fit(model("grade ~ a + (1 | g)", family="cumulative"))
    first, second, effect = draws_of(api, fitted, "b_Intercept[1]", "b_Intercept[2]", "r_g[g3,Intercept]")
    rows = [row for row in rows_of(api, fitted, "coef", term="Intercept") if row["level"] == "g3"]
    wanted = {"Intercept[1]": np.mean(first - effect), "Intercept[2]": np.mean(second - effect)}
    assert {row["term"]: row["mean"] for row in rows} == pytest.approx(wanted)


def test_an_effect_with_no_coefficient_is_left_out_or_refused(api, fit):
    fitted = fit(model("y ~ 0 + factor(a > 0) + b + (0 + f + b || g)"))
    reply = reply_of(api, fitted, "coef")
    assert {row["term"] for row in reply["rows"]} == {"b"} and "no_own_coefficient" in codes(reply)
    assert refusal(api, fitted, "coef", term="fp")["code"] == "no_own_coefficient"


def test_every_method_of_intervals_gives_the_same_coefficients(api, fit):
    fitted = fit(model("y ~ f + a * b + (0 + f || g)"))
    methods = ["ml", "no_pooling", "bayes"]
    rows = api.post(f"/v1/fits/{fitted['id']}/intervals?wait=100", json={"methods": methods}).json()["rows"]
    cells = column(DATA, "y") - A - B - 5 * A * B
    for method in methods:
        for q, term in enumerate(("fp", "fq")):
            own = [row for row in rows if (row["method"], row["term"]) == (method, term)]
            # A cell's mean has a standard error of 0.32.
            assert column(own, "estimate") == pytest.approx(np.bincount(G[q == Q], cells[q == Q]) / 10, abs=1)
