"""Plots with a row or a point for each group."""

import numpy as np
import polars as pl

from stanchion.errors import InvalidInput
from stanchion.model.names import qualified
from stanchion.plots import scatters
from stanchion.plots.densities import ridges
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.plots.marks import distinct, evenly
from stanchion.plots.style import METHODS
from stanchion.posterior.effects import require_known
from stanchion.posterior.parts import partition
from stanchion.posterior.prediction_rows import PredictionPlan
from stanchion.schemas.intervals import IntervalMethod
from stanchion.schemas.posterior import EffectsQuery
from stanchion.schemas.predictions import Aggregate, PredictionRequest
from stanchion.services import estimates
from stanchion.services.plots.parameters import PROBS
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject, method_rows
from stanchion.wording import count

MOST_NAMED = 1000
MOST_RIDGES = 30
MOST_RAW = 1500
MOST_PATHS = 600
RIDGE_ROWS = 20_000


def caterpillar(subject: Subject) -> Figure:
    """Of every grouping factor, unless one is named."""
    query, first = subject.query, subject.grouping()
    group = first.name if query.group or query.level else None
    if by_method := not set(query.method) <= {"bayes"}:
        rows = _by_method(subject, query.method, 0.95)
        rows = rows.filter(group=group) if group else rows
    else:
        table = estimates.coef if query.coef else estimates.ranef
        only = query.term[0] if len(query.term) == 1 else None
        wanted = EffectsQuery(group=group, term=only, dpar=query.dpar, **subject.intervals(0.95))
        rows = table(subject.fitted, wanted).rows.with_columns(estimate="mean")
    rows = _chosen(subject, rows).with_columns(label="level")
    if query.labels and rows["label"].n_unique() > MOST_NAMED:
        raise InvalidInput(
            f"At most {MOST_NAMED:,} levels can be named. Leave out `labels`, or pick some with `level`."
        )
    ordered = rows.with_columns(
        first=pl.int_range(pl.len()).min().over("group", "panel"),
        by=pl.col("estimate").drop_nulls().last().over("group", "panel", "label"),
    ).sort("first", -pl.col("by"), nulls_last=True, maintain_order=True)
    whole, most = query.coef or by_method, max(2000 // rows.select("group", "panel").n_unique(), 80)
    charts = [
        forest(part, None, title=str(name), zero=None if whole else 0, named=query.labels, most=most)
        for (name,), part in ordered.partition_by("group", as_dict=True).items()
    ]
    note = f"{subject.estimate_words()} with {subject.interval_words(0.95)}, in order of size."
    return subject.figure(
        forests("Each group's coefficients" if whole else "Each group's distance from the population", note, charts)
    )


def shrinkage(subject: Subject) -> Figure:
    grouping = subject.grouping()
    methods = subject.query.method or ["no_pooling", "ml", "bayes"]
    rows = _chosen(subject, _by_method(subject, methods, 0.95).filter(group=grouping.name))
    terms = distinct(rows, "panel")
    if len(terms) > 2:
        subject.remarks.append(f"Of {len(terms)} terms the first two are shown; `term` and `dpar` pick others.")
    rows = rows.filter(pl.col("level").is_in(subject.levels(grouping.levels, MOST_PATHS)))
    x, *y = (
        rows.filter(panel=term).select("series", pl.col("estimate").alias(axis), label="level")
        for axis, term in zip("xy", terms, strict=False)
    )
    points = x.join(y[0], on=["series", "label"], maintain_order="left") if y else x
    if lacking := points.filter(pl.any_horizontal(pl.all().is_null()))["label"].n_unique():
        subject.remarks.append(f"{lacking:,} of the groups have no finite estimate by one of the methods.")
    # One group with a wild separate fit would squeeze all the others into a corner.
    values = pl.col(pl.Float64)
    low, high = (values.quantile(q).over("series") for q in (0.25, 0.75))
    wild = pl.any_horizontal(~values.is_between(4 * low - 3 * high, 4 * high - 3 * low))
    shown = points.drop_nulls().filter(~(wild & (pl.col("series") == METHODS["no_pooling"])))
    if beyond := len(points.drop_nulls()) - len(shown):
        subject.remarks.append(f"Far outside the axes, and not drawn: {count(beyond, 'separate fit')}.")
    chart = scatters.shrinkage(shown, terms[:2])
    return subject.figure(Figure(f"Shrinkage by {grouping.name}", [chart], ["A line joins each group's estimates."]))


def ridge(subject: Subject) -> Figure:
    """What the fit expects in each group, averaged over the group's own rows, beside those rows."""
    grouping, fitted, family = subject.grouping(), subject.fitted, subject.model.family
    by_category = family.kind in ("ordinal", "nominal") and subject.query.dpar is None
    scale = ResponseScale(subject, family.parameters[0].name if by_category else subject.query.dpar)
    index = fitted.design.groups[grouping.name].index
    raw = pl.DataFrame({"label": pl.Series(grouping.levels).gather(index), "x": subject.observed()}).fill_nan(None)
    means = raw.group_by("label").agg(observed=pl.col("x").mean()).sort("observed", "label")
    chosen = np.flatnonzero(raw["label"].is_in(subject.levels(means["label"].to_list(), MOST_RIDGES)))
    used = chosen[evenly(len(chosen), RIDGE_ROWS)]
    if len(used) < len(chosen):
        subject.remarks.append(f"From {len(used):,} of their {len(chosen):,} rows.")
    draws, columns = subject.within_budget(len(used)).draws, subject.columns(grouping)
    aggregate = Aggregate(by=columns, statistic="mean")
    request = PredictionRequest(dpar=scale.dpar, aggregate=aggregate, draws=2000, **subject.intervals(*PROBS))
    table = fitted.used.take(used)
    rows = PredictionPlan(draws, table, fitted.rows[used], request, 0).answer().rows
    first_rows = np.unique(partition(columns, subject.model, table).index, return_index=True)[1]
    labels = raw["label"].gather(np.repeat(used[first_rows], len(request.probs)))
    rows = rows.select("prob", "lower", "upper", "draws", estimate="mean", label=labels)
    rows = rows.sort("estimate", descending=True, maintain_order=True)
    notes = [f"The posterior of each group's mean over its own rows, with {subject.interval_words(*PROBS)}."]
    dots = None
    if scale.is_of_data:
        rows = rows.join(means, on="label", maintain_order="left")
        dots = None if family.kind == "binary" else raw[chosen[evenly(len(chosen), MOST_RAW)]]
        notes.append(f"Diamonds are the raw means{'' if dots is None else ', and grey dots the raw values'}.")
    return subject.figure(
        Figure(f"{subject.response} by {grouping.name}", [ridges(rows, scale.label, raw=dots)], notes)
    )


def _by_method(subject: Subject, methods: list[IntervalMethod], prob: float) -> pl.DataFrame:
    result = subject.by_methods(methods, prob)
    rows = method_rows(result).drop_nulls("level")
    if rows.is_empty():
        raise InvalidInput(
            " ".join(["These methods give no group's coefficients.", *(n.message for n in result.notices)])
        )
    return rows


def _chosen(subject: Subject, rows: pl.DataFrame) -> pl.DataFrame:
    """The effects that the query picks, with a `panel` for each term."""
    query = subject.query
    for column, wanted in (("dpar", [query.dpar] if query.dpar else []), ("term", query.term), ("level", query.level)):
        for name in wanted:
            require_known(name, distinct(rows, column), column)
        rows = rows.filter(pl.col(column).is_in(wanted)) if wanted else rows
    terms = rows.select("dpar", "term").unique(maintain_order=True)
    terms = terms.with_columns(panel=pl.Series([qualified(*term) for term in terms.iter_rows()], dtype=pl.String))
    return rows.join(terms, on=["dpar", "term"], maintain_order="left")
