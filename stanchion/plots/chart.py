"""A chart as layers of rows, and its layout in Vega-Lite.

Fields have fixed names, and users' labels travel as values, so that no text of theirs is read as an expression.
"""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from stanchion.plots.style import CHARACTER, shorten

type Spec = dict[str, Any]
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
                    "encoding": {name: self._fitted(name, c, width, key) for name, c in layer.encoding.items()},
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
        # Panels share one title for each axis.
        x, y = (_axis_title(layers, name) for name in "xy")
        if y and not self.title:
            side = {"orient": "left", "anchor": "middle", "fontSize": 11, "fontWeight": "normal", "offset": 4}
            spec["title"] = side | {"text": _lines(y, int(self.height * -(-len(self.panels) // columns) / 5.4), 2)}
        header = {"labelExpr": f"{key}_panels[datum.value]", "titleOrient": "bottom"}
        return spec | {
            "facet": {"field": "panel", "type": "ordinal", "title": x and shorten(x, width // 6), "header": header},
            "columns": columns,
            "spacing": SPACING,
            "spec": unit,
            "resolve": {"scale": dict.fromkeys(self.free, "independent")},
        }

    def params(self, width: int, key: str) -> list[Spec]:
        own_width = self._layout(width)[1]
        lists: Spec = {"panels": [shorten(panel, int((own_width + SPACING / 2) / 6.2)) for panel in self.panels]}
        if labels := self.labels.get("x"):
            most = self._room_along_x(own_width)
            lists["x"] = [_lines(label, most, 3) if most else shorten(label, 22) for label in labels]
        if labels := self.labels.get("y"):
            lines = min(max(self.height // len(labels) // 14, 1), 3)
            lists["y"] = [_lines(label, (self._margin(width) - 8) // CHARACTER, lines) for label in labels]
        return [{"name": f"{key}_{name}", "value": labels} for name, labels in lists.items() if labels]

    def _room_along_x(self, width: int) -> int:
        """How many characters fit in a line of each label on the x axis, or 0 if the labels must be slanted."""
        most = width // len(self.labels["x"]) // CHARACTER - 1
        return most if most >= min(max(map(len, self.labels["x"])), 10) else 0

    def _margin(self, width: int) -> int:
        return min(self.margin, int(0.42 * width), 170 if len(self.panels) > 1 and "y" in self.free else width)

    def _layout(self, width: int) -> tuple[int, int]:
        """The number of columns, and the width within each panel's axes."""
        shared, own = (0, self._margin(width)) if "y" in self.free else (self._margin(width), 0)
        count, room = max(len(self.panels), 1), width - shared + SPACING
        titles = 6.2 * max(map(len, self.panels), default=0) - SPACING / 2
        least = int(min(max(self.least_width, titles), 1.5 * self.least_width))
        rows = -(-count // max(1, room // (least + own + SPACING)))
        columns = -(-count // rows)  # as few as fill that number of rows
        return columns, max(room // columns - own - SPACING, 80)

    def _fitted(self, name: str, channel: Spec, total: int, key: str) -> Spec:
        """The channel, with an axis that suits the room there is."""
        if not channel.get("axis"):
            return channel
        axis, size = dict(channel["axis"]), self._layout(total)[1] if name == "x" else self.height
        # Vega thins given ticks down to the count.
        axis["tickCount"] = len(axis.get("values", ())) or max(3, round(size / (75 if name == "x" else 45)))
        axis["title"] = None if self.panels else axis["title"] and _lines(axis["title"], int((size + 30) / 5.4), 2)
        if name in self.labels:
            axis["labelExpr"] = label = f"{key}_{name}[datum.value]"
            if name == "y":
                axis["labelOffset"] = {"expr": f"-6.5 * (length({label}) - 1)"}
                axis["minExtent"] = 0 if self.panels else self._margin(total)
            elif not self._room_along_x(size):
                axis |= {"labelAngle": -45, "labelAlign": "right", "labelOverlap": size < 14 * len(self.labels["x"])}
        return channel | {"axis": axis}


def _axis_title(layers: Sequence[Layer], name: str) -> str | None:
    return next((axis["title"] for layer in layers if (axis := layer.encoding.get(name, {}).get("axis"))), None)


def _lines(label: str, most: int, lines: int) -> list[str]:
    """Wrap a label, and cut it in the middle as far as it takes to fit."""
    room = most * lines
    while len(wrapped := textwrap.wrap(shorten(label, room), most)) > lines:
        room -= 2
    return wrapped or [""]


def _unblended(mark: Spec) -> Spec:
    """A mark with an `opacity` is blended as a picture of its own, which makes a PNG ten times as slow."""
    opacity = mark.get("opacity", 1)
    return mark | {"opacity": 1} | ({"fillOpacity": opacity, "strokeOpacity": opacity} if opacity < 1 else {})


def _records(rows: pl.DataFrame, layer: int) -> list[Spec]:
    """JSON has no NaN or infinity, and Vega leaves out a mark with a null."""
    floats = pl.col(pl.Float64)
    return rows.with_columns(pl.when(floats.is_finite()).then(floats.round_sig_figs(10)), layer=layer).to_dicts()
