"""Plots with a row or a point for each group."""

import polars as pl

from stanchion.errors import InvalidInput
from stanchion.model.cases import sample_rows
from stanchion.model.names import qualified
from stanchion.plots import scatters
from stanchion.plots.densities import ridges
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.plots.marks import distinct
from stanchion.plots.style import METHODS
from stanchion.posterior.predicting.predictions import Quantity
from stanchion.posterior.predicting.standardised import mean_fitted
from stanchion.posterior.summaries.effects import require_known
from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.schemas.intervals import IntervalMethod
from stanchion.schemas.posterior import EffectsQuery, IntervalOptions
from stanchion.services import estimates
from stanchion.services.plots.parameters import PROBS
from stanchion.services.plots.raw import few_dots, responses
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject, method_rows
from stanchion.wording import count

MOST_NAMED = 1000
MOST_RIDGES = 30
MOST_RAW = 1500
MOST_PATHS = 600
RIDGE_ROWS = 20_000


def caterpillar(subject: Subject) -> Figure:
    """Plot the group effects of every grouping factor, unless one is named."""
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
    grouping, family = subject.grouping(), subject.model.family
    by_category = family.response_type.mean_categories and subject.query.dpar is None
    scale = ResponseScale(subject, family.parameters[0].name if by_category else subject.query.dpar)
    dpar = Quantity(subject.model, "mean", scale.dpar).dpar  # which is thereby known to exist
    raw = responses(subject).rename({"y": "x"})
    raw = raw.with_columns(label=pl.Series(grouping.levels).gather(subject.design.groups[grouping.name].index))
    observed = (pl.col("x") * pl.col("weight")).sum() / pl.col("weight").sum()
    censored = (pl.col("censoring") != 0).any() if "censoring" in raw else pl.lit(False)
    means = raw.drop_nulls("x").group_by("label").agg(observed=observed, censored=censored).sort("observed", "label")
    raw = raw.drop_nulls("x").filter(pl.col("label").is_in(subject.levels(means["label"].to_list(), MOST_RIDGES)))
    groups = {str(label): own["row"].to_numpy() for (label,), own in raw.partition_by("label", as_dict=True).items()}
    picked = [(own, *sample_rows(subject.weights[own], RIDGE_ROWS // len(groups))) for own in groups.values()]
    if (used := sum(len(some) for _, some, _ in picked)) < len(raw):
        subject.remarks.append(f"From {used:,} of their {len(raw):,} rows.")
    draws = subject.within_budget(used).draws
    values = (mean_fitted(draws, subject.design.take(own[some]), weights, dpar)[0] for own, some, weights in picked)
    rows = posterior_rows(values, IntervalOptions(**subject.intervals(*PROBS)), {"label": list(groups)}, draws=2000)
    rows = rows.select("prob", "lower", "upper", "draws", "label", estimate="mean")
    rows = rows.sort("estimate", descending=True, maintain_order=True)
    notes = [f"The posterior of each group's mean over its own rows, with {subject.interval_words(*PROBS)}."]
    dots = None
    if scale.is_of_data:
        # The mean of the recorded values of a group with censored rows estimates nothing.
        means = means.select("label", observed=pl.when(~pl.col("censored")).then("observed"))
        rows = rows.join(means, on="label", maintain_order="left")
        dots = None if family.categories else few_dots(subject, raw, MOST_RAW)
        whose = " of groups with no censored row" * ("censoring" in raw)
        notes.append(f"Diamonds are the raw means{whose}{'' if dots is None else ', and grey dots the raw values'}.")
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
