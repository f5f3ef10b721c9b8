import numpy as np
import pytest
from scipy import special

from stanchion.numerics.logarithms import log1m_exp, log_expit, log_mean_exp


def test_a_mean_of_exponentials_neither_overflows_nor_minds_a_zero():
    assert log_mean_exp(np.array([1000, 1000 + np.log(5), -np.inf])) == pytest.approx(1000 + np.log(2))


def test_both_tails_keep_their_digits():
    x = np.array([-800, -40, 0, 40.0])
    np.testing.assert_allclose(log_expit(x), special.log_expit(x))
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(log1m_exp(np.array([-1e-20, -50])), [np.log(1e-20), -np.exp(-50)])
