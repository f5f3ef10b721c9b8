"""The weights of the fitted rows, and the cases that they stand for."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.formula.parse import parse
from stanchion.model.cases import Cases
from stanchion.model.design import Design
from stanchion.model.frame import Frame
from stanchion.model.response import Response
from stanchion.model.spec import Model
from stanchion.numerics.weighted import quantiles
from stanchion.tables.table import Table


def row_weights(model: Model, data: Table) -> Array | None:
    """The weights of the fitted rows, without the cost of building their whole design."""
    if (expression := dict(model.outcome.additions).get("weights")) is None:
        return None
    return Frame(data, None, model.sources, dict(model.constants)).numbers(parse(expression))


def cases_in(weights: Array) -> Cases:
    return Cases.of(Response(weights, weights=weights))


def quantile(values: Array, cases: Cases, probability: float) -> float:
    """R's default quantile of the values, as if they were written out case by case."""
    weights = None if (cases.weights == 1).all() else cases.weights
    return float(quantiles(values, weights, cases.size, [probability])[0])


def equal_cases(weights: Array) -> tuple[Indices, Array]:
    """Split each row into cases of equal weight. Return their number, which is 0 for no weight, and that weight."""
    whole = cases_in(weights).whole
    each = np.maximum(whole, 1)
    return np.where(weights > 0, each, 0).astype(int), weights / each


def design_cases(design: Design) -> tuple[Indices, Array]:
    weights = design.response.weights
    return equal_cases(np.ones(design.rows) if weights is None else weights)


def weighted(design: Design, weights: Array) -> Design:
    return replace(design, response=replace(design.response, weights=weights))


def one_case(design: Design) -> Design:
    """The design with each row cut down to one of its cases."""
    return design if design.response.weights is None else weighted(design, design_cases(design)[1])
