"""The distribution of each row: its family's, with any trials, standard error, truncation, censoring and weight.

The arrays of `response` must broadcast against the values. For values of shape (rows, draws), pass
`response.map(lambda a: a[:, None])`.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from stanchion.arrays import Array, Mask
from stanchion.model.families.base import TINY, Family, Values
from stanchion.model.response import Censoring, Response
from stanchion.numerics.logarithms import log1m_exp

UNDERFLOW = -600  # the logarithm of a probability near the least that a number can hold


@np.errstate(all="ignore")
def log_likelihood(family: Family, response: Response, values: Values) -> Array:
    """Of each row, times its weight. It is -inf where a parameter is out of range, and has no transform's Jacobian."""
    p = values.given(response)
    result = family.log_density(response.y, p)
    if response.censoring is not None:
        result = np.array(np.broadcast_to(result, np.broadcast_shapes(result.shape, p.shape)))
        limits = censored_range(family, response)
        for kind in (Censoring.LEFT, Censoring.RIGHT, Censoring.INTERVAL):  # apart, as each needs only some tails
            keep = np.broadcast_to(response.censoring == kind, result.shape)
            start, end = (np.broadcast_to(limit, keep.shape)[keep] for limit in limits)
            result[keep] = _log_censored(family, start, end, _select(p, keep))
    if _is_truncated(response):
        result = result - _log_between(family, *truncation(family, response), p)
    if not (valid := in_range(family, values)).all() or np.isnan(result).any():
        result = np.where(valid & ~np.isnan(result), result, -np.inf)
    return result if response.weights is None else np.where(response.weights > 0, result * response.weights, 0.0)


def in_range(family: Family, values: Values) -> Mask:
    """Where every parameter is one that the family can have."""
    valid = np.array(True)
    for name, link in values.links.items():
        parameter = family.parameter(name)
        if parameter.lower is not None and parameter.can_escape(link):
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
        return mean if family.response_type.mean_categories else np.broadcast_to(mean, p.shape)
    lower, upper = truncation(family, response)
    above_lower = np.where(np.isfinite(lower), family.partial_mean(lower, p), mean)
    above_upper = np.where(np.isfinite(upper), family.partial_mean(upper, p), 0.0)
    mass = np.exp(_log_between(family, lower, upper, p))
    result: Array = np.clip((above_lower - above_upper) / mass, lower, upper)
    # Far out in a tail that difference has no digits left, so the quantile function is integrated instead.
    remote = np.broadcast_to(
        mass <= np.maximum(1e-9 * np.exp(_log_tail(family.log_survival, lower, p, 0.0)), TINY), result.shape
    )
    if remote.any():
        lower, upper = (np.broadcast_to(limit, remote.shape)[remote] for limit in (lower, upper))
        nodes, weights = special.roots_sh_legendre(24)
        result[remote] = weights @ _quantile(family, lower, upper, _select(p, remote), nodes[:, None])
    return result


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
        lower, upper = (np.broadcast_to(limit, y.shape) for limit in truncation(family, response))
        outside = (y <= lower) | (y > upper)
        y[outside] = _draw_between(family, lower[outside], upper[outside], _select(p, outside), rng)
    return y


def _is_truncated(response: Response) -> bool:
    return response.lb is not None or response.ub is not None


def truncation(family: Family, response: Response) -> tuple[Array, Array]:
    """As lower < Y <= upper. A limit that cuts nothing off is infinite, so a finite one is within the support."""
    support = family.support
    lower = np.array(-np.inf) if response.lb is None else np.where(response.lb > support.lower, response.lb, -np.inf)
    upper = np.array(np.inf) if response.ub is None else np.where(response.ub < support.upper, response.ub, np.inf)
    return (np.ceil(lower) - 1, np.floor(upper)) if support.discrete else (lower, upper)


def censored_range(family: Family, response: Response) -> tuple[Array, Array]:
    """What each censored row says, as start < Y <= end within any truncation."""
    lower, upper = truncation(family, response)
    y, censoring = response.y, response.censoring
    end = np.where(censoring == Censoring.RIGHT, upper, y if response.y2 is None else np.minimum(response.y2, upper))
    return np.where(censoring == Censoring.LEFT, lower, y), end


def _select(p: Values, keep: Mask) -> Values:
    return Values({name: np.broadcast_to(a, keep.shape)[keep] for name, a in p.linear.items()}, p.links)


def _log_tail(tail: Callable[[Array, Values], Array], y: Array, p: Values, at_infinity: float) -> Array:
    finite = np.isfinite(y)
    return np.where(finite, tail(y, p), at_infinity) if finite.any() else np.full(y.shape, at_infinity)


def _log_between(family: Family, lower: Array, upper: Array, p: Values) -> Array:
    """log P(lower < Y <= upper), from whichever tail keeps more digits."""
    below_upper, above_lower = _log_tail(family.log_cdf, upper, p, 0.0), _log_tail(family.log_survival, lower, p, 0.0)
    below_lower = _log_tail(family.log_cdf, lower, p, -np.inf) if np.isfinite(upper).any() else -np.inf
    above_upper = _log_tail(family.log_survival, upper, p, -np.inf) if np.isfinite(lower).any() else -np.inf
    return np.where(
        np.isinf(lower) | (np.isfinite(upper) & (below_upper < above_lower)),
        below_upper + log1m_exp(below_lower - below_upper),
        above_lower + log1m_exp(above_upper - above_lower),
    )


def _log_censored(family: Family, start: Array, end: Array, p: Values) -> Array:
    """A tail so remote that it rounds to 0 falls off as the density at its limit does, which then stands in for it.

    A search that starts far from the data would otherwise have no slope to follow.
    """
    result = _log_between(family, start, end, p)
    if (lost := ~(result > -np.inf) & (start < end)).any():
        limits = (start[lost] + family.support.discrete, end[lost])
        nearest = np.fmax(*(_log_tail(family.log_density, y, _select(p, lost), -np.inf) for y in limits))
        result[lost] = np.where(nearest < UNDERFLOW, nearest, result[lost])
    return result


def _draw_between(family: Family, lower: Array, upper: Array, p: Values, rng: np.random.Generator) -> Array:
    """By rejection while that pays, then by inverting the cdf."""
    y, left = np.empty(len(lower)), np.arange(len(lower))
    for _ in range(50):
        y[left] = drawn = family.draw(rng, p)
        if not (outside := (drawn <= lower) | (drawn > upper)).any():
            return y
        left, lower, upper, p = left[outside], lower[outside], upper[outside], _select(p, outside)
    y[left] = _quantile(family, lower, upper, p, 1 - rng.random(len(left)))
    return y


def _quantile(family: Family, lower: Array, upper: Array, p: Values, share: Array) -> Array:
    """Of the distribution between the limits, by halving on the arcsinh scale, which reaches every magnitude."""
    target = _log_between(family, lower, upper, p) + np.log(share)
    low, high = np.arcsinh(np.maximum(lower, -1e100)), np.arcsinh(np.minimum(upper, 1e100))
    whole = np.floor if family.support.discrete else np.positive
    for _ in range(56):
        middle = (low + high) / 2
        reached = _log_between(family, lower, whole(np.sinh(middle)), p) >= target
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return np.clip(whole(np.sinh(high)), lower, upper)
