"""An array that a frozen model can hold: it compares by value, and is stored to the last digit."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stanchion.arrays import Array


@dataclass(frozen=True)
class Matrix:
    shape: tuple[int, ...]
    data: str  # little-endian doubles, row after row, in base64

    @staticmethod
    def of(values: Array) -> "Matrix":
        return Matrix(values.shape, b64encode(values.astype("<f8").tobytes()).decode())

    @cached_property
    def values(self) -> Array:
        return np.frombuffer(b64decode(self.data), "<f8").reshape(self.shape)
