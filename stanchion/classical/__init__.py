"""Maximum likelihood, the bootstrap, and a fit for each group."""
