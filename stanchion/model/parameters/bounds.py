"""Unconstrained coordinates for bounded parameters, as Stan has them: the log of a distance, or a logit."""

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.numerics.logarithms import log_expit


def constrain(x: Array, prior: Prior) -> Array:
    lower, upper = prior.lower, prior.upper
    if lower is None:
        return x if upper is None else upper - np.exp(x)
    return lower + (np.exp(x) if upper is None else (upper - lower) * special.expit(x))


def unconstrain(value: Array, prior: Prior) -> Array:
    lower, upper = prior.lower, prior.upper
    if lower is None:
        return value if upper is None else np.log(upper - value)
    return np.log(value - lower if upper is None else (value - lower) / (upper - value))


def log_derivative(x: Array, prior: Prior) -> Array:
    """log |d constrain / dx|"""
    if prior.lower is not None and prior.upper is not None:
        return np.log(prior.upper - prior.lower) + log_expit(x) + log_expit(-x)
    return x if prior.is_bounded else np.zeros_like(x)


def derivative(x: Array, prior: Prior) -> Array:
    return np.exp(log_derivative(x, prior)) * (-1 if prior.lower is None and prior.upper is not None else 1)
