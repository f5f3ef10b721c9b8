"""Legibility with many levels and long labels, read from the drawn SVG."""

import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from stanchion.plots.forests import forest, forests
from stanchion.plots.render import RENDERER


def drawn(levels, width=720, **options):
    """The figure, its width, and the labels of its rows with their heights."""
    labels = [f"The Royal Borough Comprehensive School of Saint Mary, campus {k}" for k in range(levels)]
    x = np.linspace(1, -1, levels)
    rows = pl.DataFrame({"label": labels, "estimate": x, "prob": 0.95, "lower": x - 1, "upper": x + 1})
    figure = forests("Title", "Note.", [forest(rows, "Effect", **options)])
    svg = ElementTree.fromstring(RENDERER.render(figure.spec(width), "svg"))
    texts = [text for text in svg.iterfind(".//{*}text") if "campus" in "".join(text.itertext())]
    heights = [float(re.search(r",([-\d.]+)\)", text.get("transform"))[1]) for text in texts]
    return figure, float(svg.get("width")), ["".join(text.itertext()) for text in texts], np.array(heights)


@pytest.mark.parametrize(("levels", "named", "shown"), [(40, False, 40), (400, False, 20), (100, True, 100)])
@pytest.mark.parametrize("width", [360, 720])
def test_labels_neither_overlap_nor_look_alike(levels, named, shown, width):
    _, drawn_width, labels, heights = drawn(levels, width, named=named)
    assert len(set(labels)) == shown
    assert labels[0].endswith(" 0") and labels[-1].endswith(f" {levels - 1}")
    assert np.diff(heights).min() >= 12
    assert drawn_width == pytest.approx(width, rel=0.08)


def test_of_very_many_levels_a_selection_is_drawn_and_says_so():
    figure, _, labels, _ = drawn(20_000, most=500)
    assert len(figure.charts[0].layers[-1].rows) == 500
    assert "Of 20,000 rows, 500 are drawn" in figure.description
    assert labels[-1].endswith(" 19999")
