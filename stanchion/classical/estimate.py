"""Estimates with their standard errors, and the intervals that follow from them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.parameters.bounds import constrain, derivative, unconstrain
from stanchion.model.spec import Model
from stanchion.schemas.common import Notice

POSITIVE = Prior("uniform", (0, np.inf), lower=0)
CORRELATION = Prior("uniform", (-1, 1), lower=-1, upper=1)


def critical_value(prob: float, df: Array | float = np.inf) -> Array:
    result: Array = special.stdtrit(df, (1 + prob) / 2)
    return result


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Arrays are in the order of the model's `parameter_names`, with NaN for what the data do not determine."""

    model: Model
    values: Array
    se: Array
    log_likelihood: float
    df: float = np.inf  # of the residuals, for least squares
    converged: bool = True
    notices: tuple[Notice, ...] = ()

    @np.errstate(all="ignore")
    def limits(self, prob: float) -> Array:
        """(2, parameters): Wald's interval, on the log or logit scale for a parameter with a limited range."""
        model, reach = self.model, np.array([[-1], [1]]) * critical_value(prob, self.df) * self.se
        limits: Array = self.values + reach
        ranges = {scalar.name: scalar.prior for scalar in model.scalars}
        for grouping in model.groupings:
            ranges |= {effect.sd_name: POSITIVE for effect in grouping.effects}
            ranges |= {name: CORRELATION for block in grouping.blocks for name in block.names}
        for j, name in enumerate(model.parameter_names):
            if name not in ranges or not self.se[j]:
                continue
            if np.isfinite(self.df):  # the one scalar of a linear model is sigma, whose interval is exact
                limits[:, j] = self.values[j] * np.sqrt(
                    self.df / special.chdtri(self.df, [(1 - prob) / 2, (1 + prob) / 2])
                )
            else:
                x = unconstrain(self.values[j], ranges[name])
                limits[:, j] = constrain(x + reach[:, j] / derivative(x, ranges[name]), ranges[name])
        return np.where(np.isfinite(limits), limits, np.nan)


@dataclass(frozen=True)
class GroupEstimate:
    """A grouping's coefficients, each the population effect plus the level's own: (levels, effects)."""

    values: Array
    se: Array
    df: Array | float = np.inf

    def limits(self, prob: float) -> Array:
        reach = critical_value(prob, self.df) * self.se
        return np.array([self.values - reach, self.values + reach])
