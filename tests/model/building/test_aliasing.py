import numpy as np
import pytest

from tests.model.study import ROWS, STUDY, build, refusal, study

X, W = np.array(STUDY["x"]), np.array(STUDY["w"])


def test_cell_means_have_six_columns_as_in_r():
    assert build("y ~ 0 + a * b").model.parameter_names[:-1] == ("b_ap", "b_aq", "b_ar", "b_bv", "b_aq:bv", "b_ar:bv")


def test_an_empty_cell_is_named():
    b = ["u" if a == "p" else b for a, b in zip(STUDY["a"], STUDY["b"], strict=True)]
    assert refusal("y ~ a * b", study(b=b)).fields == {"cells": [{"a": "p", "b": "v"}]}


@pytest.mark.parametrize(
    ("formula", "z", "columns"),
    [
        ("y ~ x + g + z", [g in "CD" for g in STUDY["g"]], ["zTRUE", "gC", "gD"]),
        ("y ~ x + b + w + z", 1e6 + 3 * X - W, ["z", "x", "w"]),
        ("y ~ z + x", [0.1] * ROWS, ["z"]),
        ("y ~ 0 + z", [0] * ROWS, ["z"]),
        ("y | weights(hit) ~ x + z", STUDY["hit"], ["z"]),
        (["y ~ 1", "sigma ~ x + z"], 2 * X, ["z", "x"]),
    ],
)
def test_aliased_columns_are_named(formula, z, columns):
    assert refusal(formula, study(z=z)).fields == {"columns": columns}


def test_thresholds_count_as_an_intercept():
    assert refusal("k ~ hit + I(1 - hit)", family="cumulative").code == "aliased_columns"


@pytest.mark.parametrize("formula", ["y ~ time", "y ~ year + I(year^2) + I(year^3)", "y ~ I(x / 1e12) + I(w * 1e12)"])
def test_large_offsets_and_odd_units_are_not_aliasing(formula):
    assert build(formula, study(time=1.7e9 + X, year=list(range(2000, 2024)))).design.rows == ROWS


def test_a_constant_coefficient_is_not_aliased():
    assert (
        build("y ~ x + z", study(z=2 * X), priors=[{"prior": "constant(1)", "coef": "z"}])
        .model.priors["b_z"]
        .is_constant
    )
