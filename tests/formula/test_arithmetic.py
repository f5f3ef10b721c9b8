import math

import numpy as np
import pytest

from stanchion.errors import FormulaError
from stanchion.formula.arithmetic import constant, evaluate
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("1 - 2 - 3", -4),
        ("12 / 2 / 3", 2),
        ("2 * 7 %% 4", 6),
        ("-7 %/% 2", -4),
        ("log(base = 2, 8)", 3),
        ("round(pi, 2)", 3.14),
        ("inv_logit(log(3))", 0.75),
        ("1 < 2 & !2 < 1 | FALSE", 1),
        ("ifelse(1 > 2, 3, exp(1))", math.e),
    ],
)
def test_values_follow_r(text, value):
    assert constant(parse(text)) == pytest.approx(value)


def test_a_comparison_with_no_value_has_none():
    values = evaluate(parse("log(x) > 0"), lambda node: np.array([-1, 0.5, 2]) if node == Name("x") else None)
    np.testing.assert_array_equal(values, [np.nan, 0, 1])


@pytest.mark.parametrize("text", ["__import__('os')", "x", "1:3", "log()", "exp(1, 2)", "log(-1)", "'a'"])
def test_nothing_else_has_a_value(text):
    with pytest.raises(FormulaError):
        constant(parse(text))
