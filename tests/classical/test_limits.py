import numpy as np
import pytest

from stanchion.classical.limits import require_affordable
from stanchion.errors import TooLarge
from stanchion.schemas.intervals import IntervalsRequest
from tests.classical.simulated import build


def test_two_huge_crossed_factors_are_refused_but_nested_ones_are_not():
    rows = np.arange(60_000)
    data = {"y": np.sin(rows), "a": rows // 2, "parent": rows // 4, "crossed": (rows + 1) // 4}
    require_affordable(*build("y ~ 1 + (1 | a) + (1 | parent)", data), IntervalsRequest())
    crossed = build("y ~ 1 + (1 | a) + (1 | crossed)", data)
    require_affordable(*crossed, IntervalsRequest(methods=["bayes"]))
    with pytest.raises(TooLarge, match="Only the `bayes` method"):
        require_affordable(*crossed, IntervalsRequest())
