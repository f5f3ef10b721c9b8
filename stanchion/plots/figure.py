"""A figure as layers of rows, and its Vega-Lite.

Fields have fixed names, and users' labels travel as values, so that no text of theirs is read as an expression.
"""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from stanchion.plots.style import CHARACTER, CONFIG, shorten

type Spec = dict[str, Any]

SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"
SPACING = 18


@dataclass(frozen=True)
class Layer:
    """In a chart with panels, the column `panel` holds each row's position among them."""

    rows: pl.DataFrame
    mark: Spec
    encoding: Spec


@dataclass(frozen=True)
class Chart:
    """Layers on common axes, drawn once in each panel. Sizes are in pixels."""

    layers: Sequence[Layer]
    panels: Sequence[str] = ()
    title: str | None = None
    height: int = 260
    least_width: int = 200  # of a panel, from which the number of columns follows
    margin: int = 44  # what the y axis takes
    free: str = ""  # the axes, of x and y, on which each panel has its own scale
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by axis, for `style.named_axis`

    def spec(self, width: int, key: str) -> Spec:
        """`key` prefixes the names of its `params`."""
        layers, (columns, own_width) = [layer for layer in self.layers if len(layer.rows)], self._layout(width)
        unit = {
            "layer": [
                {
                    "transform": [{"filter": {"field": "layer", "equal": k}}],
                    "mark": _unblended(layer.mark),
                    "encoding": {name: self._fitted(name, c, own_width, key) for name, c in layer.encoding.items()},
                }
                for k, layer in enumerate(layers)
            ],
            "width": own_width,
            "height": self.height,
        }
        spec: Spec = {"data": {"values": [row for k, layer in enumerate(layers) for row in _records(layer.rows, k)]}}
        if self.title:
            spec["title"] = {"text": shorten(self.title, width // 7), "fontSize": 12, "offset": 6, "frame": "bounds"}
        if not self.panels:
            return spec | unit
        header = {"labelExpr": f"{key}_panels[datum.value]"}
        return spec | {
            "facet": {"field": "panel", "type": "ordinal", "title": None, "header": header},
            "columns": columns,
            "spacing": SPACING,
            "spec": unit,
            "resolve": {"scale": dict.fromkeys(self.free, "independent")},
        }

    def params(self, width: int, key: str) -> list[Spec]:
        most = int((self._layout(width)[1] + SPACING / 2) / 6.2)
        lists = {**self.labels, "panels": [shorten(panel, most) for panel in self.panels]}
        if "y" in lists:
            lists["y"] = [shorten(label, (self._margin(width) - 8) // CHARACTER) for label in lists["y"]]
        return [{"name": f"{key}_{name}", "value": list(labels)} for name, labels in lists.items() if labels]

    def _margin(self, width: int) -> int:
        return min(self.margin, int(0.42 * width), 170 if len(self.panels) > 1 and "y" in self.free else width)

    def _layout(self, width: int) -> tuple[int, int]:
        """The number of columns, and the width within each panel's axes."""
        shared, own = (0, self._margin(width)) if "y" in self.free else (self._margin(width), 0)
        count, room = max(len(self.panels), 1), width - shared + SPACING
        rows = -(-count // max(1, room // (self.least_width + own + SPACING)))
        columns = -(-count // rows)  # as few as fill that number of rows
        return columns, max(room // columns - own - SPACING, 80)

    def _fitted(self, name: str, channel: Spec, width: int, key: str) -> Spec:
        """With an axis that suits the room there is."""
        if not channel.get("axis"):
            return channel
        axis, size = dict(channel["axis"]), width if name == "x" else self.height
        # Vega thins given ticks down to the count.
        axis["tickCount"] = len(axis.get("values", ())) or max(3, round(size / (75 if name == "x" else 45)))
        axis["title"] = axis["title"] and shorten(axis["title"], max(int((size + 30) / 5.4), 20))
        if name in self.labels:
            axis["labelExpr"] = f"{key}_{name}[datum.value]"
        return channel | {"axis": axis}


@dataclass(frozen=True)
class Figure:
    """Charts, one below another. The notes say how to read them, and what was left out."""

    title: str
    charts: Sequence[Chart]
    notes: Sequence[str] = ()

    @property
    def description(self) -> str:
        return " ".join([f"{self.title}.", *self.notes])

    def spec(self, width: int, *, heading: bool = True) -> Spec:
        """About `width` pixels wide."""
        keyed = {f"chart{k}": chart for k, chart in enumerate(self.charts, 1)}
        inner = width - 2 * CONFIG["padding"]
        title = {
            "text": textwrap.wrap(self.title, inner // 8, max_lines=3),
            "subtitle": textwrap.wrap(" ".join(self.notes), int(inner / 5.4), max_lines=12),
        }
        return {
            "$schema": SCHEMA,
            "description": self.description,
            **({"title": title} if heading and self.title else {}),
            "params": [param for key, chart in keyed.items() for param in chart.params(inner, key)],
            "vconcat": [chart.spec(inner, key) for key, chart in keyed.items()],
            "config": CONFIG | {"legend": CONFIG["legend"] | {"columns": max(1, inner // 130)}},
        }


def _unblended(mark: Spec) -> Spec:
    """A mark with an `opacity` is blended as a picture of its own, which makes a PNG ten times as slow."""
    opacity = mark.get("opacity", 1)
    return mark | {"opacity": 1} | ({"fillOpacity": opacity, "strokeOpacity": opacity} if opacity < 1 else {})


def _records(rows: pl.DataFrame, layer: int) -> list[Spec]:
    """JSON has no NaN or infinity, and Vega leaves out a mark with a null."""
    floats = pl.col(pl.Float64)
    return rows.with_columns(pl.when(floats.is_finite()).then(floats.round_sig_figs(10)), layer=layer).to_dicts()
