"""Predictions as a table: for each row or as totals, alone or against a baseline."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.errors import InvalidInput, require_within
from stanchion.model.draws import Draws
from stanchion.model.rows import NewLevels
from stanchion.posterior.blocks import take_draws
from stanchion.posterior.limits import PREDICTED_VALUES, require_returnable
from stanchion.posterior.parts import Parts, partition
from stanchion.posterior.predicting.operations import Comparer
from stanchion.posterior.predicting.predictions import Predictions, Quantity
from stanchion.posterior.summaries.effects import require_known
from stanchion.posterior.summaries.rows import Answer, posterior_rows
from stanchion.schemas.predictions import Baseline, MarginalMeansRequest, PredictionRequest
from stanchion.tables.read import from_columns
from stanchion.tables.table import Table
from stanchion.wording import count, listing


@dataclass(frozen=True)
class _Side:
    """The predicted rows, or their baseline. With `parts`, they are totalled."""

    predictions: Predictions
    parts: Parts | None

    def values(self, request: PredictionRequest, compare: Comparer | None) -> Iterator[Array]:
        if not (self.parts and request.aggregate):
            return self.predictions.each()
        mean = request.aggregate.statistic == "mean"
        if mean or not (logarithm := compare and compare.logarithm):
            return self.predictions.totals(self.parts.index, mean=mean)
        # A sum of logarithms would be that of a product, so the quantities themselves are totalled.
        return map(logarithm.take, self.predictions.totals(self.parts.index, mean=False, of=logarithm.undo))


class PredictionPlan:
    """A request that has been checked in full, and whose work is yet to be done."""

    def __init__(
        self,
        draws: Draws,
        table: Table,
        positions: Indices,
        request: PredictionRequest,
        seed: int,
        baseline: tuple[Baseline, Table] | None = None,
        weights: Array | None = None,
    ) -> None:
        """`positions` are those of the table's rows in the user's file, and `weights` count them in any totals."""
        self._draws, self._request, self._seed = take_draws(draws, slice(None, None, request.thin)), request, seed
        _require_affordable(table.rows * self._draws.count)
        predictions, parts = self._predict(table), None
        if request.aggregate is None:
            self._labels = {"row": pl.Series(positions + 1)}
            self._columns = {name: pl.Series(table[name].cells(), strict=False) for name in request.keep}
        else:
            if request.kind == "response" and not draws.model.family.response_type.has_order:
                raise InvalidInput("Unordered categories have no sum. The kind `mean` gives each one's expected count.")
            parts, predictions.weights = partition(request.aggregate.by, draws.model, table), weights
            if extra := [name for name in request.keep if name not in parts.columns]:
                raise InvalidInput(f"A total has no one value of {listing(extra)} to keep. Name it in `by` too.")
            self._labels, self._columns = {}, parts.columns
        self._entries = parts.count if parts else table.rows
        self._sides = [_Side(predictions, parts)]
        self._compare = Comparer.of(predictions.quantity, baseline[0].operation) if baseline else None
        if baseline:
            self._sides.append(self._baseline(*baseline))
        self.work = sum(side.predictions.work for side in self._sides)
        _require_affordable(self.work)
        require_listable(self._entries, predictions, request)

    def answer(self, progress: Callable[[float], None] = lambda share: None) -> Answer:
        own, *others = (side.values(self._request, self._compare) for side in self._sides)
        baseline = chain.from_iterable(chain(*others))  # its pieces need not be of the same lengths

        def values() -> Iterator[Array]:
            done = 0
            for piece in own:
                if self._compare:
                    piece = self._compare(piece, np.reshape(list(islice(baseline, len(piece))), piece.shape))
                progress((done := done + len(piece)) / self._entries)
                yield piece

        rows = labelled_rows(values(), self._sides[0].predictions, self._request, self._labels, self._columns)
        notices = list(dict.fromkeys(notice for side in self._sides for notice in side.predictions.notices()))
        return Answer(rows, tuple(self._compare.notices(notices) if self._compare else notices))

    def _predict(self, table: Table) -> Predictions:
        request = self._request
        quantity = Quantity(self._draws.model, request.kind, request.dpar)
        new_levels: NewLevels = "number" if request.new_levels == "draw" else "refuse"
        return Predictions.of_table(
            self._draws, quantity, table, request.groups, new_levels=new_levels, seed=self._seed
        )

    def _baseline(self, options: Baseline, table: Table) -> _Side:
        model, own = self._draws.model, self._sides[0]
        for name, value in options.at.items():
            require_known(name, (source.name for source in model.sources), "column")
            table = table.with_columns(from_columns({name: [value]}).take(np.zeros(table.rows, dtype=int)))
        base, rows = replace(self._predict(table), rng=own.predictions.rng), own.predictions.design.rows
        if table.rows in (1, rows):
            return _Side(replace(base.take(np.arange(rows) % table.rows), weights=own.predictions.weights), own.parts)
        if own.parts is None:
            raise InvalidInput(f"The baseline has {count(table.rows, 'row')}. It needs 1, or {rows:,}: one for each.")
        parts = partition(list(own.parts.columns), model, table)
        if parts.labels != own.parts.labels:
            raise InvalidInput(f"The baseline has totals for {listing(parts.labels)}, not {listing(own.parts.labels)}.")
        return _Side(base, parts)


def _require_affordable(work: int) -> None:
    require_within(work, PREDICTED_VALUES, "rows times draws", "Use fewer rows, or fewer draws by `thin`.")


def require_listable(entries: int, predictions: Predictions, request: PredictionRequest | MarginalMeansRequest) -> None:
    rows = entries * (len(predictions.quantity.categories) or 1)
    require_returnable(rows, len(request.probs), min(request.draws or 0, predictions.draws.count))


def labelled_rows(
    values: Iterable[Array],
    predictions: Predictions,
    request: PredictionRequest | MarginalMeansRequest,
    labels: Mapping[str, pl.Series],
    columns: Mapping[str, pl.Series],
) -> pl.DataFrame:
    """A table from pieces of shape (entries, categories or 1, draws), labelled by our columns and the user's."""
    categories, draws = predictions.quantity.categories, predictions.draws.count
    entries, each = max(map(len, [*labels.values(), *columns.values()]), default=1), len(categories) or 1
    entry, category = np.divmod(np.arange(entries * each), each)
    before = {name: column.gather(entry) for name, column in labels.items()}
    if categories:
        before["category"] = pl.Series(categories).gather(category)
    data = {name: column.gather(entry) for name, column in columns.items()}
    return posterior_rows(
        (piece.reshape(-1, draws) for piece in values), request, before, data=data, draws=request.draws
    )
