"""Plots of the data against data that the fit simulates."""

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.censoring import recorded
from stanchion.model.replicates import Replicator
from stanchion.model.samples import Sample
from stanchion.plots.densities import histograms
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.plots.predictive import INTERVAL, frequencies, overlaid_densities
from stanchion.plots.smoothing import bulk
from stanchion.plots.style import COLOURS, percentages
from stanchion.posterior.blocks import thinned
from stanchion.posterior.parts import partition
from stanchion.posterior.streams import stream
from stanchion.schemas.checks import ChecksRequest
from stanchion.services.checks import checks, draws_from
from stanchion.services.plots.subject import VALUES, Subject
from stanchion.services.plots.survival import survival
from stanchion.services.predictions import seed_of

CURVES = 50
BAR_REPLICATES = 400
MOST_BARS = 40
DENSITY_ROWS = 100_000
MOST_PANELS = 24
MOST_HISTOGRAMS = 16


def predictive(subject: Subject) -> Figure:
    query, model, design = subject.query, subject.model, subject.design
    parts, overlaid = partition(query.by, model, subject.table), query.panels is False and bool(query.by)
    labels = subject.levels(parts.labels, len(COLOURS) if overlaid else MOST_PANELS)
    replicator, rng = Replicator.of(model.family, design.response), stream(seed_of(subject.fitted, None), "replicates")
    most = BAR_REPLICATES if model.family.support.discrete and not design.response.is_censored else CURVES
    draws = thinned(subject.fitted.draws, int(np.clip(VALUES // 3 // replicator.entries, 8, most)))
    replicates = replicator.simulate(draws_from(query.source, draws, rng).values(design), rng)
    if np.isnan(replicates.y).all():
        raise InvalidInput("No data can be simulated: every draw takes a parameter outside its range.")
    chosen = {label: parts.index == parts.labels.index(label) for label in labels}
    legend = ", ".join(query.by) if overlaid else None
    if design.response.is_censored:
        return subject.figure(survival(subject, _title(subject, "survival curve"), replicates, chosen, legend, rng))

    both = [
        sample.with_values(model.family.response_type.as_numbers(sample.y))
        for sample in (recorded(design.response), replicates)
    ]
    samples = {label: (both[0].take(rows), both[1].take(rows[replicates.rows])) for label, rows in chosen.items()}
    if (bars := _bars(subject, *both, overlaid=overlaid)) is not None:
        chart = frequencies(samples, subject.response, bars, model.categories)
        note = f"Bars are the data. Points and lines are the median and {percentages([INTERVAL])} of the simulations."
    else:
        if max(len(simulated.y) for _, simulated in samples.values()) > DENSITY_ROWS:
            subject.remarks.append(f"Each curve is from at most {DENSITY_ROWS:,} rows, taken at random.")
        few = {label: (_few(data, rng), _few(simulated, rng)) for label, (data, simulated) in samples.items()}
        support = model.family.support
        chart = overlaid_densities(few, subject.response, support.lower, support.upper, legend=legend)
        note = "The thick line is the data, and each thin one a data set simulated from the model."
        note += " A flat top is a peak that was cut." * (query.source == "prior" or model.prior_only)
    return subject.figure(Figure(_title(subject, "distribution"), [chart], [note]))


def statistics(subject: Subject) -> Figure:
    work = Replicator.of(subject.model.family, subject.design.response).work
    query, fitted = subject.query, subject.within_budget(work, least=50)
    parts = partition(query.by, subject.model, subject.table)
    few = parts.count * (len(query.statistic) or 4) <= MOST_HISTOGRAMS
    fields = {"statistics": query.statistic or None, "by": query.by, "source": query.source, "prob": 0.9}
    answer = checks(fitted, ChecksRequest.model_validate(fields | {"draws": fitted.draws.count if few else None}))
    subject.remarks.extend(notice.message for notice in answer.notices if notice.code == "censored_rows")
    rows = answer.rows
    labels = pl.Series(parts.labels).gather(np.arange(len(rows)) * parts.count // len(rows))
    title = _title(subject, "statistics")
    if not few:
        rows = rows.select("observed", "prob", "lower", "upper", estimate="median", panel="statistic", label=labels)
        rows = rows.sort(pl.int_range(pl.len()).min().over("panel"), -pl.col("estimate"), maintain_order=True)
        note = "Diamonds are the data. Points and lines are the median and 90% of the simulated data sets."
        return subject.figure(forests(title, note, [forest(rows, None, zero=None)]))
    panels = {
        f"{f'{label}: ' * bool(query.by)}{statistic} (p = {p_value:.2f})": np.array(draws, dtype=float)
        for label, statistic, p_value, draws in zip(
            labels, rows["statistic"], rows["p_value"], rows["draws"].to_list(), strict=True
        )
    }
    note = (
        "The line is the data, and the bars are simulated data sets. "
        "p is the share of those above it: near 0 or 1, the model misses that feature."
    )
    return subject.figure(Figure(title, [histograms(panels, rows["observed"].to_list())], [note]))


def _few(sample: Sample, rng: np.random.Generator) -> Sample:
    """Cut the rows and the replicates down to as many as a picture of densities needs."""
    some = sample.data_sets(slice(None, None, -(-sample.y.shape[1] // CURVES)))
    return some.take(rng.permutation(len(some.y))[:DENSITY_ROWS]) if len(some.y) > DENSITY_ROWS else some


def _bars(subject: Subject, data: Sample, replicates: Sample, *, overlaid: bool) -> Array | None:
    """The responses that get a bar each, if they are few enough."""
    model = subject.model
    if model.categories:
        return model.family.response_type.as_numbers(np.arange(len(model.categories), dtype=float))
    if overlaid or not model.family.support.discrete:
        return None
    ends = np.round([*bulk(replicates.y, 0.005, replicates.weights), *bulk(data.y, weights=data.weights)])
    return np.arange(ends.min(), ends.max() + 1) if np.ptp(ends) <= MOST_BARS else None


def _title(subject: Subject, what: str) -> str:
    source = "Prior" if subject.query.source == "prior" or subject.model.prior_only else "Posterior"
    by = f" by {', '.join(subject.query.by)}" if subject.query.by else ""
    return f"{source} predictive {what} of {subject.response}{by}"
