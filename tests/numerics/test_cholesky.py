import numpy as np
from numpy.testing import assert_allclose

from stanchion.numerics.cholesky import cholesky, semi_definite, solve_triangular

ROOTS = np.random.default_rng(1).normal(size=(4, 4, 3))


def squares(A):
    return np.einsum("iks,jks->ijs", A, A)


def test_a_singular_matrix_has_a_factor():
    A = squares(ROOTS * np.array([1, 0, 1, 1])[:, None, None])
    assert_allclose(squares(cholesky(A)), A, atol=1e-12)


def test_both_triangular_systems_are_solved():
    L, b = cholesky(squares(ROOTS)), np.arange(12.0).reshape(4, 3)
    assert_allclose(np.einsum("iks,ks->is", L, solve_triangular(L, b)), b, atol=1e-9)
    assert_allclose(np.einsum("kis,ks->is", L, solve_triangular(L, b, transposed=True)), b, atol=1e-9)


def test_only_an_indefinite_matrix_is_clipped():
    assert_allclose(semi_definite(squares(ROOTS)), squares(ROOTS))
    assert_allclose(semi_definite(np.array([[1.0, 5], [5, 4]])[:, :, None])[:, :, 0], [[1, 2], [2, 4]])
