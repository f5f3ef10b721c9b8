import numpy as np

from stanchion.classical.table import classical_intervals
from stanchion.schemas.intervals import IntervalsRequest
from tests.classical.simulated import build, codes


def test_a_likelihood_with_no_maximum_says_so_and_is_not_resampled():
    g = np.arange(48) // 6
    request = IntervalsRequest(methods=["ml", "bootstrap"], profile=["sigma"])
    result = classical_intervals(*build("y ~ 1 + (1 | g)", {"y": 1.0 * g, "g": g}), request, seed=1)
    assert codes(result)[0] == "not_converged"
    assert {row.method for row in result.rows} == {"ml"}
