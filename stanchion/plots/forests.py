"""Estimates with their intervals, one below another."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from stanchion.plots.chart import Chart, Layer
from stanchion.plots.figure import Figure
from stanchion.plots.marks import columns, distinct, evenly, guide, in_panels, point_intervals, position
from stanchion.plots.style import BLUE, GREY, INK, VERMILION, label_margin, named_axis, number, on, series

MOST_NAMED = 60


def forest(
    rows: pl.DataFrame,
    axis: str | None,
    *,
    zero: float | None = 0,
    title: str | None = None,
    named: bool = False,
    most: int = 2000,
) -> tuple[Chart, list[str]]:
    """A forest plot and its notes.

    The rows have `label`, `estimate`, `prob`, `lower` and `upper`, and may have `panel`, `series` and `observed`.
    Labels keep their order in each panel. Unless all are to be `named`, a long list is drawn closely with only a few
    labels, and with at most `most` in a panel.
    """
    panels, methods = distinct(rows, "panel"), distinct(rows, "series")
    rows = in_panels(rows, panels) if panels else rows.with_columns(panel=0)
    slots = rows.select("panel", "label").unique(maintain_order=True).partition_by("panel")
    count, notes = max(map(len, slots)), []
    close = count > MOST_NAMED and not named
    if count > most and not named:
        slots = [each[evenly(len(each), most)] for each in slots]
        notes.append(f"Of {count:,} rows, {most:,} are drawn, evenly spaced from first to last.")
    stride = max(map(len, slots)) * 11 // 10 + 2  # with a gap, so that no panel's margin shows another's label
    ticks = [p * stride + k for p, each in enumerate(slots) for k in evenly(len(each), 20 if close else len(each))]
    notes += ["Only some rows are named."] * close
    placed = pl.concat(each.with_row_index("y", p * stride) for p, each in enumerate(slots))
    names = dict(placed.filter(pl.col("y").is_in(ticks)).select("y", "label").iter_rows())
    labels = [names.get(y, "") for y in range(ticks[-1] + 1)]
    rows = rows.join(placed, on=["panel", "label"], maintain_order="left").cast({"y": pl.Float64})
    if len(methods) > 1:
        rows = rows.with_columns(
            pl.col("y") + (position("series", methods) - (len(methods) - 1) / 2) * 0.7 / len(methods)
        )
    step = max(14 if count > 12 else 28 if label_margin(labels) > 250 else 22, 10 * len(methods))
    place = {"x": number("x", axis, padding=8), "y": named_axis("y", ticks, reverse=True, padding=10)}
    layers = point_intervals(rows, "x", place, weight=0.45 if close else 1)
    if "observed" in rows:
        mark = {"type": "point", "shape": "diamond", "filled": True, "opacity": 1, "color": VERMILION}
        seen = columns(rows, "y", x="observed").unique(maintain_order=True)
        layers.append(Layer(seen, mark | {"size": 12 if close else 60}, {"x": on("x"), "y": on("y")}))
    if zero is not None:
        layers.insert(0, guide("x", zero, len(panels)))
    height = 360 if close else step * count + 4
    margin = label_margin(labels)
    return Chart(layers, panels, title, height, 170, margin, "xy", {"y": labels}), notes


def forests(title: str, note: str, parts: Sequence[tuple[Chart, list[str]]]) -> Figure:
    """Charts without panels are given one margin, so that they line up."""
    margin = max(chart.margin for chart, _ in parts)
    charts = [chart if chart.panels else replace(chart, margin=margin) for chart, _ in parts]
    return Figure(title, charts, [note, *dict.fromkeys(each for _, notes in parts for each in notes)])


def lollipops(rows: pl.DataFrame, axis: str, start: float, limit: float) -> Chart:
    """A figure for each `label`, as `estimate`, drawn from `start` and beside its limit. Rows may have a `series`."""
    names, kinds = distinct(rows, "label"), distinct(rows, "series")
    rows = columns(rows, x="estimate", y=position("label", names), start=pl.lit(float(start)))
    y = named_axis("y", range(len(names)), reverse=True, padding=10)
    stems = Layer(
        rows, {"type": "rule", "color": GREY}, {"x": number("x", axis, padding=8), "x2": {"field": "start"}, "y": y}
    )
    heads = {"type": "point", "filled": True, "opacity": 1, "size": 50, "color": BLUE}
    layers = [
        stems,
        guide("x", limit, colour=INK),
        Layer(rows, heads, {"x": on("x"), "y": on("y")} | series(kinds, also="shape")),
    ]
    return Chart(layers, height=16 * len(names) + 10, margin=label_margin(names), labels={"y": names})
