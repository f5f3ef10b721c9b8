import numpy as np

from stanchion.numerics.nesting import FIRST_ROWS, is_nested, parents


def test_each_level_gets_its_parent():
    assert parents(np.array([0, 3, 1, 3]), np.array([5, 7, 5, 7]), levels=4).tolist() == [5, 5, 0, 7]


def test_one_late_row_breaks_the_nesting():
    inner = np.arange(2 * FIRST_ROWS) % 10
    outer = inner // 5
    assert is_nested(inner, outer)
    outer[-1] = 0
    assert not is_nested(inner, outer)
