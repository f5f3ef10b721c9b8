"""Predictive checks: statistics of the data beside the same statistics of data that the model simulates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.formula.arithmetic import constant
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Call, Name, Node, Text
from stanchion.model.censoring import Censor, completed, recorded
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.replicates import Replicator
from stanchion.model.samples import Sample
from stanchion.model.spec import Model
from stanchion.posterior.blocks import blocks, take_draws
from stanchion.tables.table import Table, label_of
from stanchion.wording import quote, suggest

# From data sets and their number of cases, to a value for each data set.
type Statistic = Callable[[Sample, float], Array]


def _skewness(sample: Sample, _: float) -> Array:
    deviation = sample.centred(sample.y)
    squares = np.square(deviation)
    return sample.mean(squares * deviation) / sample.mean(squares) ** 1.5


_PLAIN: dict[str, Statistic] = {
    "mean": lambda sample, _: sample.mean(sample.y),
    "sd": lambda sample, size: np.sqrt(sample.variance(size)),
    "var": Sample.variance,
    "median": lambda sample, size: sample.quantile(0.5, size),
    "min": lambda sample, _: sample.y.min(axis=0),
    "max": lambda sample, _: sample.y.max(axis=0),
    "skewness": _skewness,
    "zeros": lambda sample, _: sample.mean(sample.y == 0),
}


def read_statistic(text: str, model: Model, table: Table) -> Statistic:
    match node := parse(text):
        case Name(name) | Call(name, (), ()) if name in _PLAIN:
            return _PLAIN[name]
        case Call("quantile", (argument,), ()):
            if not 0 <= (probability := constant(argument)) <= 1:
                raise argument.place.error("A quantile takes a probability from 0 to 1, as in `quantile(0.9)`.")
            return lambda sample, size: sample.quantile(probability, size)
        case Call("share", (argument,), ()):
            value = _response_value(argument, model)
            return lambda sample, _: sample.mean(sample.y == value)
        case Call("cor", (Name(name),), ()):
            if table[name].type == "text":
                raise node.place.error(f"{quote(name)} holds text, which has no correlation. Use it in `by`.")
            return lambda sample, _: _correlation(sample, table[name].numbers)
    known = [*_PLAIN, "quantile(p)", "share(value)", "cor(column)"]
    raise node.place.error(f"There is no statistic {quote(text)}. {suggest(text, known, 'statistics')}")


def _response_value(node: Node, model: Model) -> float:
    if not model.categories:
        return constant(node)
    label = node.name if isinstance(node, Name) else node.value if isinstance(node, Text) else label_of(constant(node))
    if label not in model.categories:
        raise node.place.error(f"There is no category {quote(label)}. {suggest(label, model.categories, 'categories')}")
    return float(model.family.response_type.as_numbers(np.array(float(model.categories.index(label)))))


def _correlation(sample: Sample, column: Array) -> Array:
    """The correlation of the response with a column, over the rows where the column has a value."""
    known = sample.take(np.isfinite(column[sample.rows]))
    x, y = known.centred(column[known.rows, None]), known.centred(known.y)
    result: Array = known.total(x * y) / np.sqrt(known.total(x * x) * known.total(y * y))
    return result


@dataclass(frozen=True)
class CheckResult:
    """An entry for each statistic within each part of the rows."""

    observed: Array
    replicated: Array  # (entries, draws)
    p_value: Array


@np.errstate(all="ignore")
def check(
    draws: Draws,
    design: Design,
    statistics: Sequence[Statistic],
    parts: Sequence[Indices],
    rng: np.random.Generator,
    *,
    fill: bool,
) -> CheckResult:
    """Compute each statistic of the data and of their replicates. The parts must hold only rows that have weight.

    With `fill`, the draws impute the censored cases that were only inspected.
    """
    model, replicator = draws.model, Replicator.of(draws.model.family, design.response)

    def figures(sample: Sample, rows: Indices, size: float) -> Array:
        sample = Sample(model.family.response_type.as_numbers(sample.y), rows[sample.rows], sample.weights)
        return np.where(np.isnan(sample.y).any(axis=0), np.nan, [statistic(sample, size) for statistic in statistics])

    replicated = np.empty((len(parts), len(statistics), draws.count))
    observed, p_value = np.empty((2, len(parts), len(statistics)))
    for i, rows in enumerate(parts):
        part, own = design.take(rows), replicator.take(rows)
        censor, size = Censor(part.response) if part.response.is_censored else None, own.cases.size
        in_data = np.repeat(figures(recorded(part.response), rows, size), draws.count, axis=1)
        for piece in blocks(draws.count, own.entries, 2**20):
            values = take_draws(draws, piece).values(part)
            simulated = own.simulate(values, rng)
            replicated[i, :, piece] = figures(censor(simulated, rng)[0] if censor else simulated, rows, size)
            if fill and censor and censor.inspected:
                in_data[:, piece] = figures(censor(completed(own, values, rng), rng)[0], rows, size)
        tied = np.isclose(replicated[i], in_data, rtol=1e-12, atol=0)
        above = np.where(tied, 0.5, replicated[i] > in_data)
        p_value[i] = above.sum(axis=1) / np.sum(~np.isnan(replicated[i] + in_data), axis=1)
        varies = np.ptp(in_data, axis=1) != 0
        observed[i] = np.where(varies, np.nansum(in_data, axis=1) / np.sum(~np.isnan(in_data), axis=1), in_data[:, 0])
    return CheckResult(observed.ravel(), replicated.reshape(-1, draws.count), p_value.ravel())
