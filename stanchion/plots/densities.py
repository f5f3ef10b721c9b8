"""The shapes of posteriors: histograms, densities over their intervals, and ridges."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from stanchion.arrays import Array
from stanchion.plots.chart import Chart, Layer
from stanchion.plots.marks import columns, distinct, guide, in_panels, point_intervals, position, raw_marks
from stanchion.plots.smoothing import bulk, density, histogram
from stanchion.plots.style import BLUE, VERMILION, hidden, label_margin, named_axis, number, on, series


def histograms(draws: Mapping[str, Array], observed: Sequence[float | None] = ()) -> Chart:
    """A panel for each quantity, with a line at any observed value."""
    bars = pl.concat(
        pl.DataFrame({"x": edges[:-1], "end": edges[1:], "y": shares / (shares.max() or 1)}).with_columns(
            panel=k, base=0
        )
        for k, (edges, shares) in enumerate(map(histogram, draws.values()))
    )
    place = {"x": number("x", grid=False, padding=6), "x2": {"field": "end"}, "y": hidden("y"), "y2": {"field": "base"}}
    lines = pl.DataFrame({"panel": range(len(observed)), "x": observed}, schema={"panel": int, "x": float})
    layers = [
        Layer(bars, {"type": "rect", "color": "#8dbfdc", "stroke": "white", "strokeWidth": 0.4}, place),
        Layer(lines, {"type": "rule", "color": VERMILION, "strokeWidth": 2}, {"x": on("x")}),
    ]
    return Chart(layers, list(draws), height=95, least_width=150, margin=0, free="x")


def densities(rows: pl.DataFrame, draws: Mapping[tuple[str, str], Array]) -> Chart:
    """The intervals of each `panel` and `series`, below the densities of those that have draws."""
    panels, methods = distinct(rows, "panel"), distinct(rows, "series")
    curves = pl.concat(
        _curve(values).with_columns(panel=pl.lit(p), series=pl.lit(s)) for (p, s), values in draws.items()
    )
    curves = in_panels(curves.with_columns(pl.col("y") / pl.col("y").max().over("panel"), base=0), panels)
    step = 0.13
    rows = in_panels(rows, panels).with_columns(y=-step * (position("series", methods) + 1))
    place = {"x": number("x", grid=False, padding=6), "y": hidden("y", domain=[-step * (len(methods) + 0.8), 1.02])}
    layers = [
        Layer(curves, {"type": "area", "opacity": 0.22}, place | {"y2": {"field": "base"}} | series(methods)),
        Layer(curves, {"type": "line", "strokeWidth": 1.3}, place | series(methods)),
        *point_intervals(rows, "x", place),
    ]
    return Chart(layers, panels, height=100 + 12 * len(methods), margin=0, free="x")


def ridges(rows: pl.DataFrame, axis: str, *, raw: pl.DataFrame | None = None, zero: float | None = None) -> Chart:
    """For each `label`, the density of its `draws` over its intervals; below them any `observed` value and raw `x`."""
    names = distinct(rows, "label")
    rows = rows.with_columns(y=position("label", names).cast(float))
    each = rows.unique("label", maintain_order=True)
    curves = pl.concat(
        _curve(np.array(values, dtype=float), 60).with_columns(y=k - 0.8 * pl.col("y") / pl.col("y").max(), base=k)
        for k, values in enumerate(each["draws"].to_list())
    )
    place = {
        "x": number("x", axis, padding=8),
        "y": named_axis("y", range(len(names)), domain=[-0.9, len(names) - 0.5], reverse=True),
    }
    ridge = {"y2": {"field": "base"}, "detail": {"field": "base"}}
    layers = [Layer(curves, {"type": "area", "color": BLUE, "opacity": 0.28}, place | ridge)]
    if zero is not None:
        layers.append(guide("x", zero))
    if raw is not None:
        ticks = raw.filter(pl.col("label").is_in(names)).with_columns(y=position("label", names) + 0.17)
        layers += raw_marks(
            ticks, "x", {"type": "circle", "size": 14, "opacity": 0.55}, place | {"color": {"value": "#52606d"}}
        )
    layers += point_intervals(rows, "x", place)
    if "observed" in rows:
        mark = {"type": "point", "shape": "diamond", "filled": True, "opacity": 1, "color": VERMILION, "size": 55}
        layers.append(Layer(columns(each, x="observed", y=pl.col("y") + 0.17), mark, place))
    height = int(np.clip(420 / len(names), 26, 64) * (len(names) + 0.4))
    return Chart(layers, height=height, margin=label_margin(names), labels={"y": names})


def _curve(values: Array, points: int = 100) -> pl.DataFrame:
    x, y = density(values, *bulk(values), points)
    return pl.DataFrame({"x": x, "y": y})
