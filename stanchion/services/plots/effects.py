"""Plots of the response along a predictor: as the fit expects it, and as raw means."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import stats

from stanchion.errors import InvalidInput
from stanchion.model.recipe import Source
from stanchion.plots.curves import Axes, curves
from stanchion.plots.figure import Figure
from stanchion.plots.marks import evenly
from stanchion.posterior.parts import column_values
from stanchion.posterior.predicting.grid import named_groupings
from stanchion.posterior.predicting.standardised import is_additive
from stanchion.services.plots.averages import data_means, other_columns, plot_grid
from stanchion.services.plots.dots import dots
from stanchion.services.plots.grids import (
    Grid,
    along,
    given_values,
    grid_means,
    joined_keys,
    points_of,
)
from stanchion.services.plots.raw import ChosenGroups, raw_means, raw_rows
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject
from stanchion.tables.table import label_of
from stanchion.wording import listing, quote

STRANDS = 100
MOST_CURVES = 60
MOST_PANELS = 30
MOST_SERIES = 20


def effects(subject: Subject) -> Figure:
    query, scale = subject.query, ResponseScale(subject, subject.query.dpar)
    source, at = along(subject, [*query.by]), given_values(subject)
    x = source.name
    if source.levels is None:
        at.setdefault(x, points_of(subject, source))
    elif len(source.levels) > MOST_CURVES and x not in at:
        subject.remarks.append(f"{MOST_CURVES} of the {len(source.levels):,} levels are shown; `at` picks others.")
        at[x] = [source.levels[k] for k in evenly(len(source.levels), MOST_CURVES)]
    if query.level and not query.group:
        raise InvalidInput("`level` picks levels of a grouping factor. Name that in `group`.")
    by = [name for name in query.by if name != x]
    in_panels = query.panels if query.panels is not None else bool(query.group) and query.style == "spaghetti"
    group = ChosenGroups(subject, MOST_PANELS if in_panels else MOST_CURVES) if query.group else None
    strands = STRANDS // (4 if by or in_panels else 1) if query.style == "spaghetti" else None

    # A column that only names groups picks their effects, as it does in marginal means.
    of_groups = {source.name for source in subject.model.sources if source.roles == ("group",)}
    picks_groups = bool(of_groups & {*by, *at})
    grid = plot_grid(subject, [x, *by], at) if scale.is_of_data and not picks_groups else None

    def predicted(own: ChosenGroups | None, draws: int | None) -> pl.DataFrame:
        if grid is not None:
            rows = data_means(subject, grid, [x, *by], own.rows if own else None, draws)
        else:
            rows = _marginal_means(subject, [x, *by], at, own, draws)
        rows = rows.with_columns(x="key0", part=joined_keys(rows, range(1, len(by) + 1)))
        if own is None or not own.is_between(by):
            return rows
        return rows.join(own.seen(by), on=["line", "part"], how="semi", maintain_order="left")

    fit = predicted(group if in_panels else None, strands)
    lines = predicted(group, None) if group and not in_panels else None
    levels = [label_of(value) for value in fit["x"].unique(maintain_order=True)] if source.levels else []
    fit, lines = (
        fit.with_columns(x=_positions(fit["x"], levels, source)),
        None if lines is None else lines.with_columns(x=_positions(lines["x"], levels, source)),
    )
    # Categories take the colours, and so leave the panels to `by`.
    colour = "category" if "category" in fit else "part" if by and (group or not in_panels) else None
    panel = "line" if group and in_panels else "part" if by and colour != "part" else None
    if panel == "line" and by and colour != "part":
        raise InvalidInput("The categories and the groups leave no room for `by`. Fix its value with `at`.")
    for role, most in ((colour, MOST_SERIES), (panel, MOST_CURVES)):
        if role and (number := fit[role].n_unique()) > most:
            raise InvalidInput(f"This would draw {number:,} parts, and {most} fit. Pick some values with `at`.")

    def arranged(rows: pl.DataFrame) -> pl.DataFrame:
        roles = {name: pl.col(role) for name, role in (("series", colour), ("panel", panel)) if role}
        return rows.with_columns(**roles)

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        rows = arranged(rows)
        return rows.with_columns(pl.concat_str("line", colour).alias("line")) if "line" in rows and colour else rows

    legend = subject.response if colour == "category" else ", ".join(by)
    axes = Axes(x, scale.label, legend, levels, source.type == "date" and not levels)
    shown = None
    if scale.is_of_data:
        raw = arranged(raw_rows(subject, x, levels, by, fit, group)).drop_nulls(["x", "y"])
        exact = _exact(subject, x, by, fit)
        others = other_columns(subject, exact) + sorted(of_groups - {*exact}) * picks_groups
        shown = dots(subject, raw, fit if lines is None else lines, others, own_groups=picks_groups or bool(group))
    chart = curves(placed(fit), axes, raw=shown, groups=None if lines is None else placed(lines))
    spread = f"{strands} draws" if strands and not levels else subject.interval_words(0.95)
    whose = (
        f" for each {query.group}" if panel == "line" else _averaging(subject, [x, *by, *at], of_data=grid is not None)
    )
    notes = [f"The posterior mean{whose}, with {spread}."]
    notes += [f"Each thin line is one {query.group}."] * (lines is not None)
    return subject.figure(Figure(f"{scale.label if query.dpar else subject.response} by {x}", [chart], notes))


def data(subject: Subject) -> Figure:
    """Raw means, with no model: any column may be `x` or `by`."""
    query, model, table = subject.query, subject.model, subject.table
    x = query.x or along(subject, query.by).name
    is_factor = table[x].type in ("text", "boolean") or any(s.name == x and s.levels for s in model.sources)
    levels = [label_of(value) for value in column_values(x, model, table)[0].drop_nulls()] if is_factor else []
    if len(levels) > MOST_CURVES:
        raise InvalidInput(f"{quote(x)} has {len(levels):,} levels, and {MOST_CURVES} fit. Try it as `group`.")
    group = ChosenGroups(subject, MOST_PANELS) if query.group else None
    raw = raw_rows(subject, x, levels, query.by, None, group).drop_nulls(["x", "y"])
    by_category = "category" in raw
    if by_category and query.by and group:
        raise InvalidInput("The categories and the groups leave no room for `by`.")
    colour = "category" if by_category else "part" if query.by else None
    panel = "line" if group else "part" if by_category and query.by else None
    raw = raw.with_columns(**{name: pl.col(role) for name, role in (("series", colour), ("panel", panel)) if role})
    if query.by and raw["part"].n_unique() > MOST_SERIES:
        raise InvalidInput(f"`by` parts the rows in more than {MOST_SERIES} ways. Try it as `group`.")
    prob, cells = (
        max(query.prob, default=0.95),
        raw_means(subject, raw.sort("line_order", "part_order", maintain_order=True)),
    )
    margin = stats.t.ppf((1 + prob) / 2, cells["n"].to_numpy() - 1.0) * cells["se"].to_numpy()
    cells = cells.with_columns(estimate="y", prob=prob, lower=pl.col("y") - margin, upper=pl.col("y") + margin)
    if model.family.gives_shares:
        cells = cells.with_columns(pl.col("lower", "upper").clip(0, 1))
    legend = subject.response if by_category else ", ".join(query.by)
    axes = Axes(x, ResponseScale(subject, None).label, legend, levels, table[x].type == "date" and not levels)
    note = f"Raw means with {subject.interval_words(0.95)} from each point's own rows (Student's t). No model is used."
    return subject.figure(Figure(f"{subject.response} by {x}", [curves(cells, axes, marked=True)], [note]))


def _marginal_means(
    subject: Subject, by: list[str], at: Grid, own: ChosenGroups | None, draws: int | None
) -> pl.DataFrame:
    if own is None:
        return grid_means(subject, by, at, draws, 0.95)
    columns = list(dict.fromkeys([*by, *own.columns]))
    rows = grid_means(subject, columns, at | own.at, draws, 0.95)
    keys = joined_keys(rows, [columns.index(name) for name in own.columns])
    return rows.with_columns(line=keys.replace_strict(own.labels, default=None)).drop_nulls("line")


def _exact(subject: Subject, x: str, by: list[str], fit: pl.DataFrame) -> list[str]:
    """The columns whose value in a row is that of the curve which the row is drawn with."""
    factors = {source.name for source in subject.model.sources if source.levels or source.type != "number"}
    return [x] + [
        name
        for k, name in enumerate(by, 1)
        if name in factors or np.isin(subject.table[name].numbers, fit[f"key{k}"].cast(pl.Float64)).all()
    ]


def _averaging(subject: Subject, named: list[str], *, of_data: bool) -> str:
    groupings = [grouping.name for grouping in subject.model.groupings]
    picked = named_groupings(subject.model, subject.table, named)
    typical = " in a typical group" * (len(picked) < len(groupings))
    if not of_data:
        return typical
    additive = is_additive(subject.model)
    averaged = other_columns(subject, named) + groupings * (not additive)
    return typical * additive + f", averaged over the data's {listing(averaged, most=5)}" * bool(averaged)


def _positions(values: pl.Series, levels: Sequence[str], source: Source) -> pl.Series:
    if levels:
        return pl.Series([float(levels.index(label_of(value))) for value in values])
    if source.type == "date":
        return pl.Series(np.array(values.to_list(), dtype="datetime64[s]").astype(float) / 86_400)
    return values.cast(pl.Float64)
