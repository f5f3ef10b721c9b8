"""How far the posterior moves when the priors or the likelihood are raised to a power near 1.

The method is that of Kallioinen, Paananen, Bürkner and Vehtari (2024), and ArviZ does the sums.
"""

from importlib import import_module

import numpy as np
import polars as pl
from scipy import special

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.prior_scale import on_prior_scale
from stanchion.posterior.blocks import total_log_likelihood

POWERS = (0.99, 1.01)
THRESHOLD = 0.05


def log_prior(draws: Draws) -> Array:
    """Up to a constant, of all but the group effects, whose distribution is part of the model and is not scaled."""
    values = on_prior_scale(draws)
    parts = (block.log_density(np.array([values[name] for name in block.names])) for block in draws.model.blocks)
    return sum(parts, np.zeros(draws.count))


def sensitivity_rows(draws: Draws, design: Design) -> pl.DataFrame:
    varying = np.flatnonzero(np.ptp(draws.population, axis=1) > 0)
    prior, likelihood = (
        _sensitivity(draws.population[varying], component)
        for component in (log_prior(draws), total_log_likelihood(draws, design))
    )
    worry = np.where(likelihood >= THRESHOLD, "prior_data_conflict", "weak_likelihood")
    return pl.DataFrame(
        {
            "parameter": [draws.model.parameter_names[position] for position in varying],
            "prior": prior,
            "likelihood": likelihood,
            "diagnosis": np.where(prior >= THRESHOLD, worry, "none"),
        }
    )


def _sensitivity(values: Array, log_density: Array) -> Array:
    # ArviZ loads xarray and pandas, a second that nothing else should wait for.
    array_stats = import_module("arviz_stats.base").array_stats

    if np.ptp(log_density) < 1e-9:
        return np.zeros(len(values))
    try:
        logs = [array_stats.power_scale_lw(log_density[None], alpha=power) for power in POWERS]
    except ValueError:  # ArviZ cannot smooth a tail of too few draws, or of equal ones, as from a chain that is stuck
        logs = [(power - 1) * log_density[None] for power in POWERS]
    lower, upper = (special.softmax(own) for own in logs)
    result: Array = np.array([array_stats.power_scale_sense(x[None], lower, upper, *POWERS) for x in values])
    return result
