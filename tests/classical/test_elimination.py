import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.classical.elimination import Elimination, SparsityPattern


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    shapes=st.lists(st.tuples(st.integers(1, 9), st.integers(1, 3)), min_size=1, max_size=3),
    rows=st.integers(1, 30),
    nested=st.booleans(),
)
def test_it_agrees_with_dense_algebra(shapes, rows, nested):
    rng = np.random.default_rng(rows)
    finest, positions, size = rng.integers(shapes[0][0], size=rows), [], 0
    for levels, k in shapes:
        index = finest % levels if nested else rng.integers(levels, size=rows)
        positions.append(size + index * k + np.arange(k)[:, None])
        size += levels * k
    positions = np.vstack(positions)
    a = rng.normal(size=positions.shape)
    dense = np.eye(size)
    np.add.at(dense, (positions[:, None], positions), a[:, None] * a)

    H = Elimination(SparsityPattern(positions, size, *shapes[0]), a[:, None] * a)

    vector = rng.normal(size=size)
    assert H.log_determinant == pytest.approx(np.linalg.slogdet(dense)[1])
    assert H.solve(vector) == pytest.approx(np.linalg.solve(dense, vector))
    assert H.row_inverses() == pytest.approx(np.linalg.inv(dense)[positions[:, None], positions])


def test_nested_factors_keep_no_wide_matrix():
    child = np.arange(3000)
    assert SparsityPattern(np.array([child, 3000 + child // 3]), 4000, 3000, 1).width == 1
