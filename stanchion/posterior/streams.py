"""Random numbers that repeat with a seed, and are independent of those from which the fit's own draws were made."""

from hashlib import sha256

import numpy as np


def stream(seed: int | None, *purpose: str) -> np.random.Generator:
    return np.random.default_rng(int(sha256(ascii((seed, *purpose)).encode()).hexdigest(), 16))
