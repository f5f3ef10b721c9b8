import numpy as np
import pytest

from stanchion.numerics.qr import BLOCK_ROWS, first_aliased, independent_columns, scaled_triangle, triangle

X = np.random.default_rng(1).normal(size=(BLOCK_ROWS + 50, 3))


def test_the_triangle_of_several_blocks_has_the_matrixs_cross_products():
    R = triangle(lambda rows: X[rows], *X.shape)
    np.testing.assert_allclose(R.T @ R, X.T @ X)


@pytest.mark.parametrize(("apart", "aliased"), [(1, None), (1e-7, None), (0, 2)])
def test_only_an_exact_combination_is_aliased(apart, aliased):
    columns = np.c_[X[:, :2], X[:, 0] - X[:, 1] + apart * X[:, 2]]
    assert first_aliased(scaled_triangle(columns, np.zeros(3))[0]) == aliased


def test_independent_columns_are_the_earliest_and_no_more_than_the_rows():
    a, b, c = X[:2].T
    assert independent_columns(np.c_[a, 0 * a, 1e6 * a, b, c]).tolist() == [True, False, False, True, False]
