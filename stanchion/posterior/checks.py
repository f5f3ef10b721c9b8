"""Predictive checks: statistics of the data beside the same statistics of data that the model simulates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.formula.arithmetic import constant
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Call, Name, Node, Text
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.likelihood import censored_range, simulate
from stanchion.model.response import Censoring
from stanchion.model.spec import Model
from stanchion.posterior.blocks import blocks, take_draws, upright
from stanchion.posterior.predictions import as_numbers
from stanchion.tables.table import Table, label_of
from stanchion.wording import quote, suggest

# From responses of shape (rows, data sets) and those rows' positions, to a value for each data set.
type Statistic = Callable[[Array, Indices], Array]


def _variance(y: Array) -> Array:
    result: Array = np.square(y - y.mean(axis=0)).sum(axis=0) / (len(y) - 1)
    return result


def _skewness(y: Array) -> Array:
    deviation = y - y.mean(axis=0)
    squares = np.square(deviation)
    result: Array = (squares * deviation).mean(axis=0) / squares.mean(axis=0) ** 1.5
    return result


_PLAIN: dict[str, Callable[[Array], Array]] = {
    "mean": lambda y: y.mean(axis=0),
    "sd": lambda y: np.sqrt(_variance(y)),
    "var": _variance,
    "median": lambda y: np.median(y, axis=0),
    "min": lambda y: y.min(axis=0),
    "max": lambda y: y.max(axis=0),
    "skewness": _skewness,
    "zeros": lambda y: (y == 0).mean(axis=0),
}


def default_statistics(model: Model) -> list[str]:
    if model.family.kind in ("ordinal", "nominal"):
        return [str(Call("share", (Text(label),))) for label in model.categories]
    return ["mean", "sd"] if model.family.kind == "binary" else ["mean", "sd", "min", "max"]


def read_statistic(text: str, model: Model, table: Table) -> Statistic:
    match node := parse(text):
        case Name(name) | Call(name, (), ()) if name in _PLAIN:
            return lambda y, _: _PLAIN[name](y)
        case Call("quantile", (argument,), ()):
            if not 0 <= (probability := constant(argument)) <= 1:
                raise argument.place.error("A quantile takes a probability from 0 to 1, as in `quantile(0.9)`.")
            return lambda y, _: np.quantile(y, probability, axis=0)
        case Call("share", (argument,), ()):
            value = _response_value(argument, model)
            return lambda y, _: (y == value).mean(axis=0)
        case Call("cor", (Name(name),), ()):
            if table[name].type == "text":
                raise node.place.error(f"{quote(name)} holds text, which has no correlation. Use it in `by`.")
            return lambda y, rows: _correlation(y, table[name].numbers[rows])
    known = [*_PLAIN, "quantile(p)", "share(value)", "cor(column)"]
    raise node.place.error(f"There is no statistic {quote(text)}. {suggest(text, known, 'statistics')}")


def _response_value(node: Node, model: Model) -> float:
    if not model.categories:
        return constant(node)
    label = node.name if isinstance(node, Name) else node.value if isinstance(node, Text) else label_of(constant(node))
    if label not in model.categories:
        raise node.place.error(f"There is no category {quote(label)}. {suggest(label, model.categories, 'categories')}")
    return float(as_numbers(model, np.array(float(model.categories.index(label)))))


def _correlation(y: Array, x: Array) -> Array:
    """Over the rows where x has a value."""
    known = np.isfinite(x)
    x, y = x[known] - x[known].sum() / known.sum(), y[known] - y[known].sum(axis=0) / known.sum()
    result: Array = x @ y / np.sqrt(x @ x * np.square(y).sum(axis=0))
    return result


def replicate(draws: Draws, design: Design, rng: np.random.Generator) -> Array:
    """A data set for each draw: (rows, draws)."""
    model = draws.model
    return as_numbers(model, simulate(model.family, upright(design.response), draws.values(design), rng))


def completed(draws: Draws, design: Design, rng: np.random.Generator) -> Array:
    """The data, as (rows, 1); or as (rows, draws), with each censored response drawn from within its limits."""
    family, response = draws.model.family, design.response
    y = as_numbers(draws.model, response.y)[:, None]
    if response.censoring is None or not (censored := response.censoring != Censoring.NONE).any():
        return y
    part = design.take(censored)
    start, end = censored_range(family, part.response)
    within = replace(part.response, lb=start + 1 if family.support.discrete else np.nextafter(start, np.inf), ub=end)
    y = np.repeat(y, draws.count, axis=1)
    y[censored] = replicate(draws, replace(part, response=within), rng)
    return y


@dataclass(frozen=True)
class Checked:
    """An entry for each statistic within each part of the rows."""

    observed: Array
    replicated: Array  # (entries, draws)
    p_value: Array


@np.errstate(all="ignore")
def check(
    draws: Draws, design: Design, statistics: Sequence[Statistic], parts: Sequence[Indices], rng: np.random.Generator
) -> Checked:
    replicated = np.empty((len(parts), len(statistics), draws.count))
    observed, p_value = np.empty((2, len(parts), len(statistics)))
    for i, rows in enumerate(parts):
        part, in_data = design.take(rows), np.empty(replicated.shape[1:])
        for piece in blocks(draws.count, len(rows), 2**20):
            some = take_draws(draws, piece)
            for values, y in ((replicated[i], replicate(some, part, rng)), (in_data, completed(some, part, rng))):
                whole = ~np.isnan(y).any(axis=0)
                values[:, piece] = [np.where(whole, statistic(y, rows), np.nan) for statistic in statistics]
        tied = np.isclose(replicated[i], in_data, rtol=1e-12, atol=0)
        above = np.where(tied, 0.5, replicated[i] > in_data)
        p_value[i] = above.sum(axis=1) / np.sum(~np.isnan(replicated[i] + in_data), axis=1)
        varies = np.ptp(in_data, axis=1) != 0
        observed[i] = np.where(varies, np.nansum(in_data, axis=1) / np.sum(~np.isnan(in_data), axis=1), in_data[:, 0])
    return Checked(observed.ravel(), replicated.reshape(-1, draws.count), p_value.ravel())
