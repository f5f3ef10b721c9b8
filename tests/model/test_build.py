import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from stanchion.errors import StanchionError, TooLarge
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.binary import Binary
from stanchion.model.rows import make_design
from stanchion.model.spec import Model
from tests.model.study import ROWS, STUDY, build, changed, notices, refusal, study

JSON = TypeAdapter(Model)


def test_names_follow_brms():
    model = build(["y ~ x * b + (x |s| g)", "sigma ~ I(x^2) + (1 |s| g)"], family="student").model
    assert model.parameter_names == (
        *("b_Intercept", "b_x", "b_bv", "b_x:bv", "b_sigma_Intercept", "b_sigma_I(x^2)"),
        *("sd_g__Intercept", "sd_g__x", "sd_g__sigma_Intercept"),
        *("cor_g__Intercept__x", "cor_g__Intercept__sigma_Intercept", "cor_g__x__sigma_Intercept", "nu"),
    )
    assert [model.groupings[0].effect_name(k, 1) for k in (1, 2)] == ["r_g[B,x]", "r_g__sigma[B,Intercept]"]


def test_names_that_would_collide_are_told_apart():
    table = study(a=["p", "b1"] * 12, ab=["0", "0", "1"] * 8, sigma_x=STUDY["w"])
    built = build(
        ["y ~ a + factor(ab) + ab + sigma_x - factor(ab)", "sigma ~ x"], table, factors={"a": {"levels": ["p", "b1"]}}
    )
    assert built.model.parameter_names[1:] == ("b_ab1", "b_ab1#2", "b_sigma_x", "b_sigma_Intercept", "b_sigma_x#2")
    assert "name_collision" in notices(built)


@pytest.mark.parametrize("name", ["Reaction Time", ".y", "ö", "total.fruits", "*", "^a$", "T", "Intercept", "a:b"])
@pytest.mark.parametrize("role", ["rt", "x", "a", "g", "w"])
def test_any_column_name_works_in_every_position(name, role):
    formula = "log({rt}) | weights({w}) ~ {x} * {a} + scale(I({x}^2)) + offset({w}) + ({x} | {g})"
    plain = {own: own for own in STUDY}
    table = study(**{name: STUDY[role]})
    expected, built = build(formula.format(**plain)), build(formula.format(**plain | {role: f"`{name}`"}), table)
    design = make_design(JSON.validate_json(JSON.dump_json(built.model)), table)
    np.testing.assert_array_equal(design.X["mu"], expected.design.X["mu"])
    np.testing.assert_array_equal(design.response.y, expected.design.response.y)
    np.testing.assert_array_equal(design.groups.popitem()[1].index, expected.design.groups["g"].index)


@pytest.mark.parametrize("family", FAMILIES.values())
def test_every_family_takes_a_formula_for_each_parameter(family):
    response = "hit" if isinstance(family.response_type, Binary) else "k" if family.support.discrete else "I(w / 3)"
    first = f"{response}{' | trials(n)' * (TRIALS in family.additions)} ~ x + (1 | g)"
    plain = build(first, family=family.name).model
    others = [p.name for p in plain.family.parameters if not p.main and not p.threshold]
    full = build([first, *(f"{dpar} ~ b + (1 | g)" for dpar in others)], family=family.name).model
    assert [scalar.dpar for scalar in plain.scalars if not scalar.name.startswith("b_")] == others
    assert all(scalar.name.startswith("b_Intercept[") for scalar in full.scalars)
    assert JSON.validate_json(JSON.dump_json(full)) == full


def test_rows_with_a_gap_in_a_used_column_are_dropped_and_counted():
    built = build("y ~ x + (1 | g)", study(x=changed("x", r2=None), g=changed("g", r5=""), w=[None] * ROWS))
    assert built.rows.tolist() == [row for row in range(ROWS) if row not in (1, 4)]
    assert "Dropped 2 rows of 24 for a gap in `x` (1) or `g` (1): rows 2 and 5" in notices(built)["rows_dropped"]


def test_the_model_describes_its_columns():
    sources = {s.name: s for s in build("y | weights(w) ~ log(rt) + factor(hit) + a + x + (x | g)").model.sources}
    assert {name: source.roles for name, source in sources.items()} == {
        "y": ("response",),
        "w": ("addition",),
        "g": ("group",),
    } | dict.fromkeys(["rt", "hit", "a", "x"], ("predictor",))
    assert (sources["hit"].levels, sources["a"].levels, sources["rt"].levels) == (("0", "1"), ("p", "q", "r"), None)
    rt = sources["rt"]
    assert (rt.mean, rt.minimum, rt.maximum) == pytest.approx(
        (np.mean(STUDY["rt"]), min(STUDY["rt"]), max(STUDY["rt"]))
    )


@pytest.mark.parametrize(
    ("formula", "request_", "words"),
    [
        ("y ~ Intercept + x", {}, "`0 + Intercept + x`"),
        ("sigma ~ y ~ x", {}, '["y ~ x", "sigma ~ x"]'),
        ("y = x", {}, "`y ~ x`"),
        (["y ~ x", "sigma = 1"], {}, "constant(value)"),
        (["sigma ~ x", "y ~ x"], {}, "first formula is the response's"),
        ("~ x", {}, "needs a response"),
        ("y ~ x^2", {}, "`I(x^2)`"),
        ("y ~ x / 2", {}, "I()"),
        ("y ~ x > 2", {}, "`I(x > 2)`"),
        ("y ~ x + 1 | g", {}, "brackets of its own"),
        ("y ~ (g | 1)", {}, "grouping column must follow"),
        ("y ~ x * (1 | g)", {}, "cannot be part of an interaction"),
        ("y ~ 'x'", {}, "backticks"),
        ("y ~ t2(x, w)", {}, "write `s(x)`"),
        ("y ~ cs(k)", {}, "`cs()` is not supported"),
        ("y ~ gp(x)", {}, "`gp()` is not supported"),
        ("mvbind(y, y) ~ 1", {}, "needs a name of its own"),
        ("y ~ lgo(x)", {}, "Did you mean `log`?"),
        ("y ~ Hit", {}, "Did you mean `hit`?"),
        ("y ~ x-ray", {}, "`x-ray` in backticks"),
        ("y ~ x + w - ww", {}, "no column `ww`"),
        ("y ~ I(x / sd(1e200 * x))", {}, "Change their units"),
        ("y ~ x + y", {}, "predict itself"),
        ("y ~ log(x - 1)", {}, "not a finite number in rows"),
        ("y ~ I(a == 'P')", {}, "Did you mean `p`?"),
        ("y ~ log(a)", {}, "not numbers: `p` (row 1)"),
        ("y ~ poly(hit, 2)", {}, "more than 2 distinct values"),
        ("y ~ nothing", {}, "`nothing` has no value in any row"),
        ("y ~ x", {"family": "guassian"}, "Did you mean `gaussian`?"),
        ("y ~ x", {"link": "lgo"}, "Did you mean `log`?"),
        ("y ~ x", {"links": {"sigma": "log"}}, "`sigma ~ 1`"),
        (["y ~ x", "sgima ~ x"], {}, "Did you mean `sigma`?"),
        (["rt ~ x", "shape ~ x"], {"family": "shifted_lognormal"}, "`sigma` and `ndt`"),
        ("k ~ 0 + x", {"family": "cumulative"}, "thresholds"),
        ("k ~ 0", {"family": "poisson"}, "no parameter"),
    ],
)
def test_a_mistake_gets_the_working_form(formula, request_, words):
    table = study(nothing=[None] * ROWS, **{"x-ray": STUDY["w"]})
    assert words in refusal(formula, table, **request_).detail


@pytest.mark.parametrize(("spelling", "name"), [("Gamma", "gamma"), ("inverse.gaussian", "inverse_gaussian")])
def test_families_are_known_by_r_names(spelling, name):
    assert build("rt ~ 1", family=spelling).model.family.name == name


@pytest.mark.parametrize(
    "limit", [{"coefficients": 7}, {"design_cells": 8 * ROWS - 1}, {"group_effects": 7}, {"correlated_effects": 1}]
)
def test_design_size_is_limited(limit):
    formula = "y ~ a * b + (x | g)"
    assert build(formula, limits=ModelLimits(**{name: most + 1 for name, most in limit.items()})).model
    with pytest.raises(TooLarge):
        build(formula, limits=ModelLimits(**limit))


FUNCTIONS = ["log", "I", "scale", "factor", "offset", "poly", "bs", "ns", "mean", "exp", "cbind", "", "", ""]
ODD = {
    "same": [2] * ROWS,
    "huge": [1e300 * (-1) ** row for row in range(ROWS)],
    "gappy": changed("x", r1=None, r2=float("inf")),
    "flag": [True, False, None] * 8,
    "day": [f"2024-01-{row + 1:02}" for row in range(ROWS)],
}
SIDES = st.recursive(
    st.sampled_from([*STUDY, *ODD, "0", "1", "2", "Intercept", ".", "'p'", "TRUE"]),
    lambda inner: st.one_of(
        st.builds("{}{}{}".format, inner, st.sampled_from(["+", "+", "+", "-", "*", ":", "/", "^", "=="]), inner),
        st.builds("{}({})".format, st.sampled_from(FUNCTIONS), inner),
        st.builds("{}({}, {})".format, st.sampled_from(FUNCTIONS[:-3]), inner, inner),
        st.builds("({} {} {})".format, inner, st.sampled_from(["|", "||", "|s|"]), inner),
    ),
    max_leaves=4,
)
ADDITIONS = st.builds("| {}({})".format, st.sampled_from(["trials", "weights", "se", "cens", "trunc"]), SIDES)


@given(st.just("k") | SIDES, st.just("") | ADDITIONS, SIDES, st.just("gaussian") | st.sampled_from(list(FAMILIES)))
@settings(derandomize=True, deadline=None, database=None, max_examples=600)
def test_any_formula_gives_a_typed_error_or_a_model_that_codes_its_rows_again(response, addition, right, family):
    table = study(**ODD)
    try:
        built = build(f"{response} {addition} ~ {right}", table, family=family)
    except StanchionError:
        return
    model = JSON.validate_json(JSON.dump_json(built.model))
    design = make_design(model, table, built.rows)
    assert model == built.model
    np.testing.assert_array_equal(design.response.y, built.design.response.y)
    for dpar, X in design.X.items():
        assert np.isfinite(X).all()
        np.testing.assert_array_equal(X, built.design.X[dpar])
