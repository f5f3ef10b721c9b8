"""Read what a plot draws from its Vega-Lite specification."""

import polars as pl

from tests.posterior.asking import reply_of


def figure(api, fit, kind, **options):
    return reply_of(api, fit, f"plots/{kind}", format="json", **options)


def marks(spec, mark, chart=0):
    """The rows of each layer that has this mark."""
    chart = spec["vconcat"][chart]
    return [
        pl.DataFrame([row for row in chart["data"]["values"] if row["layer"] == k], infer_schema_length=None)
        for k, layer in enumerate(chart.get("spec", chart)["layer"])
        if layer["mark"]["type"] == mark
    ]
