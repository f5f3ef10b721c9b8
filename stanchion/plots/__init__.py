"""From result tables to Vega-Lite."""
