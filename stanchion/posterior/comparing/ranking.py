"""Order fits by a criterion, weigh them, and say in plain words what the order shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
from scipy import optimize, special

from stanchion.arrays import Array, Indices
from stanchion.rounding import finite_or_none
from stanchion.schemas.comparisons import ComparisonRow, Verdict
from stanchion.wording import listing, quote

CLEAR_ERRORS, SUGGESTIVE_ERRORS = 4, 2
CLEAR_FACTOR, SUGGESTIVE_FACTOR = 20, 3  # "strong" and "positive" in Kass and Raftery (1995)


@dataclass(frozen=True)
class CrossValidation:
    fit: str
    name: str
    elpd: Array  # of each independent unit: a case or a group
    counts: Indices  # of the units that each entry stands for
    p_loo: float
    reliable: bool

    @property
    def total(self) -> float:
        return float(self.counts @ self.elpd)


@dataclass(frozen=True)
class MarginalLikelihoods:
    """Log marginal likelihoods and their errors: with the priors as they are, half as wide, and twice as wide."""

    fit: str
    name: str
    values: Array
    errors: Array
    reliable: bool


def finite(value: SupportsFloat) -> float | None:
    """The figure, or None if it is not finite or is one of the huge values that stand for an infinite log density."""
    return finite_or_none(value, limit=1e50)


def standard_error(pointwise: Array, counts: Indices) -> float:
    """The standard error of a sum in which each pointwise value occurs `counts` times."""
    units = counts.sum()
    return float(np.sqrt(units * np.cov(pointwise, fweights=counts))) if units > 1 else np.nan


def stacking_weights(elpd: Array, counts: Indices) -> Array:
    """The mixture of the fits, of shape (fits, units), with the best log score (Yao, Vehtari, Simpson, Gelman 2018)."""
    density, shares = np.exp(elpd - elpd.max(axis=0)), counts / counts.sum()

    # With the sum of the weights as a penalty the optimum has a sum of 1, and only bounds remain as constraints.
    def loss(weights: Array) -> tuple[float, Array]:
        mixture = weights @ density
        return float(weights.sum() - shares @ np.log(mixture)), 1 - density @ (shares / mixture)

    start = np.full(len(elpd), 1 / len(elpd))
    options = {"ftol": 1e-15, "gtol": 1e-9}
    found = optimize.minimize(loss, start, jac=True, bounds=[(1e-12, 2)] * len(elpd), options=options).x
    weights: Array = np.where(found > 1e-9, found, 0)
    return weights / float(weights.sum())


def rank_by_elpd(fits: Sequence[CrossValidation]) -> tuple[list[ComparisonRow], Verdict]:
    fits = sorted(fits, key=lambda fit: -fit.total)
    best, counts = fits[0].elpd, fits[0].counts
    rows = [
        ComparisonRow(
            fit=fit.fit,
            name=fit.name,
            elpd=finite(fit.total),
            se=finite(standard_error(fit.elpd, counts)),
            elpd_diff=finite(counts @ (fit.elpd - best)),
            se_diff=finite(standard_error(fit.elpd - best, counts)),
            p_loo=finite(fit.p_loo),
            looic=finite(-2 * fit.total),
            weight=weight,
            reliable=fit.reliable,
        )
        for fit, weight in zip(fits, stacking_weights(np.array([fit.elpd for fit in fits]), counts), strict=True)
    ]
    return rows, _withheld(rows) or _elpd_verdict(rows)


def rank_by_evidence(
    fits: Sequence[MarginalLikelihoods], *, priors_chosen: bool
) -> tuple[list[ComparisonRow], Verdict]:
    fits = sorted(fits, key=lambda fit: -fit.values[0])
    best = fits[0]
    rows = [
        ComparisonRow(
            fit=fit.fit,
            name=fit.name,
            log_marginal_likelihood=finite(fit.values[0]),
            log_marginal_likelihood_narrower=finite(fit.values[1]),
            log_marginal_likelihood_wider=finite(fit.values[2]),
            mcse=finite(fit.errors[0]),
            log_bayes_factor=finite(fit.values[0] - best.values[0]),
            log_bayes_factor_narrower=finite(fit.values[1] - best.values[1]),
            log_bayes_factor_wider=finite(fit.values[2] - best.values[2]),
            log_bayes_factor_mcse=0 if fit is best else finite(np.hypot(fit.errors[0], best.errors[0])),
            weight=finite(weight),
            reliable=fit.reliable,
        )
        for fit, weight in zip(fits, special.softmax([fit.values[0] for fit in fits]), strict=True)
    ]
    if not priors_chosen:
        return rows, _no_verdict("the models differ in parameters that have default priors")
    return rows, _withheld(rows) or _evidence_verdict(fits)


def _no_verdict(reason: str) -> Verdict:
    return Verdict(winner=None, strength="withheld", message=f"There is no verdict, since {reason}.")


def _withheld(rows: list[ComparisonRow]) -> Verdict | None:
    if doubtful := [row.name for row in rows if not row.reliable]:
        return _no_verdict(f"the figures for {listing(doubtful)} cannot be trusted")
    return _no_verdict("there is only one fit") if len(rows) == 1 else None


def _elpd_verdict(rows: list[ComparisonRow]) -> Verdict:
    """The best must lead every other fit: the next in the table need not be the closest in standard errors."""

    def errors(row: ComparisonRow) -> float:
        # Two runs of one model differ by a trifle with a yet smaller error, which must not pass for a lead.
        return -(row.elpd_diff or 0) / max(row.se_diff or 0, 0.25)

    best, rival = rows[0], min(rows[1:], key=errors)
    lead = f"its elpd is {-(rival.elpd_diff or 0):.1f} higher, with a standard error of {rival.se_diff or 0:.1f}"
    first, second = quote(best.name), quote(rival.name)
    if errors(rival) >= CLEAR_ERRORS:
        return Verdict(
            winner=best.fit, strength="clear", message=f"{first} clearly predicts best. Beside {second}, {lead}."
        )
    if errors(rival) >= SUGGESTIVE_ERRORS:
        message = f"The data suggest that {first} predicts best, but do not settle it. Beside {second}, {lead}."
        return Verdict(winner=best.fit, strength="suggestive", message=message)
    return Verdict(winner=None, strength="unclear", message=f"{first} cannot be told from {second}: {lead}.")


def _evidence_verdict(fits: Sequence[MarginalLikelihoods]) -> Verdict:
    """Judge by the least Bayes factor over all rivals and widths of the priors, less twice its Monte Carlo error."""
    best, rival = fits[:2]
    least = min((best.values - fit.values - 2 * np.hypot(best.errors, fit.errors)).min() for fit in fits[1:])
    given, narrower, wider = (f"{np.exp(x):.3g}" if x < 700 else f"exp({x:.0f})" for x in best.values - rival.values)
    factors = (
        f"Its Bayes factor over {quote(rival.name)} is {given}; with the priors half as wide it is {narrower}, and "
        f"twice as wide {wider}."
    )
    if least >= np.log(CLEAR_FACTOR):
        return Verdict(
            winner=best.fit, strength="clear", message=f"The data clearly favour {quote(best.name)}. {factors}"
        )
    if least >= np.log(SUGGESTIVE_FACTOR):
        message = f"The data favour {quote(best.name)}, but do not settle it. {factors}"
        return Verdict(winner=best.fit, strength="suggestive", message=message)
    message = f"{quote(best.name)} comes first, but not by a margin that holds as the priors vary. {factors}"
    return Verdict(winner=None, strength="unclear", message=message)
