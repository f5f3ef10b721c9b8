"""Numbers as a reader wants them."""

import math
from typing import SupportsFloat


def rounded(value: float | None, error: float | None = 1) -> str:
    """To two decimals, or as many as show two digits of its error, or else of itself."""
    if value is None or not math.isfinite(value):
        return "-"
    size = error if error and math.isfinite(error) else abs(value) or 1
    decimals = max(2, 1 - math.floor(math.log10(size)))
    return f"{value:z.{decimals}f}" if decimals <= 8 and abs(value) < 1e12 else f"{value:.3g}"


def finite_or_none(value: SupportsFloat, limit: float = math.inf) -> float | None:
    """The number, or None if it is NaN or its size reaches the limit. JSON has no NaN or infinity."""
    return float(value) if abs(float(value)) < limit else None
