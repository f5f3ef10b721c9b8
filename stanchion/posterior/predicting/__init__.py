"""What a fit expects of rows: predictions, marginal means and predictive checks."""
