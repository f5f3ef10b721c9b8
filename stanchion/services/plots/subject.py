"""What the plots share: the fit with the options, and ways of choosing what to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.cases import Cases
from stanchion.model.design import Design
from stanchion.model.grouping import Grouping
from stanchion.model.spec import Model
from stanchion.plots.figure import Figure
from stanchion.plots.marks import evenly
from stanchion.plots.style import METHODS, percentages
from stanchion.posterior.blocks import thinned
from stanchion.posterior.parts import with_weight
from stanchion.posterior.predicting.grid import columns_of
from stanchion.posterior.summaries.effects import require_known
from stanchion.schemas.intervals import IntervalMethod, IntervalRow, Intervals, IntervalsRequest
from stanchion.schemas.jobs import Job, Status
from stanchion.schemas.plots import PlotQuery
from stanchion.services.context import Context
from stanchion.services.fitted import Fitted
from stanchion.services.intervals import show_intervals, start_intervals
from stanchion.tables.table import Table

VALUES = 6_000_000  # rows times draws that a plot may take: a few tenths of a second


class Pending(Exception):
    """The plot needs the result of this job."""

    def __init__(self, job: Job) -> None:
        self.job = job


def succeeded(job: Job) -> Job:
    if job.status != Status.SUCCEEDED:
        raise Pending(job)
    return job


@dataclass(frozen=True)
class Subject:
    """What a plot is of: a fit and a query. `remarks` gathers what the reader must be told was left out."""

    context: Context
    fitted: Fitted
    query: PlotQuery
    remarks: list[str] = field(default_factory=list)

    @property
    def model(self) -> Model:
        return self.fitted.model

    @cached_property
    def _with_weight(self) -> tuple[Table, Design]:
        return with_weight(self.fitted.used, self.fitted.design)

    @property
    def table(self) -> Table:
        """The rows that are drawn, which are those that have weight."""
        return self._with_weight[0]

    @property
    def design(self) -> Design:
        return self._with_weight[1]

    @cached_property
    def cases(self) -> Cases:
        return Cases.of(self.design.response)

    @cached_property
    def weights(self) -> Array:
        """What each row counts for in a mean: its cases, times any trials."""
        trials = self.design.response.trials
        return self.cases.weights if trials is None else self.cases.weights * trials

    @property
    def response(self) -> str:
        return self.model.outcome.label

    def figure(self, figure: Figure) -> Figure:
        return replace(figure, notes=list(dict.fromkeys([*figure.notes, *self.remarks])))

    def intervals(self, *default: float) -> dict[str, Any]:
        """The fields of a request that ask for its intervals."""
        return {"prob": list(dict.fromkeys(self.query.prob or default)), "interval": self.query.interval}

    def interval_words(self, *default: float) -> str:
        kind = " highest-density" if self.query.interval == "hdi" else ""
        return f"{percentages(self.query.prob or default)}{kind} intervals"

    def estimate_words(self) -> str:
        """Describe the estimates in a note. A single method is named there, since it gets no legend."""
        (method, *others) = dict.fromkeys(self.query.method or ["bayes"])
        return "Estimates" if others else "Posterior means" if method == "bayes" else f"{METHODS[method]}: estimates"

    def within_budget(self, rows: int, least: int = 200) -> Fitted:
        """The fit, with fewer draws if so many rows need that. Do not pass it to a service that caches by fit id."""
        draws = thinned(self.fitted.draws, max(VALUES // rows, least))
        if draws is self.fitted.draws:
            return self.fitted
        self.remarks.append(f"From {draws.count:,} of the {self.fitted.draws.count:,} draws.")
        return replace(self.fitted, draws=draws)

    def grouping(self) -> Grouping:
        """The grouping that the query names, or else the first."""
        groupings = {grouping.name: grouping for grouping in self.model.groupings}
        if not groupings:
            raise InvalidInput(
                "This plot shows groups, and the formula has no term such as `(1 | g)`.", code="no_groups"
            )
        require_known(name := self.query.group or next(iter(groupings)), groupings, "grouping factor")
        return groupings[name]

    def columns(self, grouping: Grouping) -> list[str]:
        return [name for variable in grouping.variables for name in sorted(columns_of(self.model, [variable]))]

    def levels(self, labels: Sequence[str], most: int) -> list[str]:
        """The levels that the query names, or else as many as the plot has room for."""
        for level in self.query.level:
            require_known(level, labels, "level")
        if self.query.level:
            return list(dict.fromkeys(self.query.level))
        if len(labels) > most:
            self.remarks.append(f"{most} of the {len(labels):,} levels are shown, evenly spaced; `level` picks others.")
        return [labels[k] for k in evenly(len(labels), most)]

    def by_methods(self, methods: Sequence[IntervalMethod], *probs: float, profile: Sequence[str] = ()) -> Intervals:
        request = IntervalsRequest(methods=list(methods), profile=list(profile), **self.intervals(*probs))
        return show_intervals(self.context, succeeded(start_intervals(self.context, self.fitted, request)))


def method_rows(result: Intervals) -> pl.DataFrame:
    schema = {
        name: float if name in ("estimate", "se", "prob", "lower", "upper") else str
        for name in IntervalRow.model_fields
    }
    rows = pl.DataFrame([dict(row) for row in result.rows], schema=schema)
    return rows.with_columns(series=pl.col("method").replace(METHODS))
