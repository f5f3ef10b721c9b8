"""Estimates that use no prior: least squares, maximum likelihood, the bootstrap, and a separate fit for each group."""
