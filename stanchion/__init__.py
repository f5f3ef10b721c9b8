"""Stanchion fits Bayesian multilevel models over HTTP."""
