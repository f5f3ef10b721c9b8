"""Cross-validation and marginal likelihoods, by which fits are compared."""
