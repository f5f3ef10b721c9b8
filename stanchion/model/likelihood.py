"""The distribution of each row: its family's, with any trials, standard error, truncation, censoring and weight.

The arrays of `response` must broadcast against the values. For values of shape (rows, draws), pass
`response.map(lambda a: a[:, None])`.
"""

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.families.base import Family, Values
from stanchion.model.links import log1m_exp
from stanchion.model.response import Censoring, Response


@np.errstate(all="ignore")
def log_likelihood(family: Family, response: Response, values: Values) -> Array:
    """Of each row, times its weight. It is -inf where a parameter is out of range, and has no transform's Jacobian."""
    p, y = values.given(response), response.y
    lower, upper = _limits(family, response)
    result = family.log_density(y, p)
    if (censoring := response.censoring) is not None:
        start = np.where(censoring == Censoring.LEFT, lower, y)
        end = np.where(censoring == Censoring.LEFT, y, upper)
        if response.y2 is not None:
            end = np.where(censoring == Censoring.INTERVAL, response.y2, end)
        result = np.where(censoring == Censoring.NONE, result, _log_between(family, start, end, p))
    if _is_truncated(response):
        result = result - _log_between(family, lower, upper, p)
    if not (valid := in_range(family, values)).all() or np.isnan(result).any():
        result = np.where(valid & ~np.isnan(result), result, -np.inf)
    return result if response.weights is None else np.where(response.weights > 0, result * response.weights, 0.0)


def in_range(family: Family, values: Values) -> Mask:
    """Where every parameter is one that the family can have. Only a link with units can take it outside."""
    valid = np.array(True)
    for name, link in values.links.items():
        parameter = family.parameter(name)
        if not link.unitless and parameter.lower is not None:
            with np.errstate(all="ignore"):
                value = values[name]
            valid = valid & (value >= parameter.lower) & (parameter.upper is None or value <= parameter.upper)
    return valid


@np.errstate(all="ignore")
def expected(family: Family, response: Response, values: Values) -> Array:
    """The mean of a new, uncensored response in each row, within any truncation."""
    p = values.given(response)
    mean = family.mean(p)
    if not _is_truncated(response):
        return mean if family.kind in ("ordinal", "nominal") else np.broadcast_to(mean, p.shape)
    lower, upper = _limits(family, response)
    above_lower = np.where(np.isfinite(lower), family.partial_mean(lower, p), mean)
    above_upper = np.where(np.isfinite(upper), family.partial_mean(upper, p), 0.0)
    return np.clip((above_lower - above_upper) / np.exp(_log_between(family, lower, upper, p)), lower, upper)


@np.errstate(all="ignore")
def simulate(family: Family, response: Response, values: Values, rng: np.random.Generator) -> Array:
    """A new, uncensored response in each row, within any truncation; NaN where a parameter is out of range."""
    p = values.given(response)
    valid = in_range(family, values)
    if valid.all():
        y = np.asarray(family.draw(rng, p), dtype=float)
    else:
        keep, y = np.broadcast_to(valid, p.shape), np.full(p.shape, np.nan)
        y[keep] = family.draw(rng, _select(p, keep))
    if _is_truncated(response):
        lower, upper = (np.broadcast_to(limit, y.shape) for limit in _limits(family, response))
        outside = (y <= lower) | (y > upper)
        y[outside] = _draw_between(family, lower[outside], upper[outside], _select(p, outside), rng)
    return y


def _is_truncated(response: Response) -> bool:
    return response.lb is not None or response.ub is not None


def _limits(family: Family, response: Response) -> tuple[Array, Array]:
    """The truncation as lower < Y <= upper."""
    lower = np.array(-np.inf) if response.lb is None else response.lb
    upper = np.array(np.inf) if response.ub is None else response.ub
    return (np.ceil(lower) - 1, np.floor(upper)) if family.support.discrete else (lower, upper)


def _select(p: Values, keep: Mask) -> Values:
    return Values({name: np.broadcast_to(a, keep.shape)[keep] for name, a in p.linear.items()}, p.links)


def _tails(family: Family, y: Array, p: Values) -> tuple[Array, Array]:
    """log P(Y <= y) and log P(Y > y), for a y that may be infinite."""
    finite = np.isfinite(y)
    cdf, survival = np.where(y > 0, 0.0, -np.inf), np.where(y > 0, -np.inf, 0.0)
    if not finite.any():
        return cdf, survival
    return np.where(finite, family.log_cdf(y, p), cdf), np.where(finite, family.log_survival(y, p), survival)


def _log_between(family: Family, lower: Array, upper: Array, p: Values) -> Array:
    """log P(lower < Y <= upper), from whichever tail keeps more digits."""
    (below_lower, above_lower), (below_upper, above_upper) = _tails(family, lower, p), _tails(family, upper, p)
    return np.where(
        below_upper < above_lower,
        below_upper + log1m_exp(below_lower - below_upper),
        above_lower + log1m_exp(above_upper - above_lower),
    )


def _draw_between(family: Family, lower: Array, upper: Array, p: Values, rng: np.random.Generator) -> Array:
    """By rejection while that pays, then by inverting the cdf."""
    y, left = np.empty(len(lower)), np.ones(len(lower), dtype=bool)
    for _ in range(20):
        y[left] = family.draw(rng, _select(p, left))
        left = (y <= lower) | (y > upper)
    lower, upper, p = lower[left], upper[left], _select(p, left)
    target = _log_between(family, lower, upper, p) + np.log1p(-rng.random(len(lower)))
    low, high = np.arcsinh(np.maximum(lower, -1e100)), np.arcsinh(np.minimum(upper, 1e100))
    whole = np.floor if family.support.discrete else np.positive
    for _ in range(64 if left.any() else 0):  # halving on the arcsinh scale reaches every magnitude
        middle = (low + high) / 2
        reached = _log_between(family, lower, whole(np.sinh(middle)), p) >= target
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    y[left] = np.minimum(np.round(np.sinh(high)) if family.support.discrete else np.sinh(high), upper)
    return y
