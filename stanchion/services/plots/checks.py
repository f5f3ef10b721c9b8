"""Plots of the data against data that the fit simulates."""

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.plots.densities import histograms
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.plots.predictive import INTERVAL, frequencies, overlaid_densities
from stanchion.plots.smoothing import bulk
from stanchion.plots.style import COLOURS, percentages
from stanchion.posterior.blocks import thinned
from stanchion.posterior.checks import completed
from stanchion.posterior.parts import partition
from stanchion.posterior.predictions import as_numbers
from stanchion.schemas.checks import ChecksRequest
from stanchion.services.checks import checks, replicates
from stanchion.services.plots.subject import VALUES, Subject

CURVES = 50
BAR_REPLICATES = 400
MOST_BARS = 40
DENSITY_ROWS = 100_000
MOST_PANELS = 24
MOST_HISTOGRAMS = 16


def predictive(subject: Subject) -> Figure:
    query, fitted, model = subject.query, subject.fitted, subject.model
    support, response = model.family.support, fitted.design.response
    parts, overlaid = partition(query.by, model, fitted.used), query.panels is False and bool(query.by)
    labels = subject.levels(parts.labels, len(COLOURS) if overlaid else MOST_PANELS)
    count = int(np.clip(VALUES // 3 // len(response.y), 8, BAR_REPLICATES if support.discrete else CURVES))
    data = completed(thinned(fitted.draws, 1), fitted.design, np.random.default_rng(0))
    values = np.c_[data, replicates(fitted, count, query.source)]
    if np.isnan(values[:, 1:]).all():
        raise InvalidInput("No data can be simulated: every draw takes a parameter outside its range.")
    chosen = {label: values[parts.index == parts.labels.index(label)] for label in labels}
    if (bars := _bars(subject, values, overlaid)) is not None:
        chart = frequencies(chosen, subject.response, bars, model.categories)
        note = f"Bars are the data. Points and lines are the median and {percentages([INTERVAL])} of the simulations."
    else:
        curves, rng = np.r_[0, 1 : values.shape[1] : -(-count // CURVES)], np.random.default_rng(0)
        if max(map(len, chosen.values())) > DENSITY_ROWS:
            subject.remarks.append(f"Each curve is from at most {DENSITY_ROWS:,} rows, taken at random.")
        few = {label: each[rng.permutation(len(each))[:DENSITY_ROWS]][:, curves] for label, each in chosen.items()}
        legend = ", ".join(query.by) if overlaid else None
        chart = overlaid_densities(few, subject.response, support.lower, support.upper, legend=legend)
        note = "The thick line is the data, and each thin one a data set simulated from the model."
        note += " A flat top is a peak that was cut." * (query.source == "prior" or model.prior_only)
    if response.censoring is not None and response.censoring.any():
        subject.remarks.append("Censored responses are filled in from the model, within their limits.")
    return subject.figure(Figure(_title(subject, "distribution"), [chart], [note]))


def statistics(subject: Subject) -> Figure:
    query, fitted = subject.query, subject.within_budget(subject.fitted.observations.used, least=50)
    parts = partition(query.by, subject.model, fitted.used)
    few = parts.count * (len(query.statistic) or 4) <= MOST_HISTOGRAMS
    fields = {"statistics": query.statistic or None, "by": query.by, "source": query.source, "prob": 0.9}
    rows = checks(fitted, ChecksRequest.model_validate(fields | {"draws": fitted.draws.count if few else None})).rows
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


def _bars(subject: Subject, values: Array, overlaid: bool) -> Array | None:
    """The responses that get a bar each, if they are few enough. The first column of `values` is the data."""
    model = subject.model
    if model.categories:
        return as_numbers(model, np.arange(len(model.categories), dtype=float))
    if overlaid or not model.family.support.discrete:
        return None
    ends = np.round([*bulk(values[:, 1:], 0.005), *bulk(values[:, 0])])
    return np.arange(ends.min(), ends.max() + 1) if np.ptp(ends) <= MOST_BARS else None


def _title(subject: Subject, what: str) -> str:
    source = "Prior" if subject.query.source == "prior" or subject.model.prior_only else "Posterior"
    by = f" by {', '.join(subject.query.by)}" if subject.query.by else ""
    return f"{source} predictive {what} of {subject.response}{by}"
