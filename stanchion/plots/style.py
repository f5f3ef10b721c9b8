"""The look that all figures share, and the encodings that they are made of."""

from collections.abc import Iterable, Sequence
from typing import Any

type Channel = dict[str, Any]

INK, GREY, PALE = "#1f2933", "#7b8794", "#cbd2d9"
# Okabe and Ito's palette, which readers with any common colour blindness can tell apart. Its yellow is left out.
BLUE, VERMILION = "#0072b2", "#d55e00"
COLOURS = (BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [12, 3], [1, 4])
# In the order of their colours and shapes, which each keeps in every figure.
METHODS = {"bayes": "Posterior", "ml": "Max. likelihood", "bootstrap": "Bootstrap", "no_pooling": "Separate fits"}
CHARACTER = 6  # the width of one in a label, in pixels

CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 10,
    "aria": False,  # a figure has one description, not one for each mark
    "view": {"stroke": None},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 14,
        "offset": 10,
        "subtitleColor": "#52606d",
        "subtitleFontSize": 11,
        "subtitlePadding": 5,
    },
    "axis": {
        "domainColor": GREY,
        "tickColor": GREY,
        "tickSize": 4,
        "gridColor": "#edf0f2",
        "labelColor": INK,
        "labelFontSize": 11,
        "labelFlush": False,
        "labelLimit": 400,
        "labelSeparation": 6,
        "titleColor": INK,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "titlePadding": 6,
    },
    "header": {
        "labelColor": INK,
        "labelFontSize": 11,
        "labelFontWeight": "bold",
        "labelPadding": 4,
        "titleColor": INK,
        "titleFontSize": 11,
        "titleFontWeight": "normal",
        "titlePadding": 6,
    },
    "legend": {
        "orient": "bottom",
        "direction": "horizontal",
        "labelColor": INK,
        "labelFontSize": 11,
        "titleColor": INK,
        "titleFontSize": 11,
        "titleLimit": 300,
        "symbolOpacity": 1,
        "symbolStrokeWidth": 2,
        "offset": 12,
    },
    "concat": {"spacing": 22},
}


def shorten(label: str, most: int) -> str:
    """Cut in the middle, since long labels tend to share their start or their end."""
    label = " ".join("".join(c if c.isprintable() else " " for c in label).split())
    return label if len(label) <= most else f"{label[: most // 2]}…{label[most // 2 + 1 - most :]}"


def number(field: str, title: str | None = None, *, grid: bool = True, **scale: Any) -> Channel:
    axis = {"title": title, "grid": grid}
    return {"field": field, "type": "quantitative", "scale": {"zero": False, "nice": False} | scale, "axis": axis}


def hidden(field: str, **scale: Any) -> Channel:
    return number(field, **scale) | {"axis": None}


def on(field: str) -> Channel:
    """Encode a field on a channel whose scale and axis are shared with the first layer."""
    return {"field": field, "type": "quantitative"}


def named_axis(field: str, positions: Iterable[int], title: str | None = None, **scale: Any) -> Channel:
    """Whole-numbered positions, labelled from the chart's `labels`."""
    axis = {"title": title, "values": list(positions), "ticks": False, "domain": False}
    return number(field, **scale) | {"axis": axis | {"labelOverlap": False, "labelPadding": 6, "grid": False}}


def label_margin(labels: Iterable[str]) -> int:
    return CHARACTER * max(map(len, labels), default=0) + 8


def series(labels: Sequence[str], title: str | None = None, *, also: str | None = None) -> dict[str, Channel]:
    """Tell the values of the column `series` apart by colour, and `also` by "shape" or "strokeDash"."""
    if len(labels) < 2:
        return {"color": {"value": BLUE}}
    channel: Channel = {"field": "series", "type": "nominal", "title": title}
    if len(labels) > len(COLOURS):
        colours = {"domain": list(labels), "scheme": {"name": "viridis", "extent": [0, 0.9]}}
        return {"color": channel | {"type": "ordinal", "scale": colours}}
    symbol = {"symbolType": "stroke", "symbolSize": 500} if also == "strokeDash" else {}
    channel |= {"legend": symbol}
    methods = list(METHODS.values())
    places = [methods.index(label) for label in labels] if set(labels) <= set(methods) else range(len(labels))
    ranges = {"color": COLOURS} | ({also: SHAPES if also == "shape" else DASHES} if also else {})
    return {
        name: channel | {"scale": {"domain": list(labels), "range": [values[k] for k in places]}}
        for name, values in ranges.items()
    }


def percentages(probs: Iterable[float]) -> str:
    return " and ".join(f"{100 * prob:.4g}%" for prob in sorted(probs))
