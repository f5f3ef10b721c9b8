import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.classical import angles


@settings(derandomize=True, deadline=None, max_examples=40)
@given(size=st.integers(2, 5), rank=st.integers(1, 5), seed=st.integers(0, 100))
def test_angles_give_back_any_correlations_even_singular_ones(size, rank, seed):
    root = np.random.default_rng(seed).normal(size=(size, size)) * (np.arange(size) < rank)
    unit = root / np.linalg.norm(root, axis=1, keepdims=True)
    factor, _ = angles.factor(angles.of_factor(root), size)
    assert factor @ factor.T == pytest.approx(unit @ unit.T)


def test_derivatives_match_differences():
    at = np.random.default_rng(1).normal(size=6)
    differences = [angles.factor(at + step, 4)[0] - angles.factor(at - step, 4)[0] for step in 1e-6 * np.eye(6)]
    assert angles.factor(at, 4)[1] == pytest.approx(np.array(differences) / 2e-6, abs=1e-8)
