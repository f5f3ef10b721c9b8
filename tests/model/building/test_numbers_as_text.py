"""Numbers that a file holds as text or under labels, and the contrasts that it sets."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.model.rows import make_design
from stanchion.tables.numbers import respelt
from stanchion.tables.read import from_columns
from stanchion.tables.table import ContrastColumn, Table
from stanchion.tables.value_labels import labelled
from tests.model.study import ROWS, STUDY, build, notices, refusal, study

SPELT = {
    "0,5|1,5|4,0": [0.5, 1.5, 4],
    "0.5|1,5|2": [0.5, 1.5, 2],
    "(0.5)|0.5|1": [-0.5, 0.5, 1],
    "0.5-|0.5|2-": [-0.5, 0.5, -2],
    "\u20130.5|- 1|3": [-0.5, -1, 3],
    "5%|10 %|2.5%": [5, 10, 2.5],
    "$1,200.50|($3)|$1,000": [1200.5, -3, 1000],
    "0,5 €|1.000 €|2 €": [0.5, 1000, 2],
    "0.5 mg|1 mg|2mg": [0.5, 1, 2],
    "1'000|2 000|30": [1000, 2000, 30],
}


def column(built, position=1):
    return built.design.X["mu"][:3, position].tolist()


@pytest.mark.parametrize("cells", SPELT)
def test_numbers_in_another_spelling_are_refused_with_advice_that_works(cells):
    table = study(x=cells.split("|") * 8)
    for formula in ("y ~ x", "x ~ y", "y ~ I(x^2)"):
        assert "`as.numeric(x)`" in refusal(formula, table).detail
    assert column(build("y ~ as.numeric(x)", table)) == SPELT[cells]
    assert build("y ~ factor(x)", table).design.X["mu"].shape == (ROWS, 3)


def test_a_word_among_numbers_in_another_spelling_is_refused():
    assert "`n.d.` (row 3)" in refusal("y ~ x", study(x=["0,5", "1,5", "n.d."] * 8)).detail


@pytest.mark.parametrize(
    "cells", ["18-25|26-35|36+", "1st|2nd|3rd", "1-|1|1+", "0/1|1/1|0/0", "5 g|5 kg|2 g", "1a|1b|2"]
)
def test_labels_with_digits_stay_a_factor_and_are_no_numbers(cells):
    table = study(x=cells.split("|") * 8)
    assert build("y ~ x", table).design.X["mu"].shape == (ROWS, 3)
    assert refusal("y ~ as.numeric(x)", table).code == "not_numeric"


@pytest.mark.parametrize(
    "cells", ["0.5 mg|1 mg|2 g", "0.5x|1x|2x", "\u00bd|1|1\u00bd", "none|0,5 tablets|2 tablets", "1.5k|2k|10k"]
)
def test_amounts_with_fractions_are_refused_whatever_their_units(cells):
    table = study(x=cells.split("|") * 8)
    assert "plain numbers in one unit, or write `factor(x)`" in refusal("y ~ x", table).detail
    assert build("y ~ factor(x)", table).design.X["mu"].shape == (ROWS, 3)


@pytest.mark.parametrize("cells", ["5 g|5 kg|2 g", "1k|2k|10k", "1:30|2:45|0:50", "1/2|1/4|1", "none|1 cup|2 cups"])
def test_other_labels_that_may_be_amounts_are_a_factor_with_a_notice(cells):
    assert "so a factor" in notices(build("y ~ x", study(x=cells.split("|") * 8)))["numbers_as_factor"]


@pytest.mark.parametrize("cells", ["18-25|26-35|36+", "<0.5|0.5-1.5|>1.5", "1st|2nd|3rd", "v1.0|v1.5|v2.0"])
def test_bands_ranks_and_names_are_a_factor_without_a_notice(cells):
    assert "numbers_as_factor" not in notices(build("y ~ x", study(x=cells.split("|") * 8)))


def test_conditions_named_by_whole_numbers_and_a_unit_are_a_factor_with_a_notice():
    assert "`as.numeric(x)`" in notices(build("y ~ x", study(x=["24 h", "48 h", "72 h"] * 8)))["numbers_as_factor"]


def test_a_number_that_could_be_read_both_ways_is_not_guessed():
    assert "`1,234`" in refusal("y ~ as.numeric(x)", study(x=["1,234", "5", "6"] * 8)).detail


@given(st.integers(-(10**8), 10**8), st.sampled_from([".,", ",.", ", ", ".'"]), st.sampled_from(["-{}", "({})", "{}-"]))
@settings(derandomize=True, deadline=None, database=None, max_examples=50)
def test_any_spelling_gives_the_number_back(cents, marks, negative):
    digits = f"{abs(cents) / 100:,.2f}".translate(str.maketrans(".,", marks))
    assert respelt([negative.format(digits) if cents < 0 else digits]).tolist() == [cents / 100]


WAVES = study().with_columns(
    Table.of({"wave": labelled(pl.Series([12.0, 0, 6] * 8), {0: "start", 6: "half", 12: "end"})})
)


@pytest.mark.parametrize("term", ["as.numeric(wave)", "as.integer(wave)", "I(wave + 0)"])
def test_labelled_codes_serve_as_numbers(term):
    built = build(f"y ~ {term}", WAVES)
    assert column(built) == [12, 0, 6]
    assert "0 for `start`, 6 for `half` and 12 for `end`" in notices(built)["codes_as_numbers"]


@pytest.mark.parametrize("formula", ["y ~ as.numeric(wave)", "y ~ wave"])
@pytest.mark.parametrize("cells", [["end", "start", "half"], [12, 0, 6]])
def test_new_rows_may_give_the_label_or_its_code(formula, cells):
    built = build(formula, WAVES)
    design = make_design(built.model, from_columns({"wave": cells}), response=False)
    np.testing.assert_array_equal(design.X["mu"], built.design.X["mu"][:3])


def with_contrasts(contrasts, levels="pqr"):
    return replace(study(a=pl.Series(STUDY["a"], dtype=pl.Enum(list(levels)))), contrasts={"a": contrasts})


TREND = (ContrastColumn("trend", (-0.5, 0, 0.5)),)


def test_the_contrasts_of_a_file_apply_to_the_fit_and_to_new_rows():
    assert column(build("y ~ a", with_contrasts("sum"))) == [1, 0, -1]
    built = build("y ~ a", with_contrasts(TREND))
    assert (built.model.parameter_names[:3], column(built)) == (("b_Intercept", "b_atrend", "sigma"), [-0.5, 0, 0.5])
    assert make_design(built.model, from_columns({"a": ["r"]}), response=False).X["mu"].tolist() == [[1, 0.5]]


def test_the_request_overrules_the_contrasts_of_a_file():
    assert column(build("y ~ a", with_contrasts(TREND), factors={"a": {}})) == [0, 1, 0]


def test_a_matrix_of_contrasts_needs_every_level():
    built = build("y ~ a", with_contrasts((ContrastColumn("1", (1, 2, 3, 4)),), "pqrs"))
    assert (column(built), "contrasts_dropped" in notices(built)) == ([0, 1, 0], True)
