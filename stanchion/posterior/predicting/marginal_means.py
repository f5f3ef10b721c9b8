"""Predictions over a reference grid, averaged within each value of some columns, and their contrasts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from stanchion.arrays import members
from stanchion.errors import InvalidInput, require_within
from stanchion.model.draws import Draws
from stanchion.model.spec import Model
from stanchion.posterior.blocks import blocks
from stanchion.posterior.limits import AT_ONCE_VALUES, CONTRASTED_VALUES, CONTRASTS
from stanchion.posterior.parts import as_list
from stanchion.posterior.predicting.grid import Grid, columns_of, named_groupings, reference_grid
from stanchion.posterior.predicting.operations import Comparer
from stanchion.posterior.predicting.prediction_rows import labelled_rows, require_listable
from stanchion.posterior.predicting.predictions import Predictions, Quantity, own_groupings, trials_of, with_trials
from stanchion.posterior.summaries.rows import Answer
from stanchion.schemas.common import Notice
from stanchion.schemas.predictions import At, Groups, MarginalMeansRequest
from stanchion.tables.table import Table
from stanchion.wording import count


def predict_grid(
    draws: Draws, data: Table, quantity: Quantity, by: Sequence[str], at: At, groups: Groups | None, trials: int = 1
) -> tuple[Grid, Predictions]:
    """Build the reference grid and its predictions. `trials` applies unless `at` sets the column of the trials."""
    model = draws.model
    groups = named_groupings(model, data, {*by, *at}) if groups is None else groups
    grid = reference_grid(model, data, by, at, own_groupings(model, groups))
    # The grid's labels are already merged, and a new label may spell an old one.
    model = replace(model, sources=tuple(replace(source, merge=()) for source in model.sources))
    if quantity.is_of_response and _lacks_trials(model, {*by, *at}):
        model = with_trials(model, str(trials))
        notice = Notice(code="trials", message=f"The grid has {count(trials, 'trial')} a row. Choose more with `at`.")
        grid = replace(grid, notices=(*grid.notices, notice))
    draws = replace(draws, model=model)
    predictions = Predictions.of_table(draws, quantity, grid.table, groups, new_levels="refuse", seed=0)
    return grid, predictions


def _lacks_trials(model: Model, named: set[str]) -> bool:
    """Whether the trials come from columns that are not named. In `cbind(y, 20 - y)` that is the response's."""
    written = columns_of(model, [dict(model.outcome.additions).get("trials", "0")])
    return not (columns_of(model, [trials_of(model) or "0"]) or written) <= named


@np.errstate(all="ignore")
def marginal_mean_rows(draws: Draws, data: Table, request: MarginalMeansRequest) -> Answer:
    within = as_list(request.within)
    by = [name for name in as_list(request.by) if name not in within]
    quantity = Quantity(draws.model, request.kind, request.dpar)
    grid, predictions = predict_grid(draws, data, quantity, [*within, *by], request.at, request.groups)
    require_within(predictions.work, AT_ONCE_VALUES, "rows of its grid times draws", "Fix some factors with `at`.")
    parts = grid.parts([*within, *by])
    predictions.weights = grid.shares if np.ptp(grid.shares) else None
    means = predictions.totals(parts.index, mean=True)
    if request.contrast is None:
        require_listable(parts.count, predictions, request)
        rows = labelled_rows(means, predictions, request, {"label": pl.Series(parts.labels)}, parts.columns)
        return Answer(rows, (*predictions.notices(), *grid.notices))

    compare = Comparer.of(quantity, request.operation)
    first_rows = np.unique(parts.index, return_index=True)[1]
    families = members(grid.parts(within).index[first_rows])
    sizes = np.array([len(family) for family in families])
    total = int(np.sum(sizes * (sizes - 1) // 2 if request.contrast == "pairwise" else sizes - 1))
    if not total:
        raise InvalidInput("A contrast needs two means. Name in `by` a column that has two values or more.")
    require_within(total, CONTRASTS, "contrasts", "Use `reference` or `within`, or pick levels with `at`.")
    require_listable(total, predictions, request)
    require_within(parts.count * predictions.width, CONTRASTED_VALUES, "draws of means", "Pick fewer levels with `at`.")
    if request.contrast == "pairwise":
        pairs = np.array([pair for family in families for pair in combinations(family, 2)])
    else:
        pairs = np.array([(other, family[0]) for family in families for other in family[1:]])
    values = np.concatenate(list(means))
    contrasts = (compare(*values[pairs[some].T]) for some in blocks(len(pairs), predictions.width))
    own = grid.parts(by)
    names = np.array(own.labels, dtype=object)[own.index[first_rows]]
    labels = {"label": pl.Series([f"{names[a]} {compare.sign} {names[b]}" for a, b in pairs])}
    shared = {name: parts.columns[name].gather(pairs[:, 0]) for name in within}
    rows = labelled_rows(contrasts, predictions, request, labels, shared)
    return Answer(rows, (*compare.notices(predictions.notices()), *grid.notices))
