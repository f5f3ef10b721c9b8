"""Small models on simulated rows."""

import numpy as np

from stanchion.classical.maximum import maximise
from stanchion.model.build import build_model
from stanchion.schemas.model import ModelRequest
from stanchion.tables.read import from_columns


def build(formula, columns, **request):
    built = build_model(ModelRequest(formula=formula, **request), from_columns(columns))
    return built.model, built.design


def maximum(formula, columns, **request):
    return maximise(*build(formula, columns, **request))


def named(estimate, figures="values"):
    return dict(zip(estimate.model.parameter_names, getattr(estimate, figures), strict=True))


def codes(result):
    return [notice.code for notice in result.notices]


def grouped(seed, levels=12, each=8):
    """y = 2 + x, with an intercept of sd 1 and a slope of sd 0.5 for each g, an intercept for each h, and noise."""
    rng = np.random.default_rng(seed)
    g, h = np.repeat(np.arange(levels), each), rng.integers(5, size=levels * each)
    x = rng.normal(size=len(g))
    effects = rng.normal(size=levels)[g] + 0.5 * rng.normal(size=levels)[g] * x + rng.normal(size=5)[h]
    return {"y": 2 + x + effects + 0.7 * rng.normal(size=len(g)), "x": x, "g": g, "h": h}


def one_way(seed, levels=10, each=6, sd=1.0):
    """A balanced table, as (levels, each) responses and as columns."""
    rng = np.random.default_rng(seed)
    y = 5 + sd * rng.normal(size=(levels, 1)) + rng.normal(size=(levels, each))
    return y, {"y": y.ravel(), "g": np.repeat(np.arange(levels), each)}
