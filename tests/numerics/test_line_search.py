import pytest

from stanchion.numerics.line_search import backtrack, step_length


def test_backtracking_takes_the_first_length_that_is_accepted():
    assert backtrack(lambda length: 8 * length, lambda _, trial: trial < 3) == (0.25, 2)
    assert backtrack(lambda length: 8 * length, lambda _, trial: trial < 3, tries=2) is None


@pytest.mark.parametrize(("peak", "longest", "length"), [(1, 100, 1), (0.25, 100, 0.25), (8, 100, 8), (8, 3, 2)])
def test_a_step_ends_near_the_peak_of_a_parabola(peak, longest, length):
    assert step_length(lambda t: t - t**2 / (2 * peak), slope=1, longest=longest) == length


def test_no_step_is_taken_where_every_length_is_impossible():
    assert step_length(lambda _: float("nan"), slope=1, longest=1) == 0
