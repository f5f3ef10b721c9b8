"""The classical methods that a request asks for, as rows of one table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from stanchion.arrays import Array
from stanchion.classical.bootstrap import bootstrap
from stanchion.classical.estimate import GroupEstimate
from stanchion.classical.maximum import Maximum, maximise
from stanchion.classical.profiles import profile
from stanchion.classical.separate import separate_fits
from stanchion.model.design import Design
from stanchion.model.grouping import Grouping
from stanchion.model.spec import Model
from stanchion.progress import Progress, part
from stanchion.rounding import finite_or_none
from stanchion.schemas.common import Notice
from stanchion.schemas.intervals import IntervalRow, Intervals, IntervalsRequest, ProfileRow
from stanchion.wording import count, listing, quote


@np.errstate(all="ignore")  # a search may try values at which anything overflows
def classical_intervals(
    model: Model, design: Design, request: IntervalsRequest, seed: int, progress: Progress = lambda share: None
) -> Intervals:
    """The names in the request must be the model's."""
    if set(request.methods) == {"bayes"} and not request.profile:
        return Intervals()
    maximum = maximise(model, design)
    steps: list[tuple[float, Callable[[Progress], Intervals]]] = []  # each with a rough cost, in fits
    if "ml" in request.methods:
        steps.append((1, lambda _: _wald(maximum, request.probs)))
    if "bootstrap" in request.methods and maximum.converged:
        steps.append((request.resamples / 5, partial(_bootstrap, maximum, request, seed)))
    if "no_pooling" in request.methods:
        steps.append((5, partial(_no_pooling, maximum, request.probs)))
    if request.profile and maximum.converged:
        steps.append((3 * len(request.profile), partial(_profiles, maximum, request)))
    tables, done, total = [], 0.0, sum(cost for cost, _ in steps)
    for cost, step in steps:
        tables.append(step(part(progress, done / total, (done + cost) / total)))
        done += cost
    jacobian, weights = design.response.log_jacobian, design.response.weights
    shift = 0.0 if jacobian is None else float(np.sum(jacobian if weights is None else jacobian * weights))
    profiles = [row for table in tables for row in table.profiles]
    return Intervals(
        rows=[row for table in tables for row in table.rows],
        draws={name: draws for table in tables for name, draws in table.draws.items()},
        profiles=[row.model_copy(update={"log_likelihood": row.log_likelihood + shift}) for row in profiles],
        log_likelihood=finite_or_none(maximum.estimate.log_likelihood + shift),
        notices=[*maximum.estimate.notices, *(notice for table in tables for notice in table.notices)],
    )


def _wald(maximum: Maximum, probs: list[float]) -> Intervals:
    model, estimate = maximum.parameters.model, maximum.estimate
    labels = [{"method": "ml", "parameter": name} for name in model.parameter_names]
    rows = list(_rows(labels, estimate.values, estimate.se, probs, estimate.limits))
    for grouping, coefficients in zip(model.groupings, maximum.coefficients(), strict=True):
        rows += _group_rows("ml", grouping, coefficients, probs)
    return Intervals(rows=rows)


def _bootstrap(maximum: Maximum, request: IntervalsRequest, seed: int, progress: Progress) -> Intervals:
    names = maximum.parameters.model.parameter_names
    result = bootstrap(maximum, request.resamples, seed, request.cluster, progress)
    kept = [row[~np.isnan(row)] for row in result.draws]
    kept = [row if len(row) >= max(2, request.resamples / 2) else np.full(2, np.nan) for row in kept]

    def limits(prob: float) -> Array:
        return np.array([np.quantile(row, [(1 - prob) / 2, (1 + prob) / 2]) for row in kept]).T

    labels = [{"method": "bootstrap", "parameter": name} for name in names]
    se = np.array([row.std(ddof=1) for row in kept])
    return Intervals(
        rows=list(_rows(labels, maximum.estimate.values, se, request.probs, limits)),
        draws={name: [finite_or_none(value) for value in row] for name, row in zip(names, result.draws, strict=True)},
        notices=list(result.notices),
    )


def _no_pooling(maximum: Maximum, probs: list[float], progress: Progress) -> Intervals:
    model, design = maximum.parameters.model, maximum.parameters.system.design
    if not model.groupings:
        message = "The model has no grouping factor, so `no_pooling` has no groups to fit."
        return Intervals(notices=[Notice(code="no_groups", message=message)])
    pooled = dict(zip(model.parameter_names, maximum.parameters.values(maximum.x), strict=True))
    rows: list[IntervalRow] = []
    notices, share = [], 1 / len(model.groupings)
    for g, grouping in enumerate(model.groupings):
        fits = separate_fits(model, design, grouping, pooled, part(progress, g * share, (g + 1) * share))
        rows += _group_rows("no_pooling", grouping, fits, probs)
        if lacking := [grouping.levels[level] for level in np.flatnonzero(np.isnan(fits.values).any(axis=1))]:
            message = (
                f"A separate fit leaves some coefficient without an estimate in {count(len(lacking), 'level')} of "
                f"{quote(grouping.name)} ({listing(lacking)}): the rows are too few, or their responses split exactly."
            )
            notices.append(Notice(code="no_separate_estimate", message=message))
    return Intervals(rows=rows, notices=notices)


def _profiles(maximum: Maximum, request: IntervalsRequest, progress: Progress) -> Intervals:
    rows: list[IntervalRow] = []
    points: list[ProfileRow] = []
    values = dict(zip(maximum.parameters.model.parameter_names, maximum.estimate.values, strict=True))
    for done, name in enumerate(request.profile, 1):
        result = profile(maximum, name, max(request.probs))
        label = {"method": "profile", "parameter": name}
        rows += _rows([label], np.array(values[name]), np.array(np.nan), request.probs, result.limits)
        points += [
            ProfileRow(parameter=name, value=value, log_likelihood=-maximum.cost - deviance / 2, deviance=deviance)
            for value, deviance in result.points.T
        ]
        progress(done / len(request.profile))
    return Intervals(rows=rows, profiles=points)


def _group_rows(method: str, grouping: Grouping, estimate: GroupEstimate, probs: list[float]) -> Iterator[IntervalRow]:
    """The rows of a grouping's coefficients, term after term as in the posterior's table."""
    labels = [
        {"method": method, "parameter": grouping.effect_name(k, j), "group": grouping.name, "level": level}
        | {"term": effect.label, "dpar": effect.dpar}
        for k, effect in enumerate(grouping.effects)
        for j, level in enumerate(grouping.levels)
    ]
    return _rows(labels, estimate.values.T, estimate.se.T, probs, lambda prob: estimate.limits(prob).swapaxes(1, 2))


def _rows(
    labels: Sequence[dict[str, str]], values: Array, se: Array, probs: list[float], limits: Callable[[float], Array]
) -> Iterator[IntervalRow]:
    tables = [np.vstack([values.ravel(), se.ravel(), limits(prob).reshape(2, -1)]).T.tolist() for prob in probs]
    for label, *rows in zip(labels, *tables, strict=True):
        for prob, row in zip(probs, rows, strict=True):
            figures = dict(zip(("estimate", "se", "lower", "upper"), map(finite_or_none, row), strict=True))
            yield IntervalRow.model_validate({**label, "prob": prob, **figures})
