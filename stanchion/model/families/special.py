"""SciPy's special functions, with the type that SciPy does not declare."""

from collections.abc import Callable
from typing import Protocol

import scipy.special

from stanchion.arrays import Array


class _Functions(Protocol):
    def __getattr__(self, name: str) -> Callable[..., Array]: ...


special: _Functions = scipy.special
