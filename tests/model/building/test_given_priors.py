import math

import pytest

from stanchion.errors import PriorError
from stanchion.model.building.given_priors import parse_prior
from tests.model.study import STUDY, build, refusal, study


def prior(text, class_="b", **fields):
    return {"prior": text, "class": class_, **fields}


def test_the_narrowest_prior_wins_in_any_order():
    priors = [
        prior("normal(0, 1)"),
        prior("normal(0, 2)", coef="w"),
        prior("normal(0, 3)", dpar="sigma"),
        prior("normal(0, 4)", "sd"),
        prior("normal(0, 5)", "sd", group="g"),
        prior("normal(0, 6)", "sd", group="g", coef="x"),
        prior("normal(0, 7)", "Intercept"),
        prior("lkj(8)", "cor"),
    ]
    for ordered in priors, priors[::-1]:
        model = build(["y ~ x + w + (x | g) + (1 | a)", "sigma ~ x + (x | g)"], priors=ordered).model
        assert {name: p.arguments[-1] for name, p in model.priors.items() if p.given} == {
            "b_x": 1,
            "b_w": 2,
            "b_sigma_x": 3,
            "sd_a__Intercept": 4,
            "sd_g__Intercept": 5,
            "sd_g__x": 6,
            "b_Intercept": 7,
            "cor_g__Intercept__x": 8,
            "cor_g__sigma_Intercept__sigma_x": 8,
        }


def test_the_named_intercept_is_an_ordinary_coefficient():
    model = build("y ~ 0 + Intercept + b", priors=[prior("normal(0, 1)")]).model
    assert model.parameter_names == ("b_Intercept", "b_bv", "sigma")
    assert model.priors["b_Intercept"].given
    assert model.predictors[0].means is None


@pytest.mark.parametrize(
    ("given", "name", "bounds"),
    [
        (prior("normal(0, 1)", lb=0), "b_x", (0, None)),
        (prior("gamma(2, 1)", ub=3), "b_x", (0, 3)),
        (prior("uniform(-1, 5)", "sigma"), "sigma", (0, 5)),
        (prior("normal(0, 1)", "sd", lb=-4), "sd_g__Intercept", (0, None)),
        (prior("normal(200, 50)", "ndt"), "ndt", (0, min(STUDY["rt"]))),
        (prior("constant(-2)"), "b_x", (None, None)),
    ],
)
def test_bounds_are_all_that_apply(given, name, bounds):
    resolved = build("rt ~ x + (1 | g)", family="shifted_lognormal", priors=[given]).model.priors[name]
    assert (resolved.lower, resolved.upper, resolved.given) == (*bounds, True)


@pytest.mark.parametrize("coef", ["I(x^2)", "IxE2", "`I(x^2)`"])
def test_a_coefficient_is_found_by_our_spelling_or_that_of_brms(coef):
    assert build("y ~ I(x^2)", priors=[prior("normal(0, 1)", coef=coef)]).model.priors["b_I(x^2)"].given


def test_a_spelling_that_fits_several_coefficients_needs_backticks():
    table = study(a=["a b", "ab", "a,b"] * 8)
    priors = build("y ~ 0 + a", table, priors=[prior("normal(0, 1)", coef="`aab`")]).model.priors
    assert [name for name, p in priors.items() if p.given] == ["b_aab"]
    assert "could mean" in refusal("y ~ 0 + a", table, priors=[prior("normal(0, 1)", coef="aab")]).detail


@pytest.mark.parametrize(
    ("priors", "words"),
    [
        ([prior("normal(0, 1)", coef="hti")], "Did you mean `hit`?"),
        ([prior("normal(0, 1)", coef="z")], "{class: b, coef: hit}"),
        ([prior("normal(0, 1)", coef="Intercept")], "{class: Intercept}"),
        ([prior("normal(0, 1)", "sgima")], "Did you mean `sigma`?"),
        ([prior("normal(0, 1)", dpar="sigma")], "matches no parameter"),
        ([prior("lkj(2)", "cor")], "matches no parameter"),
        ([prior("normal(0, 1)"), prior("normal(0, 2)", dpar="mu")], "Two priors"),
        ([prior("uniform(-2, -1)", "sigma")], "no probability"),
        ([prior("normal(0, 1)", lb=2, ub=1)], "no probability"),
        ([prior("constant(0)", "sigma")], "out of range"),
        ([prior("constant(1)", lb=0)], "no `lb`"),
    ],
)
def test_a_prior_that_cannot_apply_is_refused(priors, words):
    error = refusal("y ~ hit + (1 | g)", priors=priors)
    assert isinstance(error, PriorError)
    assert words in error.detail


@pytest.mark.parametrize("given", [prior("normal(0, 1)", "cor"), prior("lkj(2)", "sd")])
def test_lkj_is_for_correlations_and_they_take_no_other(given):
    assert "`lkj()`" in refusal("y ~ x + (x | g)", priors=[given]).detail


def test_thresholds_take_the_prior_of_the_intercept_without_bounds():
    model = build("k ~ x", family="cumulative", priors=[prior("normal(0, 3)", "Intercept")]).model
    assert {str(scalar.prior) for scalar in model.scalars} == {"normal(0, 3)", "constant(1)"}
    assert "Thresholds" in refusal("k ~ x", family="cumulative", priors=[prior("gamma(1, 1)", "Intercept")]).detail


def test_arguments_may_be_arithmetic():
    assert parse_prior("normal(-log(300), 1/2)").arguments == pytest.approx((-math.log(300), 0.5))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nromal(0, 1)", "Did you mean `normal`?"),
        ("student_t(0, 1)", "student_t(degrees of freedom, location, scale)"),
        ("normal(0, -1)", "above 0"),
        ("normal(0, Inf)", "finite"),
        ("normal(0, s)", "A number is needed"),
        ("uniform(1, 1)", "below"),
        ("", "flat"),
    ],
)
def test_a_malformed_prior_says_why(text, words):
    with pytest.raises(PriorError) as caught:
        parse_prior(text)
    assert words in caught.value.detail
