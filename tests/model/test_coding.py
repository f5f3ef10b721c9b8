import json

import pytest

from benchmarks.r_designs import SAMPLE, differences

KEPT = json.loads(
    SAMPLE.read_text()
)  # by `python -m benchmarks.r_designs --keep 120`; it names R's and lme4's versions


@pytest.mark.parametrize(("case", "answer"), KEPT["cases"], ids=[case["formula"] for case, _ in KEPT["cases"]])
def test_designs_equal_those_of_r_and_lme4(case, answer):
    assert not list(differences(KEPT["tables"][case["table"]], case, answer))


def test_the_comparison_notices_a_changed_cell():
    case, answer = next(pair for pair in KEPT["cases"] if pair[1]["full_rank"] and "x" in pair[1]["labels"])
    table = KEPT["tables"][case["table"]]
    assert "the values of X" in differences(table | {"x": [table["x"][0] + 0.001, *table["x"][1:]]}, case, answer)
