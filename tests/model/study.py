"""A small study, and short ways to build models of it."""

import numpy as np
import pytest

from stanchion.errors import StanchionError
from stanchion.model.build import build_model
from stanchion.schemas.model import ModelRequest
from stanchion.tables.read import from_columns

ROWS = 24


def _columns():
    rng = np.random.default_rng(1)
    return {
        "y": rng.normal(50, 10, ROWS).tolist(),
        "rt": rng.lognormal(6, 0.3, ROWS).tolist(),
        "x": rng.normal(3, 2, ROWS).tolist(),
        "w": rng.uniform(0.5, 2, ROWS).tolist(),
        "k": rng.integers(1, 6, ROWS).tolist(),
        "n": rng.integers(6, 10, ROWS).tolist(),
        "hit": [0, 1, 1, 0, 1, 0, 0, 1] * 3,
        "a": ["p", "q", "r"] * 8,
        "b": ["u", "v"] * 12,
        "g": [label for label in "ABCD" for _ in range(6)],
    }


STUDY = _columns()


def study(**columns):
    return from_columns(STUDY | columns)


def changed(name, **cells):
    """A column of the study with other cells in some rows, counted from 1: `changed("x", r3=None)`."""
    return [cells.get(f"r{row}", cell) for row, cell in enumerate(STUDY[name], 1)]


def build(formula, table=None, limits=None, **request):
    return build_model(ModelRequest(formula=formula, **request), table or study(), limits)


def refusal(formula, table=None, **request):
    with pytest.raises(StanchionError) as caught:
        build(formula, table, **request)
    return caught.value


def notices(built):
    return {notice.code: notice.message for notice in built.notices}
