"""The distribution of the data beside that of data which a fit simulates."""

from collections.abc import Mapping, Sequence, Sized

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.model.samples import Sample
from stanchion.plots.chart import Chart, Layer, Spec
from stanchion.plots.curves import Axes
from stanchion.plots.marks import point_intervals
from stanchion.plots.smoothing import bulk, density, quantiles
from stanchion.plots.style import BLUE, INK, PALE, hidden, number, series

POINTS = 80
MOST_CURVES = 240
INTERVAL = 0.9

# For each part of the rows, by its label: the data, and the replicates.
type Parts = Mapping[str, tuple[Sample, Sample]]
type Line = tuple[Array, Array]


def overlaid_densities(parts: Parts, axis: str, lower: float, upper: float, *, legend: str | None = None) -> Chart:
    """A panel for each part, or with a `legend` one panel for all. The response lies within `lower` and `upper`."""
    (y, weights), (simulated, counts) = (_pooled(side) for side in zip(*parts.values(), strict=True))
    ends = (*bulk(y, 0.002, weights), *bulk(simulated, 0.01, counts))
    low, high = min(ends), max(ends)
    logged, shift = lower >= 0 and is_wide(quantiles(simulated, [0.5], counts)[0], high), float(low <= 0)
    if logged:
        low, high = np.log(low + shift), np.log(min(high, 1e12 * (low + shift)))
    else:
        fewest = min(max(len(data.y), float(data.column(0)[1].sum())) for data, _ in parts.values())
        room = (high - low) * max(0.06, 0.4 / np.sqrt(fewest))  # for the kernels' own width
        low, high = max(low - room, lower), min(high + room, upper)

    def curve(sample: Sample, k: int) -> Line:
        values, weights = (sample.y[:, k], None) if sample.weights is None else sample.column(k)
        x, height = _curve(np.log(values + shift) if logged else values, weights, low, high)
        return np.exp(x) if logged else x, height

    lines = {
        label: [curve(data, 0), *(curve(replicates, k) for k in range(min(replicates.y.shape[1], most_lines(parts))))]
        for label, (data, replicates) in parts.items()
    }
    rows = _line_rows(lines, legend)
    # Under a wide prior either side can be a spike, which is cut so that the other stays visible.
    peaks = rows.group_by("line").agg(pl.col("y").max()).sort("line")["y"].to_numpy()
    top = min(peaks.max(), 2.5 * peaks[0], 2.5 * np.median(peaks[1:]) or np.inf)
    rows = rows.with_columns(pl.col("y").clip(upper_bound=top))
    scale = {"type": "log"} if logged else {}
    along = number("x", f"{axis} + 1" if logged and shift else axis, grid=False, **scale)
    along["axis"] |= {"format": "~s"} if logged and high > np.log(1e6) else {}
    return _line_chart(rows, list(parts), {"x": along, "y": hidden("y", domain=[0, 1.03 * top])}, legend, margin=0)


def survival_curves(
    parts: Mapping[str, Sequence[Line]], axis: str, *, logged: bool, steps: bool, legend: str | None = None
) -> Chart:
    """The share above each value: for each part the data's line, and then the replicates'."""
    along = number("x", axis, grid=False, **({"type": "log"} if logged else {}))
    place = {"x": along, "y": number("y", "Share above", domain=[0, 1.02])}
    return _line_chart(_line_rows(parts, legend), list(parts), place, legend, margin=44, steps=steps)


def is_wide(median: float, high: float) -> bool:
    """Whether a positive response spans orders of magnitude, and would be one spike on a linear axis."""
    return high > 25 * median > 0


def most_lines(parts: Sized) -> int:
    """How many replicates to draw in each part."""
    return max(MOST_CURVES // len(parts), 5)


def _pooled(samples: Sequence[Sample]) -> tuple[Array, Array | None]:
    weights = [np.broadcast_to(sample.weights, sample.y.shape) for sample in samples if sample.weights is not None]
    return np.concatenate([sample.y for sample in samples]), np.concatenate(weights) if weights else None


def _line_rows(parts: Mapping[str, Sequence[Line]], legend: str | None) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({"x": x, "y": y}).with_columns(line=line, **{"series": pl.lit(label)} if legend else {"panel": k})
        for k, (label, lines) in enumerate(parts.items())
        for line, (x, y) in enumerate(lines)
    )


def _line_chart(
    rows: pl.DataFrame, labels: list[str], place: Spec, legend: str | None, *, margin: int, steps: bool = False
) -> Chart:
    """Line 0 is the data's, which is drawn thick over the others."""
    colour = series(labels, legend) if legend else {"color": {"value": BLUE}}
    ink = series(labels, legend, also="strokeDash") if legend else {"color": {"value": INK}}
    thin = {"type": "line", "strokeWidth": 0.7, "opacity": 0.25}
    thick = {"type": "line", "strokeWidth": 2} | ({"interpolate": "step-after"} if steps else {})
    layers = [
        Layer(rows.filter(pl.col("line") > 0), thin, place | colour | {"detail": {"field": "line"}}),
        Layer(rows.filter(line=0), thick, place | ink),
    ]
    panels = labels if len(labels) > 1 and not legend else []
    return Chart(layers, panels, height=110 if panels else 220, least_width=150, margin=margin)


def _curve(values: Array, weights: Array | None, low: float, high: float) -> Line:
    """Values that fill little of the axis get a grid of their own, so that they are not blurred to its steps."""
    start, end = bulk(values, weights=weights)
    start, end = max(low, 2 * start - end), min(high, 2 * end - start)
    return density(values, *((start, end) if 0 < end - start < (high - low) / 2 else (low, high)), POINTS, weights)


def frequencies(parts: Parts, axis: str, values: Array, labels: Sequence[str] = ()) -> Chart:
    """How often each of some consecutive `values` occurs: bars for the data, and intervals for the replicates."""
    frames = []
    for k, samples in enumerate(parts.values()):
        counts = np.hstack([[each.total(each.y == value) for value in values] for each in samples], dtype=float)
        lower, estimate, upper = np.quantile(counts[:, 1:], [(1 - INTERVAL) / 2, 0.5, (1 + INTERVAL) / 2], axis=1)
        x = np.arange(len(values), dtype=float) if labels else values
        frame = pl.DataFrame({"x": x, "y": counts[:, 0], "estimate": estimate, "lower": lower, "upper": upper})
        frames.append(frame.with_columns(panel=k, prob=INTERVAL))
    rows = pl.concat(frames)
    place = Axes(axis, "Cases", levels=labels).place | {"y": number("y", "Cases", zero=True, nice=True)}
    place["x"]["axis"] |= {"tickMinStep": 1}
    bars = rows.select("panel", "y", x=pl.col("x") - 0.42, end=pl.col("x") + 0.42, base=0)
    layers = [
        Layer(bars, {"type": "rect", "color": PALE}, place | {"x2": {"field": "end"}, "y2": {"field": "base"}}),
        *point_intervals(rows, "y", place, weight=1 if len(values) * min(len(parts), 4) <= 25 else 0.6),
    ]
    panels = list(parts) if len(parts) > 1 else []
    names = {"x": labels} if labels else {}
    return Chart(layers, panels, height=110 if panels else 220, least_width=150, labels=names)
