"""From a formula, a table and priors to one frozen model."""
