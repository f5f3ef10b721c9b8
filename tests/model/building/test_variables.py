import numpy as np
import polars as pl
import pytest

from stanchion.tables.read import from_columns
from tests.model.study import ROWS, STUDY, build, changed, notices, refusal, study


def labels(built):
    return [coefficient.label for coefficient in built.model.predictors[0].coefficients]


@pytest.mark.parametrize(
    "levels", [["apple", "Banana", "éclair", "fig"], ["-1", "2", "10", "10.5"], ["a", "A", "b", "B"]]
)
def test_levels_sort_as_numbers_or_alphabetically(levels):
    assert build("y ~ (1 | g)", study(g=levels[::-1] * 6)).model.groupings[0].levels == tuple(levels)


def test_each_column_stays_with_its_declared_label():
    built = build("y ~ 0 + a", study(a=["1st", "2nd", "3rd"] * 8), factors={"a": {"levels": ["3rd", "2nd", "1st"]}})
    assert labels(built) == ["a3rd", "a2nd", "a1st"]
    np.testing.assert_array_equal(built.design.X["mu"][:3], np.eye(3)[::-1])


def test_a_file_may_declare_the_order():
    assert labels(build("y ~ a", study(a=pl.Series(STUDY["a"], dtype=pl.Enum(["r", "z", "q", "p"]))))) == [
        "Intercept",
        "aq",
        "ap",
    ]


def test_odd_labels_are_kept_as_sent():
    odd = ["Group A", "Group_A", "a,b", "x[1]", "R&D", "?", "é", "None"]
    priors = [{"prior": f"normal({k}, 1)", "coef": f"a{label}"} for k, label in enumerate(odd)]
    model = build("y ~ 0 + a", study(a=odd * 3), priors=priors).model
    assert [model.priors[f"b_a{label}"].arguments[0] for label in odd] == list(range(8))


def test_numbers_become_a_factor_when_declared():
    assert labels(build("y ~ hit", factors={"hit": {"levels": [1.0, "0"]}})) == ["Intercept", "hit0"]


def test_a_declared_level_without_rows_is_left_out_with_a_notice():
    built = build("y ~ b", factors={"b": {"levels": ["t", "v", "u"]}})
    assert labels(built) == ["Intercept", "bu"]
    assert "`t`" in notices(built)["unused_levels"]


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        ({"a": {"levels": ["p", "q"]}}, "`r`, which its declared `levels` lack, in rows 3, 6"),
        ({"a": {"levels": ["p", "q", "r", "p"]}}, "twice"),
        ({"a": {"merge": {"pq": ["p", "Q"]}}}, "Did you mean `q`?"),
        ({"a": {"merge": {"s": ["p"], "t": ["p"]}}}, "two labels"),
        ({"a": {"merge": {"all": ["p", "q", "r"]}}}, "in every row"),
        ({"A": {}}, "Did you mean `a`?"),
    ],
)
def test_a_wrong_declaration_is_refused(factors, words):
    assert words in refusal("y ~ a", factors=factors).detail


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        (changed("x", r4="n.d.", r9="<0.1"), "`n.d.` (row 4)"),
        (changed("hit", r4="?"), "`?` (row 4)"),
        ([f"{k} ms" for k in range(ROWS)], "`0 ms` (row 1)"),
        ([f"{k},5" for k in range(ROWS - 1)] + ["oops"], "numbers: `oops` (row 24)"),
        ([str(k) for k in range(ROWS)], "sent as text"),
        ([f"0{1 + k % 4}/02/2024" for k in range(ROWS)], "date_order"),
        ([f"1/{13 + k % 4}/65" for k in range(ROWS)], "years of four digits"),
        ([f"{13 + k % 4}-Jan-65" for k in range(ROWS)], "years of four digits"),
    ],
)
def test_numbers_with_stray_words_never_become_a_factor_unasked(cells, shown):
    table = study(x=cells)
    assert shown in refusal("y ~ x", table).detail
    assert len(labels(build("y ~ factor(x)", table))) == len(set(cells))


def test_a_few_numbers_among_labels_are_categories_with_a_notice():
    built = build("y ~ a", study(a=["1", "2", "3+"] * 8))
    assert labels(built) == ["Intercept", "a2", "a3+"]
    assert "`3+`" in notices(built)["numbers_as_factor"]


def test_labels_that_differ_in_case_or_spacing_get_a_notice():
    built = build("y ~ (1 | g)", study(g=["New York", "new  york", "Oslo", "Oslo "] * 6))
    assert len(built.model.groupings[0].levels) == 4
    assert "`Oslo` / `Oslo `" in notices(built)["similar_labels"]
    assert "`New York`" in notices(built)["similar_labels"]


def test_long_numbers_stay_distinct_groups():
    table = from_columns({"y": STUDY["y"], "g": [10**18, 10**18 + 1] * 12})
    assert build("y ~ (1 | g)", table).model.groupings[0].levels == (str(10**18), str(10**18 + 1))
