import pytest

from tests.model.study import ROWS, STUDY, build, notices, refusal, study


@pytest.mark.parametrize(
    ("formula", "effects", "blocks"),
    [
        ("y ~ (x | g)", ["Intercept", "x"], [(0, 1)]),
        ("y ~ (1 | g) + (0 + x | g)", ["Intercept", "x"], []),
        ("y ~ (a || g)", ["Intercept", "aq", "ar"], []),
        ("y ~ (1 |s| g) + (0 + w | g) + (0 + x |s| g)", ["Intercept", "w", "x"], [(0, 2)]),
        (["y ~ (x | g)", "sigma ~ (x | g)"], ["Intercept", "x"] * 2, [(0, 1), (2, 3)]),
        ("y ~ (1 | g:b) + (0 + x | b:g)", ["Intercept", "x"], []),
    ],
)
def test_terms_on_one_factor_make_one_grouping(formula, effects, blocks):
    (grouping,) = build(formula).model.groupings
    assert [effect.label for effect in grouping.effects] == effects
    assert [block.members for block in grouping.blocks] == blocks


def test_two_intercepts_on_one_factor_are_refused():
    assert refusal("y ~ (x | g) + (w | g)").code == "repeated_effect"


def test_an_id_cannot_join_two_factors():
    assert "share the ID `s`" in refusal(["y ~ (1 |s| g)", "sigma ~ (1 |s| a)"]).detail


def test_a_factor_left_with_one_level_is_named():
    error = refusal("y ~ x + (1 | g)", study(x=STUDY["x"][:6] + [None] * 18))
    assert (error.code, error.fields) == ("one_level", {"column": "g"})


def test_nested_levels_that_read_alike_stay_apart():
    built = build("y ~ (1 | g:h)", study(g=["a_b", "a"] * 12, h=["c", "b_c"] * 12))
    assert built.model.groupings[0].levels == ("a_b_c", "a_b_c#2")


def test_sds_that_the_data_cannot_part_get_a_notice():
    table = study(row=list(range(ROWS)), h=[g.lower() for g in STUDY["g"]])
    assert list(notices(build("y ~ (1 | row)", table))) == ["one_row_a_group"]
    assert list(notices(build("y ~ (1 | g/h)", table))) == ["same_groups"]
    assert not notices(build("k ~ (1 | row) + (1 | g)", table, family="poisson"))
