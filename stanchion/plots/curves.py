"""A response along a predictor: what a fit expects, over the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stanchion.plots.chart import Chart, Layer, Spec
from stanchion.plots.marks import columns, distinct, in_panels, point_intervals, position, raw_marks
from stanchion.plots.style import BLUE, GREY, INK, named_axis, number, series

MILLISECONDS_A_DAY = 86_400_000


@dataclass(frozen=True)
class Axes:
    """With `levels`, x is a position among them; with `dates`, days since 1970."""

    x: str
    y: str
    legend: str | None = None
    levels: Sequence[str] = ()
    dates: bool = False

    @property
    def place(self) -> Spec:
        x = number("x", self.x, grid=False, padding=10)
        if self.levels:
            x = named_axis("x", range(len(self.levels)), self.x, domain=[-0.5, len(self.levels) - 0.5])
            x["axis"] |= {"domain": True}
        elif self.dates:
            x |= {"type": "temporal", "scale": {"type": "utc", "padding": 10}}
        return {"x": x, "y": number("y", self.y, padding=8)}


def curves(
    fit: pl.DataFrame,
    axes: Axes,
    *,
    raw: pl.DataFrame | None = None,
    groups: pl.DataFrame | None = None,
    marked: bool = False,
) -> Chart:
    """`fit` has `x`, `estimate`, intervals and any `series` and `panel`; with `draws`, those take the ribbons' place.

    `raw` is as for `raw_marks`. `groups` has `x`, `estimate` and `line`, for a thin curve each. A `marked` fit, or one
    along levels, has points with intervals.
    """
    panels, labels, place = distinct(fit, "panel"), distinct(fit, "series"), axes.place
    colour = series(labels, axes.legend)

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        rows = in_panels(rows, panels)
        if len(labels) > 1:
            rows = rows.filter(pl.col("series").is_in(labels))
            if axes.levels:
                shift = (position("series", labels) - (len(labels) - 1) / 2) * 0.6 / len(labels)
                rows = rows.with_columns(pl.col("x") + shift)
        return rows.with_columns(pl.col("x") * MILLISECONDS_A_DAY) if axes.dates else rows

    fit, layers = placed(fit), []
    middle = columns(fit.filter(prob=fit["prob"][0]), "x", y="estimate")
    if raw is not None:
        raw = placed(raw)
        if axes.levels:
            jitter = np.random.default_rng(0).uniform(-0.16, 0.16, len(raw)) / max(len(labels), 1)
            raw = raw.with_columns(pl.col("x") + jitter)
        each = len(raw) / max(len(panels), 1)
        mark = {
            "type": "circle",
            "size": 24 if each < 400 else 10,
            "opacity": 0.3 if axes.levels or each > 400 else 0.55,
        }
        layers += raw_marks(raw, "y", mark, place | (colour if len(labels) > 1 else {"color": {"value": GREY}}))
    if groups is not None:
        mark = {"type": "line", "strokeWidth": 0.9, "opacity": 0.6}
        ink = colour if len(labels) > 1 else {"color": {"value": INK}}
        layers.append(
            Layer(columns(placed(groups), "x", "line", y="estimate"), mark, place | ink | {"detail": {"field": "line"}})
        )
    if marked and not axes.levels:
        layers.append(Layer(middle, {"type": "line", "strokeWidth": 1.2}, place | colour))
    if axes.levels or marked:
        layers += point_intervals(fit, "y", place, title=axes.legend)
    else:
        layers += _uncertainty(fit, place | colour)
        layers.append(
            Layer(
                middle,
                {"type": "line", "strokeWidth": 2, "color": BLUE},
                place | series(labels, axes.legend, also="strokeDash"),
            )
        )
    names = {"x": axes.levels} if axes.levels else {}
    small = len(panels) > 4
    return Chart(layers, panels, height=100 if small else 280, least_width=95 if small else 160, labels=names)


def _uncertainty(fit: pl.DataFrame, encoding: Spec) -> list[Layer]:
    if "draws" not in fit:
        ribbon = encoding | {"y2": {"field": "end"}}
        return [
            Layer(columns(rows, "x", y="lower", end="upper"), {"type": "area", "opacity": 0.18}, ribbon)
            for rows in fit.partition_by("prob")
        ]
    rows = columns(fit.filter(prob=fit["prob"][0]), "x", y="draws", line=pl.int_ranges(pl.col("draws").list.len()))
    mark = {"type": "line", "strokeWidth": 0.7, "opacity": 0.2}
    return [Layer(rows.explode("y", "line"), mark, encoding | {"detail": {"field": "line"}})]
