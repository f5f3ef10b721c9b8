"""Curves that can be laid over the data: means over the data's own groups, offsets and other predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices, members
from stanchion.errors import require_within
from stanchion.model.cases import sample_rows
from stanchion.model.families.additions.truncation import TRUNC
from stanchion.posterior.blocks import blocks, packed, thinned
from stanchion.posterior.limits import GRID_ROWS
from stanchion.posterior.predicting.grid import Grid as ReferenceGrid
from stanchion.posterior.predicting.grid import columns_of, reference_grid
from stanchion.posterior.predicting.predictions import Quantity
from stanchion.posterior.predicting.standardised import Standardised, fitted_values, is_additive
from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.schemas.posterior import IntervalOptions
from stanchion.services.plots.grids import Grid
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import VALUES, Subject

CROSSED_ROWS = 200_000  # points of the grid times rows of the data
FEWEST_ROWS, MOST_ROWS = 8, 200  # that stand for the rest in each draw
FITTED_DRAWS = 400


def plot_grid(subject: Subject, by: Sequence[str], at: Grid) -> ReferenceGrid:
    """A reference grid of only the columns that are named."""
    grid = reference_grid(subject.model, subject.table, by, {**at}, [], only_named=True)
    subject.remarks.extend(notice.message.replace("`", "") for notice in grid.notices)
    return grid


def other_columns(subject: Subject, drawn: Sequence[str]) -> list[str]:
    """The columns on which the expected response depends, besides those that the plot tells apart."""
    model = subject.model
    predictors = [p for p in model.predictors if p.dpar == "mu" or not is_additive(model)]
    expressions = [variable for predictor in predictors for variable in predictor.variables]
    expressions += [part.variable for g in model.groupings for e in g.effects for part in e.parts]
    expressions += [offset for predictor in predictors for offset in predictor.offsets]
    expressions += TRUNC.written_in(model.outcome).values()
    used = columns_of(model, expressions)
    return [source.name for source in model.sources if source.name in used and source.name not in drawn]


def data_means(
    subject: Subject, grid: ReferenceGrid, by: Sequence[str], lines: Mapping[str, Indices] | None, strands: int | None
) -> pl.DataFrame:
    """As `grid_means`, but averaged over the data's rows. With groups, each `line` averages over its group's rows."""
    model, design, dpar = subject.model, subject.design, ResponseScale(subject, subject.query.dpar).dpar
    units, categories = lines or {"": np.arange(design.rows)}, Quantity(model, "mean", dpar).categories
    points, trivial = grid.rows * len(units), is_additive(model) and lines is None
    require_within(points, GRID_ROWS, "points on its curves", "Pick some values with `at`, or groups with `level`.")
    most = 1 if trivial else int(np.clip(VALUES // 1000 // points, FEWEST_ROWS, MOST_ROWS))
    columns, averages = subject.table.select(source.name for source in model.sources), []
    for rows in units.values():
        some, weights = sample_rows(subject.weights[rows], max(CROSSED_ROWS // points, FEWEST_ROWS))
        if not len(some):  # no row has a trial
            some, weights = np.zeros(1, dtype=int), np.ones(1)
        groups = {} if trivial else {name: group.index[rows[some]] for name, group in design.groups.items()}
        table = columns.take(rows[some])
        averages.append(
            Standardised.of(
                subject.fitted.draws, grid.table, table, groups, weights, dpar, most=most, population=not lines
            )
        )
    draws = subject.within_budget(sum(each.design.rows for each in averages) * max(len(categories), 1)).draws
    parts = grid.parts(by)
    alike = members(parts.index)  # they differ only in a column of `at`
    means = (each.means(draws) for each in averages)
    values = (np.array([np.average(own[rows], axis=0, weights=grid.shares[rows]) for rows in alike]) for own in means)
    unit, part, category = np.indices((len(units), parts.count, max(len(categories), 1))).reshape(3, -1)
    labels = {f"key{k}": parts.columns[name].gather(part) for k, name in enumerate(by)}
    labels |= {"line": pl.Series(list(units)).gather(unit)} if lines else {}
    labels |= {"category": pl.Series(categories).gather(category)} if categories else {}
    options = IntervalOptions(**subject.intervals(0.95))
    figures = posterior_rows((each.reshape(-1, draws.count) for each in values), options, labels, draws=strands)
    return figures.drop("median", "sd").rename({"mean": "estimate"})


def own_means(subject: Subject, rows: Indices, *, groups: bool) -> Array:
    """The posterior mean of what the fit expects in each of these rows as they are: (rows, categories or 1)."""
    draws = packed(thinned(subject.fitted.draws, int(np.clip(VALUES // 2 // len(rows), 4, FITTED_DRAWS))))
    design, dpar = subject.design.take(rows), ResponseScale(subject, subject.query.dpar).dpar
    design = design if groups else replace(design, groups={})
    pieces = (fitted_values(draws, design.take(some), dpar) for some in blocks(len(rows), draws.count))
    return np.concatenate([np.nansum(piece, axis=2) / np.sum(~np.isnan(piece), axis=2) for piece in pieces])
