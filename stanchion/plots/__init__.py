"""Result tables as Vega-Lite figures, and those as SVG and PNG."""
