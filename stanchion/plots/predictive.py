"""The distribution of the data beside that of data which a fit simulates."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.plots.chart import Chart, Layer
from stanchion.plots.curves import Axes
from stanchion.plots.marks import point_intervals
from stanchion.plots.smoothing import bulk, density
from stanchion.plots.style import BLUE, INK, PALE, hidden, number, series

POINTS = 80
MOST_CURVES = 240
INTERVAL = 0.9

# For each part of the rows, by its label: (rows, 1 + replicates), with the data first.
type Parts = Mapping[str, Array]


def overlaid_densities(parts: Parts, axis: str, lower: float, upper: float, *, legend: str | None = None) -> Chart:
    """A panel for each part, or with a `legend` one panel for all. The response lies within `lower` and `upper`."""
    pooled = np.concatenate(list(parts.values()))
    ends = (*bulk(pooled[:, 0], 0.002), *bulk(pooled[:, 1:], 0.01))
    low, high = min(ends), max(ends)
    # A positive response that spans orders of magnitude would be one spike on a linear axis.
    logged, shift = lower >= 0 and high > 25 * np.nanmedian(pooled) > 0, float(low <= 0)
    if logged:
        low, high = np.log(low + shift), np.log(min(high, 1e12 * (low + shift)))
    else:
        room = (high - low) * max(0.06, 0.4 / np.sqrt(min(map(len, parts.values()))))  # for the kernels' own width
        low, high = max(low - room, lower), min(high + room, upper)
    frames = []
    for k, (label, values) in enumerate(parts.items()):
        for line, y in enumerate(values.T[: 1 + max(MOST_CURVES // len(parts), 5)]):
            x, height = _curve(np.log(y + shift) if logged else y, low, high)
            key = {"series": pl.lit(label)} if legend else {"panel": pl.lit(k)}
            frames.append(pl.DataFrame({"x": np.exp(x) if logged else x, "y": height}).with_columns(line=line, **key))
    rows, data = pl.concat(frames), pl.col("line") == 0
    # Under a wide prior either side can be a spike, which is cut so that the other stays visible.
    peaks = rows.group_by("line").agg(pl.col("y").max()).sort("line")["y"].to_numpy()
    top = min(peaks.max(), 2.5 * peaks[0], 2.5 * np.median(peaks[1:]) or np.inf)
    rows = rows.with_columns(pl.col("y").clip(upper_bound=top))
    scale = {"type": "log"} if logged else {}
    along = number("x", f"{axis} + 1" if logged and shift else axis, grid=False, **scale)
    along["axis"] |= {"format": "~s"} if logged and high > np.log(1e6) else {}
    place = {"x": along, "y": hidden("y", domain=[0, 1.03 * top])}
    colour = series(list(parts), legend) if legend else {"color": {"value": BLUE}}
    ink = series(list(parts), legend, also="strokeDash") if legend else {"color": {"value": INK}}
    thin = {"type": "line", "strokeWidth": 0.7, "opacity": 0.25}
    layers = [
        Layer(
            rows.filter(~data),
            thin,
            place | colour | {"detail": {"field": "line"}},
        ),
        Layer(rows.filter(data), {"type": "line", "strokeWidth": 2}, place | ink),
    ]
    panels = list(parts) if len(parts) > 1 and not legend else []
    return Chart(layers, panels, height=110 if panels else 220, least_width=150, margin=0)


def _curve(values: Array, low: float, high: float) -> tuple[Array, Array]:
    """Values that fill little of the axis get a grid of their own, so that they are not blurred to its steps."""
    start, end = bulk(values)
    start, end = max(low, 2 * start - end), min(high, 2 * end - start)
    return density(values, *((start, end) if 0 < end - start < (high - low) / 2 else (low, high)), POINTS)


def frequencies(parts: Parts, axis: str, values: Array, labels: Sequence[str] = ()) -> Chart:
    """How often each of some consecutive `values` occurs: bars for the data, and intervals for the replicates."""
    frames = []
    for k, y in enumerate(parts.values()):
        counts = np.array([np.sum(y == value, axis=0) for value in values], dtype=float)
        lower, estimate, upper = np.quantile(counts[:, 1:], [(1 - INTERVAL) / 2, 0.5, (1 + INTERVAL) / 2], axis=1)
        x = np.arange(len(values), dtype=float) if labels else values
        frame = pl.DataFrame({"x": x, "y": counts[:, 0], "estimate": estimate, "lower": lower, "upper": upper})
        frames.append(frame.with_columns(panel=k, prob=INTERVAL))
    rows = pl.concat(frames)
    place = Axes(axis, "Rows", levels=labels).place | {"y": number("y", "Rows", zero=True, nice=True)}
    place["x"]["axis"] |= {"tickMinStep": 1}
    bars = rows.select("panel", "y", x=pl.col("x") - 0.42, end=pl.col("x") + 0.42, base=0)
    layers = [
        Layer(bars, {"type": "rect", "color": PALE}, place | {"x2": {"field": "end"}, "y2": {"field": "base"}}),
        *point_intervals(rows, "y", place, weight=1 if len(values) * min(len(parts), 4) <= 25 else 0.6),
    ]
    panels = list(parts) if len(parts) > 1 else []
    names = {"x": labels} if labels else {}
    return Chart(layers, panels, height=110 if panels else 220, least_width=150, labels=names)
