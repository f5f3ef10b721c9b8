"""The data as a plot draws them: by part and group, one by one or as means."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.model.cases import sample_rows
from stanchion.model.response import Censoring, Response
from stanchion.model.survival import restricted_moments
from stanchion.posterior.parts import Parts, column_values, partition
from stanchion.services.plots.subject import Subject
from stanchion.tables.table import label_of
from stanchion.wording import count

BINS = 12


class ChosenGroups:
    """The levels of a grouping factor that get a curve or a panel."""

    def __init__(self, subject: Subject, most: int) -> None:
        grouping, self._subject = subject.grouping(), subject
        self.columns = subject.columns(grouping)
        index = subject.design.groups[grouping.name].index
        self.chosen = subject.levels(pl.Series(grouping.levels).gather(np.unique(index)).to_list(), most)
        self.of_rows = pl.Series(grouping.levels).gather(index)
        parts = partition(self.columns, subject.model, subject.table)
        names = self.of_rows.gather(np.unique(parts.index, return_index=True)[1])
        kept = names.is_in(self.chosen)
        self.labels = dict(zip(pl.Series(parts.labels).filter(kept), names.filter(kept), strict=True))
        self.at = {
            name: cells.filter(kept).unique(maintain_order=True).to_list() for name, cells in parts.columns.items()
        }

    @property
    def rows(self) -> dict[str, Indices]:
        return {level: (self.of_rows == level).arg_true().to_numpy() for level in self.chosen}

    def seen(self, by: Sequence[str]) -> pl.DataFrame:
        parts = partition(by, self._subject.model, self._subject.table)
        return pl.DataFrame({"line": self.of_rows, "part": pl.Series(parts.labels).gather(parts.index)}).unique()

    def is_between(self, by: Sequence[str]) -> bool:
        """Whether `by` has factors only, so that a group is drawn only at the levels that it was seen in."""
        return all(source.levels for source in self._subject.model.sources if source.name in by)


def responses(subject: Subject) -> pl.DataFrame:
    """Each `row` with its `y`, which is a share where there are trials, its `weight`, and how it is censored."""
    response, cases = subject.design.response, subject.cases
    trials = 1 if response.trials is None else np.where(response.trials > 0, response.trials, np.nan)
    y = subject.model.family.response_type.as_numbers(response.y) / trials
    rows = pl.DataFrame({"row": np.arange(len(y)), "y": y, "weight": subject.weights}).fill_nan(None)
    rows = rows.with_columns(cases=cases.weights, squares=cases.squares)
    if response.censoring is None or not response.is_censored:
        return rows
    return rows.with_columns(censoring=response.censoring, end=y if response.y2 is None else response.y2 / trials)


def raw_rows(
    subject: Subject,
    x: str,
    levels: Sequence[str],
    by: Sequence[str],
    fit: pl.DataFrame | None,
    group: ChosenGroups | None,
) -> pl.DataFrame:
    """The `responses` with `x`, `part` and `line`. With a `fit`, a number in `by` joins the nearest of its values."""
    model, table = subject.model, subject.table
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
    rows = responses(subject).with_columns(x=place, part=pl.Series(parts.labels).gather(parts.index))
    rows = rows.fill_nan(None).with_columns(part_order=parts.index, line_order=0)
    rows = rows.with_columns(code=subject.design.response.y)
    if group:
        order = group.of_rows.replace_strict(group.chosen, range(len(group.chosen)), default=None)
        rows = rows.with_columns(line=group.of_rows, line_order=order).drop_nulls("line_order")
    if not model.family.response_type.mean_categories:
        return rows
    return pl.concat(
        rows.with_columns(y=(pl.col("code") == k).cast(float), category=pl.lit(label))
        for k, label in enumerate(model.categories)
    )


def _nearest(numbers: Array, values: Array) -> Indices:
    order = np.argsort(values)
    return order[np.searchsorted((values[order][1:] + values[order][:-1]) / 2, numbers)]


def few_dots(subject: Subject, raw: pl.DataFrame, most: int) -> pl.DataFrame:
    """Sample a limited number of rows, so that every case is equally likely to be drawn."""
    rows, weights = sample_rows(raw["cases"].to_numpy(), most)
    if len(rows) < len(raw):
        subject.remarks.append(f"Dots are {len(rows):,} of the {count(len(raw), 'row')}.")
    raw = raw[rows]
    if "censoring" in raw:
        subject.remarks.append("A triangle is a censored response, which lies beyond it.")
        subject.remarks.extend(
            ["A thin bar is a response's interval."] * (float(Censoring.INTERVAL) in raw["censoring"])
        )
    if subject.design.response.weights is None or not len(raw) or weights.min() == weights.max():
        return raw
    subject.remarks.append("A dot's area grows with its weight.")
    return raw.with_columns(area=weights)


def raw_means(subject: Subject, raw: pl.DataFrame) -> pl.DataFrame:
    """The mean at each value of x or, where those are many, in bins of equal count; its `se`, and its `n` cases."""
    cell, weight = pl.col("x"), pl.col("weight")
    if raw["x"].n_unique() > (2 if (raw["x"] % 1 != 0).any() else 5) * BINS:
        subject.remarks.append(f"Rows are pooled in {BINS} bins of about equal count.")
        index = np.unique(raw["x"].to_numpy(), return_inverse=True)[1]
        totals = np.bincount(index, raw["cases"].to_numpy())
        cell = pl.lit(pl.Series(((np.cumsum(totals) - totals) * BINS // totals.sum())[index]))

    def mean(name: str) -> pl.Expr:
        return (pl.col(name) * weight).sum() / weight.sum()

    keys = [name for name in ("series", "panel") if name in raw]
    cells = raw.with_columns(cell=cell).group_by(*keys, "cell", maintain_order=True)
    n = pl.col("cases").sum() ** 2 / pl.col("squares").sum()
    pulls = (pl.col("squares") * ((pl.col("y") - mean("y")) * weight / pl.col("cases")) ** 2).sum()
    means = cells.agg(
        *(mean(name) for name in ("x", "y", "own", "drawn") if name in raw),
        se=(pulls * n / (n - 1)).sqrt() / weight.sum(),
        n=n,
    )
    if "censoring" not in raw:
        return means
    subject.remarks.append("With censored responses, a mean is that of the Kaplan-Meier curve as far as it goes.")
    return means.update(pl.DataFrame([_censored_mean(rows) for _, rows in cells]))


def _censored_mean(rows: pl.DataFrame) -> dict[str, float]:
    """Only the cases that have two ends count towards its standard error."""
    y, censoring, end, cases = (rows[name].to_numpy() for name in ("y", "censoring", "end", "cases"))
    mean, variance = restricted_moments(Response(y, censoring=censoring, y2=end), rows["weight"].to_numpy())
    n = cases[np.abs(censoring) != 1].sum() * cases.sum() / rows["squares"].to_numpy().sum()
    return {"y": mean, "se": np.sqrt(variance / (n - 1)), "n": n}
