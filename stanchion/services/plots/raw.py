"""The data as a plot draws them: by part and group, one by one or as means."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.posterior.parts import Parts, column_values, partition
from stanchion.services.plots.subject import Subject
from stanchion.tables.table import label_of
from stanchion.wording import count

MOST_RAW = 2000
BINS = 12


class ChosenGroups:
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


def raw_rows(
    subject: Subject,
    x: str,
    levels: Sequence[str],
    by: Sequence[str],
    fit: pl.DataFrame | None,
    group: ChosenGroups | None,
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
        place = np.array([known.get(label_of(value), np.nan) for value in values], dtype=float)[codes]
    else:
        place = table[x].numbers
    rows = pl.DataFrame({"x": place, "y": subject.observed(), "part": pl.Series(parts.labels).gather(parts.index)})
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


def raw_dots(subject: Subject, raw: pl.DataFrame, *, binned: bool) -> pl.DataFrame:
    """Outcomes that are only 0 or 1 show nothing one by one, so they are drawn as shares."""
    raw = raw.drop_nulls(["x", "y"])
    if binned:
        subject.remarks.append("Dots are the raw shares.")
        return raw_means(subject, raw)
    if len(raw) > MOST_RAW:
        subject.remarks.append(f"Dots are {MOST_RAW:,} of the {count(len(raw), 'row')}.")
        return raw[np.sort(np.random.default_rng(0).choice(len(raw), MOST_RAW, replace=False))]
    return raw


def raw_means(subject: Subject, raw: pl.DataFrame) -> pl.DataFrame:
    """The mean at each value of x or, where those are many, in bins of equal count."""
    cell = pl.col("x")
    if raw["x"].n_unique() > (2 if (raw["x"] % 1 != 0).any() else 5) * BINS:
        subject.remarks.append(f"Rows are pooled in {BINS} bins of about equal count.")
        cell = (cell.rank("min") - 1).cast(pl.Int64) * BINS // len(raw)
    keys = [name for name in ("series", "panel") if name in raw]
    y = pl.col("y")
    return raw.group_by(*keys, cell.alias("cell"), maintain_order=True).agg(
        pl.col("x").mean(), y.mean(), se=y.std() / y.count().sqrt(), n=y.count()
    )
