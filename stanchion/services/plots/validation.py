"""Plots of cross-validation, and of comparisons between fits."""

import polars as pl

from stanchion.plots import scatters
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.schemas.comparisons import ComparisonRequest, ComparisonRow, LooOptions
from stanchion.schemas.jobs import Job
from stanchion.services.comparisons import COMPARISON, start_comparison
from stanchion.services.jobs import result_of
from stanchion.services.loo import start_loo
from stanchion.services.plots.subject import Pending, Subject, succeeded


def comparison(subject: Subject) -> Figure:
    query = subject.query
    options = query.model_dump(include={"criterion", "group", "folds", "seed", "max_refits"}, exclude_unset=True)
    request = ComparisonRequest.model_validate({"fits": [subject.fitted.id, *query.against], **options})
    result = result_of(subject.context, COMPARISON, succeeded(start_comparison(subject.context, request)).id)
    subject.remarks.extend([result.verdict.message] if result.verdict and query.against else [])
    if query.criterion == "bayes_factor":
        return _bayes_factors(subject, result.rows)
    centre, error = ("elpd_diff", "se_diff") if query.against else ("elpd", "se")
    rows = _frame(
        [(_label(row), getattr(row, centre), getattr(row, error), errors) for row in result.rows for errors in (2, 4)]
    )
    axis = "Expected log predictive density" + ", less the best fit's" * bool(query.against)
    title = "Leave-one-out cross-validation" if query.criterion == "loo" else "K-fold cross-validation"
    note = "Higher is better. Thick lines span two standard errors each way, and thin ones four."
    return subject.figure(forests(title, note, [forest(rows, axis, zero=0 if query.against else None)]))


def pareto_k(subject: Subject) -> Figure:
    result = start_loo(subject.context, subject.fitted, LooOptions.model_validate({"group": subject.query.group}))
    if isinstance(result, Job):
        raise Pending(result)
    x = range(1, len(result.k) + 1) if result.levels else subject.fitted.rows + 1
    high = pl.when(method="unreliable").then(pl.lit("Unreliable")).otherwise(pl.lit("Repaired"))
    outcome = pl.when(pl.col("y") > result.totals.k_limit).then(high).otherwise(pl.lit("Reliable"))
    rows = pl.DataFrame({"x": x, "y": result.k, "method": result.method}).select("x", "y", series=outcome)
    if len(rows) > scatters.MOST_POINTS:
        subject.remarks.append(f"Of {len(rows):,}, the highest and a sample of the rest are shown.")
    if endless := rows["y"].is_infinite().sum():
        subject.remarks.append(f"{endless:,} with no finite k are not drawn.")
    totals, axis = result.totals, f"Level of {subject.query.group}" if result.levels else "Row"
    note = (
        f"Above the dashed line, plain leave-one-out cannot be trusted: {totals.high_k:,} are, and "
        f"{totals.repaired:,} of them were repaired."
    )
    chart = scatters.pareto_k(rows, axis, totals.k_limit, ["Reliable", "Repaired", "Unreliable"])
    return subject.figure(Figure("Pareto k", [chart], [note]))


def _bayes_factors(subject: Subject, found: list[ComparisonRow]) -> Figure:
    field = "log_bayes_factor" if subject.query.against else "log_marginal_likelihood"
    widths = {"As fitted": field, "Priors halved": f"{field}_narrower", "Priors doubled": f"{field}_wider"}
    rows = pl.concat(
        _frame([(_label(row), getattr(row, name), None, 0) for row in found]).with_columns(series=pl.lit(width))
        for width, name in widths.items()
    )
    axis = "Log Bayes factor against the best fit" if subject.query.against else "Log marginal likelihood"
    chart = forest(rows, axis, zero=0 if subject.query.against else None)
    return subject.figure(
        forests("Bayes factors", "The further a fit's points lie apart, the more its priors matter.", [chart])
    )


def _label(row: ComparisonRow) -> str:
    return row.name + " (unreliable)" * (not row.reliable)


def _frame(rows: list[tuple[str, float | None, float | None, int]]) -> pl.DataFrame:
    """From a label, an estimate, its standard error and how many of those to span, which stands in for `prob`."""
    frame = pl.DataFrame(rows, schema={"label": str, "estimate": float, "se": float, "prob": float}, orient="row")
    reach = pl.col("prob") * pl.col("se")
    return frame.with_columns(lower=pl.col("estimate") - reach, upper=pl.col("estimate") + reach)
