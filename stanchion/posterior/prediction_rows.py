"""Predictions as a table: for each row or as totals, alone or against a baseline."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.errors import InvalidInput
from stanchion.model.draws import Draws
from stanchion.model.rows import NewLevels
from stanchion.posterior.blocks import take_draws
from stanchion.posterior.effects import require_known
from stanchion.posterior.limits import PREDICTED_VALUES, require_returnable, require_within
from stanchion.posterior.parts import partition
from stanchion.posterior.predictions import OPERATIONS, Predictions, Quantity
from stanchion.posterior.rows import Answer, posterior_rows
from stanchion.schemas.predictions import Baseline, MarginalMeansRequest, PredictionRequest
from stanchion.tables.read import from_columns
from stanchion.tables.table import Table
from stanchion.wording import count, listing


def prediction_rows(
    draws: Draws,
    table: Table,
    positions: Indices,
    request: PredictionRequest,
    seed: int,
    baseline: tuple[Baseline, Table] | None = None,
) -> Answer:
    """`positions` are those of the table's rows in the user's file."""
    draws = take_draws(draws, slice(None, None, request.thin))
    model, aggregate = draws.model, request.aggregate
    quantity = Quantity(model, request.kind, request.dpar)
    require_affordable(table.rows * draws.count)

    def predict(rows: Table) -> Predictions:
        new_levels: NewLevels = "number" if request.new_levels == "draw" else "refuse"
        return Predictions.of_table(draws, quantity, rows, request.groups, new_levels=new_levels, seed=seed)

    predictions = predict(table)
    if aggregate is None:
        parts, values, labels = None, predictions.each(), {"row": pl.Series(positions + 1)}
        columns = {name: pl.Series(table[name].cells(), strict=False) for name in request.keep}
    else:
        if request.kind == "response" and model.family.kind == "nominal":
            raise InvalidInput("Unordered categories have no sum. The kind `mean` gives each one's expected count.")
        parts, labels = partition(aggregate.by, model, table), {}
        if extra := [name for name in request.keep if name not in parts.columns]:
            raise InvalidInput(
                f"A total has no one value of {listing(extra)} to keep. Name it in the aggregate's `by`."
            )
        values, columns = predictions.totals(parts.index, mean=aggregate.statistic == "mean"), parts.columns
    work, used = predictions.work, [predictions]

    if baseline:
        options, rows = baseline
        for name in options.at:
            require_known(name, (source.name for source in model.sources), "column")
        if options.at:
            fixed = from_columns({name: [value] for name, value in options.at.items()})
            rows = rows.with_columns(fixed.take(np.zeros(rows.rows, dtype=int)))
        base = replace(predict(rows), rng=predictions.rng)
        if rows.rows == 1:
            base = base.take(np.zeros(table.rows, dtype=int))
        if parts and aggregate and base.design.rows != table.rows:
            own = partition(aggregate.by, model, rows)
            if own.labels != parts.labels:
                raise InvalidInput(f"The baseline has totals for {listing(own.labels)}, not {listing(parts.labels)}.")
            parts = own
        elif base.design.rows != table.rows:
            raise InvalidInput(
                f"The baseline has {count(rows.rows, 'row')}. It needs 1, or {table.rows:,}: one for each."
            )
        others = base.totals(parts.index, mean=aggregate.statistic == "mean") if parts and aggregate else base.each()
        values, work = _against(values, others, OPERATIONS[options.operation][0]), work + base.work
        used.append(base)

    require_affordable(work)
    frame = labelled_rows(values, predictions, request, labels, columns)
    return Answer(frame, tuple(dict.fromkeys(notice for each in used for notice in each.notices())))


def require_affordable(work: int) -> None:
    require_within(work, PREDICTED_VALUES, "rows times draws", "Use fewer rows, or fewer draws by `thin`.")


def labelled_rows(
    values: Iterable[Array],
    predictions: Predictions,
    request: PredictionRequest | MarginalMeansRequest,
    labels: Mapping[str, pl.Series],
    columns: Mapping[str, pl.Series],
) -> pl.DataFrame:
    """From pieces of shape (entries, categories or 1, draws), and columns of ours and the user's for those entries."""
    categories, draws = predictions.quantity.categories, predictions.draws.count
    entries, each = max(map(len, [*labels.values(), *columns.values()]), default=1), len(categories) or 1
    require_returnable(entries * each, len(request.probs), min(request.draws or 0, draws))
    entry, category = np.divmod(np.arange(entries * each), each)
    before = {name: column.gather(entry) for name, column in labels.items()}
    if categories:
        before["category"] = pl.Series(categories).gather(category)
    data = {name: column.gather(entry) for name, column in columns.items()}
    return posterior_rows(
        (piece.reshape(-1, draws) for piece in values), request, before, data=data, draws=request.draws
    )


def _against(values: Iterable[Array], baseline: Iterable[Array], operation: np.ufunc) -> Iterator[Array]:
    """The pieces of the two need not be of the same lengths."""
    entries = chain.from_iterable(baseline)
    for piece in values:
        with np.errstate(all="ignore"):
            result = operation(piece, np.reshape(list(islice(entries, len(piece))), piece.shape))
        yield result
