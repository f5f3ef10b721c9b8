"""Plots of the response against its predictors."""

from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl
from scipy import stats

from stanchion.arrays import Array, Indices
from stanchion.errors import InvalidInput
from stanchion.model.recipe import Source
from stanchion.plots.curves import Axes, curves
from stanchion.plots.densities import ridges
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.plots.marks import evenly
from stanchion.posterior.effects import require_known
from stanchion.posterior.grid import MOST_VALUES
from stanchion.posterior.parts import Parts, column_values, partition
from stanchion.schemas.predictions import MarginalMeansRequest
from stanchion.services.plots.parameters import PROBS
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject
from stanchion.services.predictions import marginal_means
from stanchion.tables.table import label_of
from stanchion.wording import count, quote

POINTS = 30  # along a number
STRANDS = 100
MOST_RAW = 2000
MOST_CURVES = 60
MOST_PANELS = 30
MOST_SERIES = 20
MOST_RIDGES = 21
BINS = 12

type Grid = dict[str, list[str | float | int | bool]]


def effects(subject: Subject) -> Figure:
    query, scale = subject.query, ResponseScale(subject, subject.query.dpar)
    source, at = _along(subject, [*query.by]), _at(subject)
    x = source.name
    if source.levels is None:
        at.setdefault(x, _points(source))
    elif len(source.levels) > MOST_CURVES and x not in at:
        subject.remarks.append(f"{MOST_CURVES} of the {len(source.levels):,} levels are shown; `at` picks others.")
        at[x] = [source.levels[k] for k in evenly(len(source.levels), MOST_CURVES)]
    if query.level and not query.group:
        raise InvalidInput("`level` picks levels of a grouping factor. Name that in `group`.")
    by = [name for name in query.by if name != x]
    in_panels = query.panels if query.panels is not None else bool(query.group) and query.style == "spaghetti"
    group = _Groups(subject, MOST_PANELS if in_panels else MOST_CURVES) if query.group else None
    strands = STRANDS // (4 if by or in_panels else 1) if query.style == "spaghetti" else None

    def predicted(own: _Groups | None, draws: int | None) -> pl.DataFrame:
        columns = [name for name in own.columns if name not in (x, *by)] if own else []
        rows = _means(subject, [x, *by, *columns], at | (own.at if own else {}), draws, 0.95)
        rows = rows.with_columns(x="key0", part=_joined(rows, range(1, len(by) + 1)))
        if own is None:
            return rows
        keys = _joined(rows, [[x, *by, *columns].index(name) for name in own.columns])
        rows = rows.with_columns(line=keys.replace_strict(own.labels, default=None)).drop_nulls("line")
        return (
            rows.join(own.seen(by), on=["line", "part"], how="semi", maintain_order="left")
            if own.is_between(by)
            else rows
        )

    fit = predicted(group if in_panels else None, strands)
    lines = predicted(group, None) if group and not in_panels else None
    levels = [label_of(value) for value in fit["x"].unique(maintain_order=True)] if source.levels else []
    raw = _raw(subject, x, levels, by, fit, group) if scale.is_of_data else None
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
        rows = arranged(rows).with_columns(x=_positions(rows["x"], levels, source))
        return rows.with_columns(pl.concat_str("line", colour).alias("line")) if "line" in rows and colour else rows

    legend = subject.response if colour == "category" else ", ".join(by)
    axes = Axes(x, scale.label, legend, levels, source.type == "date" and not levels)
    shown = None if raw is None else _thinned(subject, arranged(raw), binned=subject.model.family.kind != "number")
    chart = curves(placed(fit), axes, raw=shown, groups=None if lines is None else placed(lines))
    spread = f"{strands} draws" if strands and not levels else subject.interval_words(0.95)
    whose = f" for each {query.group}" if panel == "line" else " in a typical group" if subject.model.groupings else ""
    notes = [f"The posterior mean{whose}, with {spread}."]
    notes += [f"Each thin line is one {query.group}."] * (lines is not None)
    return subject.figure(Figure(f"{scale.label if query.dpar else subject.response} by {x}", [chart], notes))


def data(subject: Subject) -> Figure:
    """Raw means, with no model: any column may be `x` or `by`."""
    query, model, table = subject.query, subject.model, subject.fitted.used
    x = query.x or _along(subject, query.by).name
    values, _ = column_values(x, model, table)
    is_factor = table[x].type in ("text", "boolean") or any(s.name == x and s.levels for s in model.sources)
    levels = [label_of(value) for value in values.drop_nulls()] if is_factor else []
    if len(levels) > MOST_CURVES:
        raise InvalidInput(f"{quote(x)} has {len(levels):,} levels, and {MOST_CURVES} fit. Try it as `group`.")
    group = _Groups(subject, MOST_PANELS) if query.group else None
    raw = _raw(subject, x, levels, query.by, None, group).drop_nulls("x")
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
        _cells(subject, raw.sort("line_order", "part_order", maintain_order=True)),
    )
    margin = stats.t.ppf((1 + prob) / 2, cells["n"].to_numpy() - 1.0) * cells["se"].to_numpy()
    cells = cells.with_columns(estimate="y", prob=prob, lower=pl.col("y") - margin, upper=pl.col("y") + margin)
    if model.family.kind != "number" or "trials" in model.family.additions:
        cells = cells.with_columns(pl.col("lower", "upper").clip(0, 1))
    legend = subject.response if by_category else ", ".join(query.by)
    axes = Axes(x, ResponseScale(subject, None).label, legend, levels, table[x].type == "date" and not levels)
    note = f"Raw means with {subject.interval_words(0.95)} from each point's own rows (Student's t). No model is used."
    return subject.figure(Figure(f"{subject.response} by {x}", [curves(cells, axes, marked=True)], [note]))


def means(subject: Subject) -> Figure:
    return _compared(subject, None)


def contrasts(subject: Subject) -> Figure:
    return _compared(subject, subject.query.contrast)


def predictors(subject: Subject) -> list[Source]:
    return [source for source in subject.model.sources if "predictor" in source.roles]


def _compared(subject: Subject, contrast: str | None) -> Figure:
    scale, known = ResponseScale(subject, subject.query.dpar), predictors(subject)
    by = subject.query.by or [source.name for source in sorted(known, key=lambda s: s.levels is None)[:1]]
    at = _at(subject)
    rows = _means(subject, by, at, None, *PROBS, contrast=contrast)
    shape = "Marginal means" if contrast is None else "Differences between marginal means"
    title, zero = f"{shape}{' by ' * bool(by)}{', '.join(by)}", None if contrast is None else 0
    axis = scale.label if contrast is None else f"Difference in {scale.label}"
    note = f"Posterior means with {subject.interval_words(*PROBS)}."
    if "category" in rows:
        return subject.figure(forests(title, note, [forest(rows.with_columns(panel="category"), axis, zero=zero)]))
    if rows["label"].n_unique() > MOST_RIDGES:
        return subject.figure(forests(title, note, [forest(rows, axis, zero=zero)]))
    rows = _means(subject, by, at, 4000, *PROBS, contrast=contrast)
    return subject.figure(Figure(title, [ridges(rows, axis, zero=zero)], [note]))


def _means(
    subject: Subject, by: Sequence[str], at: Grid, draws: int | None, *probs: float, contrast: str | None = None
) -> pl.DataFrame:
    """Marginal means, with the columns of `by` renamed key0, key1..., so that no user's name meets ours."""
    query = subject.query
    fields = {"by": by, "at": at, "kind": query.kind, "dpar": ResponseScale(subject, query.dpar).dpar}
    request = MarginalMeansRequest.model_validate(
        fields | subject.intervals(*probs) | {"draws": draws, "contrast": contrast}
    )
    sizes = {source.name: len(source.levels or " ") for source in predictors(subject)} | {
        k: len(v) for k, v in at.items()
    }
    answer = marginal_means(
        subject.within_budget(prod(sizes.values()) * max(len(subject.model.categories), 1)), request
    )
    subject.remarks.extend(notice.message.replace("`", "") for notice in answer.notices if notice.code != "trials")
    rows, figures = answer.rows, ["label", "category", "prob", "lower", "upper", "draws"]
    first = rows.get_column_index("mean") - (0 if contrast else len(request.by))
    keys = {f"key{k - first}": rows.to_series(k) for k in range(first, rows.get_column_index("mean"))}
    ours = [name for name in figures if name in rows and not first <= rows.get_column_index(name) < first + len(keys)]
    return rows.select(*ours, estimate="mean", **keys)


def _joined(rows: pl.DataFrame, keys: Sequence[int]) -> pl.Series:
    cells = zip(*(rows[f"key{k}"] for k in keys), strict=True)
    return pl.Series([", ".join(map(label_of, part)) for part in cells] or ["all"] * len(rows))


def _along(subject: Subject, taken: Sequence[str]) -> Source:
    """The predictor that `x` names; or the first number, or failing that the first factor."""
    known = {source.name: source for source in predictors(subject)}
    if not known:
        raise InvalidInput("The formula has no predictor to draw along.", code="no_predictors")
    name = subject.query.x or min(known, key=lambda name: (name in taken, known[name].levels is not None))
    require_known(name, known, "predictor")
    return known[name]


def _at(subject: Subject) -> Grid:
    """A column's name may itself hold `=`, so the longest that fits is taken."""
    sources = [source.name for source in subject.model.sources]
    grid: Grid = {}
    for text in subject.query.at:
        name = max((name for name in sources if text.startswith(f"{name}=")), key=len, default=None)
        if name is None:
            if "=" not in text:
                raise InvalidInput(f"`at` takes `column=value`, not {quote(text)}.")
            require_known(name := text.partition("=")[0], sources, "predictor")
        grid.setdefault(name, []).append(text[len(name) + 1 :])
    return grid


def _points(source: Source) -> list[str | float | int | bool]:
    points = np.linspace(source.minimum or 0, source.maximum or 0, POINTS)
    if source.type == "date":
        return [str(moment) for moment in (points * 86_400).astype("datetime64[s]")]
    return [float(point) for point in points]


def _positions(values: pl.Series, levels: Sequence[str], source: Source) -> pl.Series:
    if levels:
        return pl.Series([float(levels.index(label_of(value))) for value in values])
    if source.type == "date":
        return pl.Series(np.array(values.to_list(), dtype="datetime64[s]").astype(float) / 86_400)
    return values.cast(pl.Float64)


class _Groups:
    """The levels of a grouping factor that get a curve or a panel."""

    def __init__(self, subject: Subject, most: int) -> None:
        grouping, self._subject = subject.grouping(), subject
        self.columns = subject.columns(grouping)
        self.chosen = subject.levels(grouping.levels, most)
        self.of_rows = pl.Series(grouping.levels).gather(subject.fitted.design.groups[grouping.name].index)
        parts = partition(self.columns, subject.model, subject.fitted.used)
        names = self.of_rows.gather(np.unique(parts.index, return_index=True)[1])
        kept = names.is_in(self.chosen)
        self.labels = dict(zip(pl.Series(parts.labels).filter(kept), names.filter(kept), strict=True))
        self.at = {
            name: cells.filter(kept).unique(maintain_order=True).to_list() for name, cells in parts.columns.items()
        }

    def seen(self, by: Sequence[str]) -> pl.DataFrame:
        parts = partition(by, self._subject.model, self._subject.fitted.used)
        return pl.DataFrame({"line": self.of_rows, "part": pl.Series(parts.labels).gather(parts.index)}).unique()

    def is_between(self, by: Sequence[str]) -> bool:
        """Whether `by` has factors only, so that a group is drawn only at the levels that it was seen in."""
        return all(source.levels for source in self._subject.model.sources if source.name in by)


def _raw(
    subject: Subject, x: str, levels: Sequence[str], by: Sequence[str], fit: pl.DataFrame | None, group: _Groups | None
) -> pl.DataFrame:
    """The rows as `x`, `y`, `part` and `line`. With a `fit`, a number in `by` joins the nearest of its values."""
    model, table = subject.model, subject.fitted.used
    numbers = {source.name for source in model.sources if source.levels is None and source.type == "number"}
    factors = {}
    for k, name in enumerate(by, 1):
        if fit is not None and name in numbers:
            values = fit[f"key{k}"].unique(maintain_order=True)
            factors[name] = values, _nearest(table[name].numbers, values.cast(pl.Float64).to_numpy())
        else:
            factors[name] = column_values(name, model, table)
    parts = Parts.of(table.rows, factors)
    if levels:
        values, codes = column_values(x, model, table)
        known = {label: k for k, label in enumerate(levels)}
        along = np.array([known.get(label_of(value), np.nan) for value in values], dtype=float)[codes]
    else:
        along = table[x].numbers
    rows = pl.DataFrame({"x": along, "y": subject.observed(), "part": pl.Series(parts.labels).gather(parts.index)})
    rows = rows.fill_nan(None).with_columns(part_order=parts.index, line_order=0)
    rows = rows.with_columns(code=subject.fitted.design.response.y)
    if group:
        order = group.of_rows.replace_strict(group.chosen, range(len(group.chosen)), default=None)
        rows = rows.with_columns(line=group.of_rows, line_order=order).drop_nulls("line_order")
    if model.family.kind not in ("ordinal", "nominal"):
        return rows
    return pl.concat(
        rows.with_columns(y=(pl.col("code") == k).cast(float), category=pl.lit(label))
        for k, label in enumerate(model.categories)
    )


def _nearest(numbers: Array, values: Array) -> Indices:
    order = np.argsort(values)
    return order[np.searchsorted((values[order][1:] + values[order][:-1]) / 2, numbers)]


def _thinned(subject: Subject, raw: pl.DataFrame, *, binned: bool) -> pl.DataFrame:
    """Outcomes that are only 0 or 1 show nothing one by one, so they are drawn as shares."""
    raw = raw.drop_nulls(["x", "y"])
    if binned:
        subject.remarks.append("Dots are the raw shares.")
        return _cells(subject, raw)
    if len(raw) > MOST_RAW:
        subject.remarks.append(f"Dots are {MOST_RAW:,} of the {count(len(raw), 'row')}.")
        return raw[np.sort(np.random.default_rng(0).choice(len(raw), MOST_RAW, replace=False))]
    return raw


def _cells(subject: Subject, raw: pl.DataFrame) -> pl.DataFrame:
    """The mean at each value of x or, where those are many, in bins of equal count."""
    cell = pl.col("x")
    if raw["x"].n_unique() > MOST_CURVES or (raw["x"].n_unique() > 2 * MOST_VALUES and (raw["x"] % 1 != 0).any()):
        subject.remarks.append(f"Rows are pooled in {BINS} bins of about equal count.")
        cell = (cell.rank("min") - 1).cast(pl.Int64) * BINS // len(raw)
    keys = [name for name in ("series", "panel") if name in raw]
    y = pl.col("y")
    return raw.group_by(*keys, cell.alias("cell"), maintain_order=True).agg(
        pl.col("x").mean(), y.mean(), se=y.std() / y.count().sqrt(), n=y.count()
    )
