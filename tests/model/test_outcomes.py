import numpy as np
import pytest

from tests.model.study import ROWS, STUDY, build, changed, refusal, study

K, N, RT, W = (np.array(STUDY[name], dtype=float) for name in ("k", "n", "rt", "w"))


def test_cbind_is_successes_and_trials():
    response = build("cbind(k, n - k) ~ x", family="binomial").design.response
    assert (response.y.tolist(), response.trials.tolist()) == (STUDY["k"], STUDY["n"])


def test_addition_terms_take_columns_numbers_and_arithmetic():
    response = build("rt | weights(w, scale = TRUE) + se(sqrt(n)) + trunc(0, ub = 2 * rt) ~ 1").design.response
    np.testing.assert_allclose(
        [response.weights, response.se, response.lb, response.ub], [W / W.mean(), N**0.5, 0 * N, 2 * RT]
    )


@pytest.mark.parametrize(("term", "fixed"), [("se(w)", True), ("se(w, sigma = TRUE)", False)])
def test_standard_errors_replace_sigma_unless_it_is_asked_for(term, fixed):
    assert (str(build(f"y | {term} ~ 1").model.priors["sigma"]) == "constant(0)") == fixed


@pytest.mark.parametrize("kinds", [["left", "none", "right", "interval"], [-1, 0, 1, 2]])
def test_only_an_interval_needs_its_end(kinds):
    built = build("rt | cens(c, end) ~ 1", study(c=kinds * 6, end=[None, None, None, 5000] * 6), family="lognormal")
    assert built.design.response.censoring.tolist() == [-1, 0, 1, 2] * 6
    assert built.design.response.y2[:4].tolist() == [*RT[:3], 5000]


@pytest.mark.parametrize(
    ("formula", "family", "columns", "rows"),
    [
        ("rt ~ x", "gamma", {"rt": changed("rt", r1=None, r3=0, r7=-2)}, [3, 7]),
        ("rt ~ x", "lognormal", {"rt": changed("rt", r9=0)}, [9]),
        ("rt ~ x", "gaussian", {"rt": changed("rt", r9="slow")}, [9]),
        ("log(rt) ~ x", "gaussian", {"rt": changed("rt", r9=0)}, [9]),
        ("k ~ x", "poisson", {"k": changed("k", r2=1.5)}, [2]),
        ("k | trials(n) ~ x", "binomial", {"k": changed("k", r2=11)}, [2]),
        ("k | trials(n) ~ x", "binomial", {"n": changed("n", r4=7.5)}, [4]),
        ("hit ~ x", "bernoulli", {"hit": changed("hit", r6=9)}, [6]),
        ("b ~ x", "bernoulli", {"b": changed("b", r6="V")}, [6]),
        ("y | weights(w) ~ x", "gaussian", {"w": changed("w", r5=-1)}, [5]),
        ("y | se(w) ~ x", "gaussian", {"w": changed("w", r5=0)}, [5]),
        ("y | trunc(lb = 0) ~ x", "gaussian", {"y": changed("y", r8=-1)}, [8]),
        ("y | trunc(ub = 500) ~ x", "gaussian", {"y": changed("y", r8=501)}, [8]),
        ("y | cens(hit) ~ x", "gaussian", {"hit": changed("hit", r2=3)}, [2]),
        ("y | cens(hit) ~ x", "gaussian", {"hit": changed("hit", r2=2)}, [2]),
    ],
)
def test_impossible_rows_are_named(formula, family, columns, rows):
    assert refusal(formula, study(**columns), family=family).fields["rows"] == rows


def test_a_binomial_without_trials_gets_the_working_form():
    assert "`k | trials(n) ~ ...`" in refusal("k ~ x", family="binomial").detail


def test_a_response_that_never_varies_is_refused():
    assert refusal("y ~ x", study(y=[3] * ROWS)).code == "invalid_response"


@pytest.mark.parametrize(
    ("response", "slope"),
    [
        ("log(rt)", 1 / RT),
        ("log10(rt + 1)", 1 / (RT + 1) / np.log(10)),
        ("-1000/rt", 1000 / RT**2),
        ("I(rt^-0.5)", 0.5 * RT**-1.5),
        ("sqrt(rt / w)", 0.5 / np.sqrt(RT * W)),
        ("scale(log(rt))", 1 / RT / np.std(np.log(RT), ddof=1)),
        ("I(rt - mean(rt))", RT**0),
        ("qlogis(rt / 5000)", 1 / RT + 1 / (5000 - RT)),
    ],
)
def test_a_transformed_response_has_its_jacobian(response, slope):
    built = build(f"{response} ~ x")
    assert built.model.outcome.column == "rt"
    np.testing.assert_allclose(built.design.response.log_jacobian, np.log(slope), atol=1e-12)


@pytest.mark.parametrize("response", ["I((rt - 400)^2)", "round(rt)", "abs(x)", "sqrt(hit)", "I(rt + pmax(rt, 400))"])
def test_a_transform_that_cannot_be_undone_has_no_jacobian(response):
    built = build(f"{response} ~ w")
    assert (built.model.outcome.column, built.design.response.log_jacobian) == (None, None)


def test_a_censored_row_is_a_probability_and_has_no_jacobian():
    jacobian = build("log(rt) | cens(hit) ~ x").design.response.log_jacobian
    np.testing.assert_allclose(jacobian, np.where(STUDY["hit"], 0, -np.log(RT)))


def test_the_zeros_of_a_hurdle_are_probabilities_and_have_no_jacobian():
    built = build("I(rt / 1000) ~ x", study(rt=RT * STUDY["hit"]), family="hurdle_gamma")
    np.testing.assert_allclose(built.design.response.log_jacobian, np.where(STUDY["hit"], -np.log(1000), 0))
