"""Pages for a browser: upload a file, fit a model, watch it, and compare fits."""
