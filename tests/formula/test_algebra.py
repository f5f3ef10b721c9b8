import numpy as np
import pytest

from stanchion.formula.algebra import as_node, expand
from stanchion.formula.arithmetic import evaluate
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name

VALUES = {"a": np.array(3.0), "b": np.array(-0.7), "n": np.array(11.0)}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a + (n - a)", "n"),
        ("a + I(-a + n)", "n"),
        ("(a + b) + (n - a - b)", "n"),
        ("a * n + (1 - a) * n", "n"),
        ("round(a * n) + (n - round(a * n))", "n"),
        ("a + (20 - a)", ""),
        ("a / 2 - 3 * b / log(2) + n / a", "abn"),
        ("a - a", ""),
        (" * ".join(["(a + b + n + 1)"] * 30), "abn"),
    ],
)
def test_what_cancels_is_gone_and_the_value_is_kept(text, names):
    def value(node):
        return evaluate(node, lambda part: VALUES[part.name] if isinstance(part, Name) else None)

    shorter = parse(str(as_node(expand(parse(text)))))
    assert {part.name for part in shorter.walk() if isinstance(part, Name)} == set(names)
    assert value(shorter) == pytest.approx(value(parse(text)))
