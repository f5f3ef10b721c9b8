"""Figures that show whether the chains mixed. Draws come as (parameters, chains, iterations)."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import stats

from stanchion.arrays import Array, Mask
from stanchion.plots.chart import Chart, Layer
from stanchion.plots.figure import Figure
from stanchion.plots.marks import guide
from stanchion.plots.style import INK, number, on, series

TRACE_POINTS = 16_000
RANK_BINS = 20
LAGS = 20


def trace(names: Sequence[str], draws: Array, divergent: Mask) -> Figure:
    """`divergent` is (chains, iterations)."""
    step = -(-draws.size // TRACE_POINTS)
    lines = _lines(np.arange(1, draws.shape[2] + 1)[::step], draws[:, :, ::step])
    place = {"x": number("x", "Iteration", grid=False), "y": number("y", grid=False, padding=3)}
    layers = [
        Layer(
            lines,
            {"type": "line", "strokeWidth": 0.6 if draws.shape[2] > 200 else 1.2, "opacity": 0.7},
            place | _chains(draws),
        )
    ]
    notes = ["Chains that have mixed overlap, and do not drift."]
    if step > 1:
        notes.append(f"One draw in {step} is shown.")
    if divergent.any():
        at = pl.DataFrame({"x": np.flatnonzero(divergent.any(axis=0))[:500] + 1})
        ticks = at.join(pl.DataFrame({"panel": range(len(names))}), how="cross")
        layers.append(Layer(ticks, {"type": "rule", "color": INK, "y": 0, "y2": 7}, {"x": on("x")}))
        notes.append("Ticks along the top mark divergences.")
    return Figure("Draws in each chain", [Chart(layers, names, height=80, least_width=240, free="y")], notes)


def rank(names: Sequence[str], draws: Array) -> Figure:
    parameters, chains, length = draws.shape
    bins = (stats.rankdata(draws.reshape(parameters, -1), axis=1) - 1) * RANK_BINS // (chains * length)
    counts = np.stack([np.sum(bins.reshape(draws.shape) == k, axis=2) for k in (*range(RANK_BINS), RANK_BINS - 1)], -1)
    lines = _lines(np.linspace(0, chains * length, RANK_BINS + 1), counts.astype(float))
    place = {"x": number("x", "Rank among all draws", grid=False), "y": number("y", "Draws", grid=False, zero=True)}
    steps = Layer(lines, {"type": "line", "interpolate": "step-after", "strokeWidth": 1.2}, place | _chains(draws))
    chart = Chart([steps, guide("y", length / RANK_BINS, parameters, INK)], names, height=90)
    return Figure("Ranks in each chain", [chart], ["Chains that have mixed all stay near the dashed line."])


def autocorrelation(names: Sequence[str], draws: Array) -> Figure:
    centred, lags = draws - draws.mean(axis=2, keepdims=True), np.arange(min(LAGS, draws.shape[2] // 2) + 1)
    sums = np.stack([np.vecdot(centred[:, :, lag:], centred[:, :, : draws.shape[2] - lag]) for lag in lags], axis=-1)
    lines = _lines(lags, sums / sums[:, :, :1])
    place = {"x": number("x", "Lag", grid=False), "y": number("y", "Autocorrelation", grid=False, padding=3)}
    layers = [Layer(lines, {"type": "line", "strokeWidth": 1.3}, place | _chains(draws)), guide("y", 0, len(names))]
    note = "The sooner it falls to 0, the more each draw tells."
    return Figure("Autocorrelation in each chain", [Chart(layers, names, height=100)], [note])


def _lines(x: Array, y: Array) -> pl.DataFrame:
    panel, chain, at = np.indices(y.shape).reshape(3, -1)
    return pl.DataFrame({"panel": panel, "series": (chain + 1).astype(str), "x": x[at], "y": y.ravel().astype(float)})


def _chains(draws: Array) -> dict[str, dict[str, object]]:
    return series([str(chain + 1) for chain in range(draws.shape[1])], "Chain")
