"""Layers that several figures use."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stanchion.model.response import Censoring
from stanchion.plots.chart import Layer, Spec
from stanchion.plots.style import GREY, INK, on, series

_DIRECTIONS = {"x": ("left", "right"), "y": ("down", "up")}


def distinct(rows: pl.DataFrame, column: str) -> list[str]:
    """A column's distinct values in order of appearance, or none if the column is absent."""
    return rows[column].unique(maintain_order=True).to_list() if column in rows else []


def position(column: str, labels: Sequence[str]) -> pl.Expr:
    return pl.col(column).replace_strict(list(labels), range(len(labels)), return_dtype=pl.Int64)


def in_panels(rows: pl.DataFrame, panels: Sequence[str]) -> pl.DataFrame:
    """The rows, with the position of each one's panel in place of its label."""
    return rows.filter(pl.col("panel").is_in(panels)).with_columns(position("panel", panels)) if panels else rows


def columns(rows: pl.DataFrame, *names: str, **expressions: pl.Expr | str) -> pl.DataFrame:
    """These columns where the rows have them, with those that place a row in its panel and series."""
    return rows.select(*(name for name in (*names, "panel", "series") if name in rows), **expressions)


def guide(axis: str, value: float, panels: int | Sequence[int] = 1, colour: str = GREY) -> Layer:
    """A dashed line across each of these panels."""
    where = np.arange(max(panels, 1)) if isinstance(panels, int) else np.array(panels, dtype=int)
    rows = pl.DataFrame({"panel": where}).with_columns(pl.lit(float(value)).alias(axis))
    return Layer(rows, {"type": "rule", "color": colour, "strokeDash": [4, 3]}, {axis: on(axis)})


def point_intervals(
    rows: pl.DataFrame, along: str, place: Spec, *, weight: float = 1, title: str | None = None
) -> list[Layer]:
    """Stacked intervals `along` an axis, thicker where they hold less, with a point at each `estimate`.

    The rows have `prob`, `lower` and `upper`, and a column named after the other axis. `place` encodes both axes.
    """
    across, labels = "y" if along == "x" else "x", distinct(rows, "series")
    colour = series(labels, title)
    layers = [
        Layer(
            columns(rows.filter(prob=prob), across, **{along: "lower", "end": "upper"}),
            {"type": "rule", "strokeWidth": weight * (1.3 + 2 * k), "opacity": 1 if weight == 1 else 0.55},
            place | {f"{along}2": {"field": "end"}} | colour,
        )
        for k, prob in enumerate(sorted(rows["prob"].unique(), reverse=True))
    ]
    points = columns(rows.filter(prob=rows["prob"][0]), across, "label", **{along: "estimate"})
    mark = {"type": "point", "filled": True, "opacity": 1, "size": 52 * weight**2 + 3}
    mark |= {"stroke": "white", "strokeWidth": 0.7} if weight == 1 else {}
    ink = series(labels, title, also="shape") if len(labels) > 1 else {"color": {"value": INK}}
    tooltip = {"tooltip": {"field": "label"}} if "label" in points else {}
    return [*layers, Layer(points, mark, place | ink | tooltip)]


def raw_marks(rows: pl.DataFrame, along: str, mark: Spec, encoding: Spec) -> list[Layer]:
    """Responses `along` an axis, as circles that grow with any `area`.

    Of those with a `censoring`, one with a single limit is a triangle that points away from it, and an interval is a
    line to its `end`.
    """
    if "area" in rows:
        rows = rows.with_columns(area=5 + 240 * pl.col("area") / pl.col("area").max() * min(1, 60 / len(rows)) ** 0.5)
        sized = encoding | {"size": {"field": "area", "type": "quantitative", "scale": None}}
    else:
        sized = encoding

    def of(kind: Censoring, *names: str) -> pl.DataFrame:
        return columns(rows.filter(censoring=kind.value) if "censoring" in rows else rows, "x", "y", *names)

    layers = [Layer(of(Censoring.NONE, "area"), mark, sized)]
    if "censoring" not in rows:
        return layers
    for kind, direction in zip((Censoring.LEFT, Censoring.RIGHT), _DIRECTIONS[along], strict=True):
        triangle = {"type": "point", "shape": f"triangle-{direction}", "size": 1.5 * mark["size"], "strokeWidth": 1}
        layers.append(Layer(of(kind, "area"), mark | triangle, sized))
    bar = {"type": "rule", "strokeWidth": 1, "opacity": 0.4}
    return [*layers, Layer(of(Censoring.INTERVAL, "end"), bar, encoding | {f"{along}2": {"field": "end"}})]


def evenly(count: int, most: int) -> list[int]:
    """At most so many of `count` positions, evenly spaced from the first to the last."""
    positions: list[int] = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
    return positions
