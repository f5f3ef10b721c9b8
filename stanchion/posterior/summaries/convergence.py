"""R-hat, effective sample sizes and the Monte Carlo error of the mean (Vehtari et al. 2021).

These are ArviZ's estimators, and are tested against it, but work on all parameters at once: ArviZ takes 3 ms for each,
which would be a large part of a small fit.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, special

from stanchion.arrays import Array, Mask

BLOCK = 500_000  # values worked on at a time
FIRST_LAGS = 17


@dataclass(frozen=True)
class Convergence:
    """One entry a parameter, which is NaN for a constant."""

    rhat: Array
    ess_bulk: Array
    ess_tail: Array
    mcse: Array


def convergence(values: Array, chains: int) -> Convergence:
    """The diagnostics of an array (parameters, draws), whose draws run chain after chain."""
    result = np.full((4, len(values)), np.nan)
    varying = np.flatnonzero(values.min(axis=1, initial=np.inf) < values.max(axis=1, initial=-np.inf))
    step = max(BLOCK // values.shape[1], 1)
    for start in range(0, len(varying), step):
        rows = varying[start : start + step]
        with np.errstate(all="ignore"):
            result[:, rows] = _convergence(values[rows], chains)
    return Convergence(*result)


def split_rhat(values: Array, chains: int) -> Array:
    """R-hat without ranks or folding, which is cheap enough for every group effect. NaN for a constant."""
    step = max(BLOCK // values.shape[1], 1)
    with np.errstate(all="ignore"):
        return np.concatenate([_rhat(_split(values[n : n + step], chains)) for n in range(0, len(values), step)])


def relative_efficiency(values: Array, chains: int) -> Array:
    """The effective sample size of each row's mean, as a share of its draws. It is 1 for a constant.

    The sum of autocorrelations mostly ends within a few lags, which are far quicker found one by one than all at once.
    """
    halves = _split(values, chains)
    (*_, n), means = halves.shape, halves.mean(axis=2)
    padded = np.zeros((*halves.shape[:2], n + FIRST_LAGS))
    np.subtract(halves, means[:, :, None], out=padded[:, :, :n])
    flat = padded.reshape(len(values), -1)
    lagged = sliding_window_view(flat, flat.shape[1] - FIRST_LAGS, axis=1)[:, : min(FIRST_LAGS, n)]
    with np.errstate(all="ignore"):
        ess, ended = _geyer(np.vecdot(lagged, lagged[:, :1]) / (2 * chains * n), means, n)
        if (longer := ~ended & np.isfinite(ess)).any():
            ess[longer] = _ess(halves[longer])
    shares: Array = np.where(np.isfinite(ess), ess / values.shape[1], 1)
    return shares


def _convergence(values: Array, chains: int) -> tuple[Array, ...]:
    halves = _split(values, chains)
    ordered = np.sort(values, axis=1)
    low, high = np.quantile(ordered, [0.05, 0.95], axis=1)[:, :, None, None]
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    bulk, below, above, plain = _ess(np.concatenate([scores, halves <= low, halves <= high, halves])).reshape(4, -1)
    return np.fmax(_rhat(scores), _rhat(folded)), bulk, np.fmin(below, above), values.std(axis=1, ddof=1) / plain**0.5


def _split(values: Array, chains: int) -> Array:
    """Halve each chain, leaving out any middle draw: (parameters, 2 * chains, draws / 2)."""
    whole = values.reshape(len(values), chains, -1)
    half = whole.shape[2] // 2
    return np.concatenate([whole[:, :, :half], whole[:, :, -half:]], axis=1)


def _normal_scores(halves: Array) -> Array:
    """The normal scores of the ranks. Ties, which occur whenever NUTS stays put, share their mean rank."""
    flat = halves.reshape(len(halves), -1)
    n, order = flat.shape[1], flat.argsort(axis=1)
    rises = np.diff(np.take_along_axis(flat, order, axis=1), axis=1, prepend=-np.inf, append=np.inf) > 0
    first = np.maximum.accumulate(np.where(rises[:, :-1], np.arange(n), 0), axis=1)
    last = np.minimum.accumulate(np.where(rises[:, 1:], np.arange(n), n)[:, ::-1], axis=1)[:, ::-1]
    table = special.ndtri((np.arange(2 * n - 1) / 2 + 1 - 3 / 8) / (n + 1 / 4))
    scores = np.empty_like(flat)
    np.put_along_axis(scores, order, table[first + last], axis=1)
    return scores.reshape(halves.shape)


def _rhat(halves: Array) -> Array:
    n = halves.shape[2]
    within = halves.var(axis=2, ddof=1).mean(axis=1)
    rhat: Array = np.sqrt((n - 1) / n + halves.mean(axis=2).var(axis=1, ddof=1) / within)
    return rhat


def _ess(halves: Array) -> Array:
    n, means = halves.shape[2], halves.mean(axis=2, keepdims=True)
    size = fft.next_fast_len(2 * n, real=True)
    spectrum = fft.rfft(halves - means, size)
    covariance = fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1), size)[:, :n] / n
    return _geyer(covariance, means[:, :, 0], n)[0]


def _geyer(covariance: Array, means: Array, n: int) -> tuple[Array, Mask]:
    """The ESS by Geyer's initial monotone sequence of sums of pairs of autocorrelations, and whether that ended."""
    chains, within = means.shape[1], covariance[:, :1] * n / (n - 1)
    rho = 1 - (within - covariance) / (covariance[:, :1] + means.var(axis=1, ddof=1, keepdims=True))
    rho[:, 0] = 1
    count = (rho.shape[1] - 1) // 2
    even = rho[:, 0 : 2 * count : 2]
    pairs = even + rho[:, 1 : 2 * count : 2]
    ended = (pairs <= 0).any(axis=1)
    end = np.where(ended, (pairs <= 0).argmax(axis=1), count - 1)[:, None]
    total = np.where(np.arange(count) < end, np.minimum.accumulate(pairs, axis=1), 0).sum(axis=1)
    last_even, last_pair = (np.take_along_axis(a, end, axis=1)[:, 0] for a in (even, pairs))
    time = 2 * total - 1 + np.where((last_even > 0) | (last_pair >= 0), last_even, 0)
    ess: Array = chains * n / np.maximum(time, 1 / np.log10(chains * n))
    return ess, ended
