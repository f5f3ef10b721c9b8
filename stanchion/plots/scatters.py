"""Shrinkage, likelihood profiles and Pareto k."""

from collections.abc import Sequence

import polars as pl
from scipy import stats

from stanchion.plots.chart import Chart, Layer
from stanchion.plots.marks import distinct, evenly, guide, in_panels, position
from stanchion.plots.style import BLUE, GREY, INK, label_margin, named_axis, number, series

MOST_POINTS = 3000


def shrinkage(rows: pl.DataFrame, terms: Sequence[str]) -> Chart:
    """Each `label`'s estimate `x` (and `y`, of a second term) by each `series`, joined in order."""
    methods = distinct(rows, "series")
    rows = rows.with_columns(step=position("series", methods))
    crowded = rows["label"].n_unique() > 60
    place = {"x": number("x", terms[0], padding=10)}
    if len(terms) == 1:
        rows = rows.with_columns(y="step")
        place["y"] = named_axis("y", range(len(methods)), reverse=True, padding=14)
    else:
        place["y"] = number("y", terms[1], padding=10)
    path = {"type": "line", "color": GREY, "strokeWidth": 0.7, "opacity": 0.25 if crowded else 0.6}
    point = {"type": "point", "filled": True, "size": 16 if crowded else 45, "opacity": 0.7 if crowded else 0.9}
    colour = series(methods, also="shape")
    if len(terms) == 1:
        colour = {
            name: channel | {"legend": None} if "field" in channel else channel for name, channel in colour.items()
        }
    layers = [
        Layer(rows, path, place | {"detail": {"field": "label"}, "order": {"field": "step"}}),
        Layer(rows, point, place | colour | {"tooltip": {"field": "label"}}),
    ]
    if len(terms) == 1:
        return Chart(layers, height=80 * len(methods), margin=label_margin(methods), labels={"y": methods})
    return Chart(layers, height=380)


def profiles(rows: pl.DataFrame, prob: float) -> Chart:
    """The `deviance` at each `value`, in a `panel` for each parameter, and the height that bounds the interval."""
    panels = distinct(rows, "panel")
    rows = in_panels(rows, panels).select("panel", x="value", y="deviance")
    place = {"x": number("x", grid=False, padding=6), "y": number("y", "Deviance", zero=True, nice=True)}
    line = Layer(rows, {"type": "line", "color": BLUE, "strokeWidth": 2, "interpolate": "monotone"}, place)
    limit = guide("y", float(stats.chi2.ppf(prob, 1)), len(panels), INK)
    return Chart([line, limit], panels, height=170, free="x")


def pareto_k(rows: pl.DataFrame, axis: str, limit: float, kinds: Sequence[str]) -> Chart:
    """Each `x`'s k as `y`, marked by its `series`, one of `kinds`. Of very many, the highest and a sample are drawn."""
    if len(rows) > MOST_POINTS:
        rows = pl.concat([rows[evenly(len(rows), MOST_POINTS // 2)], rows.top_k(MOST_POINTS // 2, by="y")])
    present = [kind for kind in kinds if kind in set(rows["series"])]
    place = {"x": number("x", axis, grid=False, padding=8), "y": number("y", "Pareto k", padding=10)}
    place["x"]["axis"] |= {"tickMinStep": 1}
    mark = {"type": "point", "filled": True, "size": 34 if len(rows) < 500 else 12, "opacity": 0.8}
    return Chart([Layer(rows, mark, place | series(present, also="shape")), guide("y", limit, colour=INK)])
