"""A figure: its charts, its title and its notes, as one Vega-Lite specification."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from stanchion.plots.chart import Chart, Spec
from stanchion.plots.style import CHARACTER, CONFIG

SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json"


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
        """The Vega-Lite specification, about `width` pixels wide."""
        keyed = {f"chart{k}": chart for k, chart in enumerate(self.charts, 1)}
        inner = width - 2 * CONFIG["padding"]
        named = (layer.rows["series"] for chart in self.charts for layer in chart.layers if "series" in layer.rows)
        entry = 45 + CHARACTER * max((len(label) for labels in named for label in labels.unique()), default=0)
        notes = re.sub("`([^`]*)`", r"“\1”", " ".join(self.notes))
        title = {
            "text": textwrap.wrap(self.title, inner // 8, max_lines=3),
            "subtitle": textwrap.wrap(notes, int(inner / 5.4), max_lines=12),
        }
        return {
            "$schema": SCHEMA,
            "description": self.description,
            **({"title": title} if heading and self.title else {}),
            "params": [param for key, chart in keyed.items() for param in chart.params(inner, key)],
            "vconcat": [chart.spec(inner, key) for key, chart in keyed.items()],
            "config": CONFIG
            | {"legend": CONFIG["legend"] | {"columns": max(1, inner // entry), "labelLimit": inner - 40}},
        }
