"""How much two distributions of the response overlap, and the greatest gap between their distribution functions."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Indices, Mask
from stanchion.errors import InvalidInput, require_within
from stanchion.model.cases import Cases
from stanchion.model.censoring import recorded
from stanchion.model.draws import Draws
from stanchion.model.families.base import Family, Values
from stanchion.model.likelihood import expected, in_range, log_likelihood
from stanchion.model.response import Censoring, Response
from stanchion.model.spec import Model
from stanchion.model.survival import distribution
from stanchion.numerics.kernel_density import bandwidth, smoothed_counts
from stanchion.posterior.blocks import as_columns, thinned
from stanchion.posterior.limits import OVERLAP_GRID_ROWS
from stanchion.posterior.parts import column_values
from stanchion.posterior.predicting.grid import Grid
from stanchion.posterior.predicting.marginal_means import predict_grid
from stanchion.posterior.predicting.predictions import Predictions, Quantity
from stanchion.posterior.summaries.rows import Answer, Columns, posterior_rows
from stanchion.schemas.checks import OverlapRequest
from stanchion.schemas.common import Notice
from stanchion.schemas.predictions import Groups
from stanchion.tables.table import Table, label_of
from stanchion.wording import listing, quote

BINS = 100
KERNEL_BINS = 4095
ROWS_TIMES_DRAWS = 8000  # over the grid; but never fewer than 200 draws


def overlap_rows(draws: Draws, data: Table, response: Response, request: OverlapRequest) -> Answer:
    model, trials = draws.model, 1
    if response.trials is not None:
        median = recorded(replace(response, y=response.trials, y2=None)).quantile(0.5, Cases.of(response).size)
        trials = max(1, int(median[0]))
    quantity = Quantity(model, "response")
    groups: Groups | None = "marginal" if request.groups == "marginal" else None
    grid, predictions = predict_grid(draws, data, quantity, [request.by], request.at, groups, trials)
    conditions = grid.parts([request.by])
    if conditions.count != 2:
        detail = f"An overlap is between two conditions, and {quote(request.by)} has {listing(conditions.labels)}."
        raise InvalidInput(f"{detail} Pick two with `at`.", column=request.by)
    work = grid.rows * (10 if predictions.averaged else 1)
    require_within(work, OVERLAP_GRID_ROWS, "rows in its grid", "Fix some factors with `at`.")
    predictions.draws = thinned(predictions.draws, max(ROWS_TIMES_DRAWS // work, 200))
    # A number that `at` sets seldom occurs in the data, so it narrows them only if it is a condition.
    factors = [source.name for source in model.sources if source.name in request.at and source.levels is not None]
    shared = [_has(data, grid, model, name, None) for name in factors]
    notices = list(grid.notices)
    if response.is_censored:
        message = "`observed` is from Kaplan-Meier or Turnbull estimates, and counts all beyond their limits as alike."
        notices.append(Notice(code="censored_rows", message=message))
    samples = (response.take(np.all([_has(data, grid, model, request.by, i), *shared], axis=0)) for i in range(2))
    labels: Columns = {
        "statistic": ["overlap", "ks"],
        "label": [" vs ".join(conditions.labels)] * 2,
        "observed": of_samples(model.family, *samples),
    }
    return Answer(posterior_rows(of_model(predictions, conditions.index, grid.shares), request, labels), tuple(notices))


def _has(data: Table, grid: Grid, model: Model, name: str, position: int | None) -> Mask:
    """The rows that have the grid's value of a column at this position, or any of its values."""
    (values, codes), wanted = column_values(name, model, data), list(map(label_of, grid.parts([name]).columns[name]))
    return np.isin(list(map(label_of, values)), wanted if position is None else wanted[position])[codes]


def distances(first: Array, second: Array) -> Array:
    """The overlap index and the Kolmogorov-Smirnov distance, from ordered bins' probabilities on the last axis."""
    return np.array([np.minimum(first, second).sum(axis=-1), np.abs(np.cumsum(first - second, axis=-1)).max(axis=-1)])


def of_samples(family: Family, *samples: Response) -> Array:
    """The overlap and the KS distance of two samples. Their continuous parts overlap as kernel densities do."""
    if not all(len(sample.y) for sample in samples):
        return np.full(2, np.nan)
    cases = [Cases.of(sample) for sample in samples]
    if min(each.size for each in cases) < 1.5:
        return np.full(2, np.nan)
    found = [distribution(sample, each.weights) for sample, each in zip(samples, cases, strict=True)]
    # Past the point where either sample's estimate ends, the two cannot be told apart.
    first = max(y[1] if y[0] == -np.inf and share[0] > 0 else -np.inf for y, share in found)
    last = min(y[-2] if y[-1] == np.inf and share[-1] > 0 else np.inf for y, share in found)
    found = [(np.select([y < first, y > last], [-np.inf, np.inf], y), share) for y, share in found]
    values = np.unique(np.concatenate([y for y, _ in found]))
    shares = np.array([np.bincount(np.searchsorted(values, y), share, len(values)) for y, share in found])
    result, smooth = distances(*shares), ~family.is_mass(values) & np.isfinite(values)
    continuous = shares[:, smooth]
    widths = [bandwidth(values[smooth], own, c.size * own.sum()) for own, c in zip(continuous, cases, strict=True)]
    if min(widths) > 0:
        # Closing up gaps that no kernel spans keeps the grid fine beside a far outlier.
        places = np.concatenate([[0], np.cumsum(np.minimum(np.diff(values[smooth]), 10 * max(widths)))])
        span = (-5 * max(widths), places[-1] + 5 * max(widths))
        curves = [smoothed_counts(places, own, span, KERNEL_BINS, h) for own, h in zip(continuous, widths, strict=True)]
        result[0] = np.minimum(*curves).sum() + shares[:, ~smooth].min(axis=0).sum()
    return result


def of_model(grid: Predictions, condition: Indices, shares: Array) -> Array:
    """The overlap and the KS distance between conditions 0 and 1, each a mixture of the grid's rows: (2, draws).

    `grid` predicts new responses, whose quantiles give bins of about equal probability. Each bin's probability is then
    computed exactly.
    """
    edges = _edges(grid)
    mixtures = [np.zeros(()), np.zeros(())]
    for row, which in enumerate(condition.tolist()):
        mixtures[which] = mixtures[which] + _bins(grid, row, edges) * (shares[row] / shares[condition == which].sum())
    return distances(*mixtures)


def _edges(grid: Predictions) -> Array:
    few = replace(grid, draws=thinned(grid.draws, max(20, 100_000 // grid.design.rows)))
    y = few.of(slice(None))
    return np.unique(np.quantile(y[np.isfinite(y)], (np.arange(BINS) + 0.5) / BINS, method="inverted_cdf"))


@np.errstate(all="ignore")
def _bins(grid: Predictions, row: int, edges: Array) -> Array:
    """The probability of each bin in one row of the grid: (draws, bins)."""
    family = grid.draws.model.family
    design, values, over_groups = grid.parameters(slice(row, row + 1))
    response = as_columns(design.response)

    lower = -np.inf if response.lb is None else response.lb
    y = np.minimum(edges[:, None], np.inf if response.ub is None else response.ub)
    at_most = replace(response, y=y, censoring=np.full(y.shape, float(Censoring.LEFT)))

    def cdf(at: Values) -> Array:
        if family.categories:
            probabilities = family.response_type.probabilities(expected(family, response, at))
            below = probabilities[:, 0, :, :-1].cumsum(axis=2).swapaxes(1, 2)
        else:
            below = np.where(y >= lower, np.exp(log_likelihood(family, at_most, at)), 0)
        # 1 is added so that an average over groups is refined by its absolute error, and not by that of a far tail.
        return np.where(in_range(family, at), 1 + below, np.nan)

    return np.diff(over_groups.average(cdf, values).T, prepend=1, append=2)
