"""Numerical methods on bare arrays, which know nothing of models."""
