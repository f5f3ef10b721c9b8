import pytest

from tests.model.study import STUDY, build, notices, study


@pytest.mark.parametrize(
    ("formula", "family", "y", "words"),
    [
        ("y ~ w + x", "bernoulli", [x > 3 for x in STUDY["x"]], "`x` has all successes on one side"),
        ("y ~ a", "bernoulli", [0, 1, 0, 0, 0, 1] * 4, "no success where `a` is `p`"),
        ("y | trials(3) ~ b", "binomial", [1, 3] * 12, "no failure where `b` is `v`"),
    ],
)
def test_a_predictor_that_splits_the_response_gets_a_notice(formula, family, y, words):
    assert words in notices(build(formula, study(y=y), family=family))["separation"]


def test_overlapping_outcomes_get_none():
    assert not notices(build("hit ~ x + a * b", family="bernoulli"))
