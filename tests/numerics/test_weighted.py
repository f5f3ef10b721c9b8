import numpy as np
import pytest

from stanchion.numerics import weighted


def test_whole_weights_give_the_statistics_of_the_values_written_out():
    values, counts = np.array([3.0, -1, 8, 2, 5]), np.array([4.0, 2, 1, 3, 0])
    cases, probabilities = np.repeat(values, counts.astype(int)), [0, 0.2, 0.5, 0.95]
    assert weighted.mean(values, counts) == pytest.approx(cases.mean())
    assert weighted.variance(values, counts, 10) == pytest.approx(cases.var(ddof=1))
    assert weighted.median(values, counts) == np.median(cases)
    assert weighted.quantiles(values, counts, 10, probabilities) == pytest.approx(np.quantile(cases, probabilities))
