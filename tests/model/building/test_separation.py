import pytest

from tests.model.study import STUDY, build, notices, study


@pytest.mark.parametrize(
    ("formula", "family", "y", "words"),
    [
        ("y ~ w + x", "bernoulli", [x > 3 for x in STUDY["x"]], "`x` has all successes on one side"),
        ("y ~ a", "bernoulli", [0, 1, 0, 0, 0, 1] * 4, "no success where `a` is `p`"),
        ("y | trials(3) ~ b", "binomial", [1, 3] * 12, "no failure where `b` is `v`"),
        ("y ~ hit", "bernoulli", [0, 1, 0, 0, 1, 0, 0, 1] * 3, "no success where `hit` is `0`"),
        ("y ~ a", "poisson", [0, 3, 1] * 8, "no row bounds `mu` from below where `a` is `p`"),
        ("rt | cens(y) ~ a", "weibull", [1, 0, 0] * 8, "no row bounds `mu` from above where `a` is `p`"),
        ("y ~ x + w", "bernoulli", [x > 3 * w for x, w in zip(STUDY["x"], STUDY["w"], strict=True)], "Several columns"),
    ],
)
def test_a_predictor_that_splits_the_response_gets_a_notice(formula, family, y, words):
    assert words in notices(build(formula, study(y=y), family=family))["separation"]


def test_overlapping_outcomes_get_none():
    assert not notices(build("hit ~ x + a * b", family="bernoulli"))


def test_a_cell_of_small_values_or_a_far_outlier_is_no_separation():
    assert not notices(build("y ~ a", study(y=[0.1, 50, 60, 0.2, 55, 70] * 4), link="log"))
    assert not notices(build("hit ~ x", study(x=[-9999, *STUDY["x"][1:]]), family="bernoulli"))
