"""The predictive plot of censored responses: the share above each value, in the data and in replicates."""

from collections.abc import Mapping

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.censoring import Censor, is_inspected
from stanchion.model.response import Response
from stanchion.model.samples import Sample
from stanchion.model.survival import distribution, share_above
from stanchion.plots.figure import Figure
from stanchion.plots.marks import evenly
from stanchion.plots.predictive import POINTS, Line, is_wide, most_lines, survival_curves
from stanchion.plots.smoothing import quantiles
from stanchion.services.plots.subject import Subject

MOST_STEPS = 300


def survival(
    subject: Subject,
    title: str,
    replicates: Sample,
    parts: Mapping[str, Mask],
    legend: str | None,
    rng: np.random.Generator,
) -> Figure:
    """Each curve ends where its part of the data does."""
    response, weights = subject.design.response, subject.cases.weights
    limits, inspected = _limits(response), is_inspected(response)
    logged = limits[0] > 0 and is_wide(quantiles(response.y, [0.5], weights)[0], limits[-1])
    replicates = replicates.data_sets(slice(most_lines(parts)))
    lines = {}
    for label, rows in parts.items():
        own, simulated = response.take(rows), replicates.take(rows[replicates.rows])
        x = _limits(own)
        x = np.append(limits[0], x[evenly(len(x), MOST_STEPS)])
        # The first point is just short of the first value, so that a step there is drawn.
        first = x[0] if inspected else np.nextafter(x[0], -np.inf)
        data = share_above(*distribution(own, weights[rows]), np.append(first, x[1:]))
        grid = np.geomspace(x[0], x[-1], POINTS) if logged else np.linspace(x[0], x[-1], POINTS)
        simulated = Sample(simulated.y, (np.cumsum(rows) - 1)[simulated.rows], simulated.weights)
        lines[label] = [(x, data), *_replicated(simulated, own, grid, rng)]
    chart = survival_curves(lines, subject.response, logged=logged, steps=not inspected, legend=legend)
    note = (
        "The thick line is Turnbull's estimate from the data, and each thin one a data set simulated from the model."
        if inspected
        else "Kaplan-Meier curves. The thick one is the data, and each thin one a data set that was simulated from the "
        "model and censored as the data were."
    )
    return Figure(title, [chart], [note])


def _limits(response: Response) -> Array:
    """The values at which a curve is known, in order."""
    return np.unique(response.y if response.y2 is None else np.append(response.y, response.y2))


def _replicated(sample: Sample, response: Response, x: Array, rng: np.random.Generator) -> list[Line]:
    censor = Censor(response)
    sample, kinds = (sample, np.zeros_like(sample.y)) if censor.inspected else censor(sample, rng)
    weights, lines = np.broadcast_to(1.0 if sample.weights is None else sample.weights, sample.y.shape), []
    for y, censoring, counts in zip(sample.y.T, kinds.T, weights.T, strict=True):
        if not np.isnan(y).any():
            seen = Response(y, censoring=censoring).take(counts > 0)
            lines.append((x, share_above(*distribution(seen, counts[counts > 0]), x)))
    return lines
