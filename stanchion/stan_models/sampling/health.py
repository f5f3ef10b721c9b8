"""Judge a run, and say in plain words what is wrong with it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from stanchion.arrays import Array
from stanchion.model.draws import Draws
from stanchion.posterior.summaries.convergence import Convergence, split_rhat
from stanchion.schemas.common import Notice
from stanchion.schemas.sampling import Attempt, EngineName, Method
from stanchion.stan_models.engines.base import Run
from stanchion.wording import quote

MAX_RHAT = 1.01
MIN_ESS = 400
MIN_BFMI = 0.3


def judge(draws: Draws, summary: Convergence, run: Run, method: Method, engine: EngineName | None) -> Attempt:
    """Draws that come from no engine are independent and exact, so nothing is wrong with them."""
    statistics, names = draws.sample_stats, draws.model.parameter_names
    divergences = int(np.sum(statistics.get("diverging", 0)))
    hits = int(np.sum(statistics.get("tree_depth", np.zeros(1)) >= run.max_treedepth))
    by_grouping = [split_rhat(effects.reshape(-1, draws.count), draws.chains) for effects in draws.effects.values()]
    effects = np.concatenate([np.zeros(0), *by_grouping])
    ess = np.fmin(summary.ess_bulk, summary.ess_tail)
    problems = {}
    if divergences:
        problems["divergences"] = (
            f"{divergences:,} of {draws.count:,} draws diverged, so part of the posterior may be missing. Try an "
            f"`adapt_delta` above {run.adapt_delta:g}, narrower priors, or fewer group effects."
        )
    stuck = [n for n, r in zip(names, summary.rhat, strict=True) if np.isnan(r) and not _is_fixed(draws, n)]
    if stuck or np.any(summary.rhat > MAX_RHAT):
        symptom = (
            f"{quote(stuck[0])} never moved" if stuck else _worst("R-hat", summary.rhat, names, np.nanargmax, ".4g")
        )
        problems["high_rhat"] = (
            f"The chains disagree: {symptom}, where R-hat should be at most {MAX_RHAT}. Do not rely on the estimates. "
            "Try more `warmup` and `draws`, or narrower priors."
        )
    elif np.any(effects > (limit := effects_limit(len(effects), draws.chains))):
        problems["high_rhat"] = (
            f"The chains disagree about the group effects: R-hat reaches {np.nanmax(effects):.4g}, where it should be "
            f"at most {limit:.3f} for so many. Try more `warmup` and `draws`."
        )
    if np.any(ess < MIN_ESS):
        problems["low_ess"] = (
            f"The estimates are imprecise: {_worst('the effective sample size', ess, names, np.nanargmin, '.0f')}, "
            f"where it should be at least {MIN_ESS}. Try more `draws`"
            + (f", and a `max_treedepth` above {run.max_treedepth}, which {hits:,} draws reached." if hits else ".")
        )
    bfmi = energy_bfmi(statistics["energy"], draws.chains) if "energy" in statistics else np.zeros(0)
    if np.any(bfmi < MIN_BFMI):
        problems["low_bfmi"] = (
            f"A chain is slow to reach the posterior's tails: its E-BFMI is {np.nanmin(bfmi):.2f}, "
            f"where it should be at least {MIN_BFMI}. Try a larger `thin`, narrower priors, or fewer group effects."
        )
    return Attempt(
        method=method,
        engine=engine,
        chains=run.chains,
        draws=run.draws,
        warmup=run.warmup,
        thin=run.thin,
        adapt_delta=run.adapt_delta,
        max_treedepth=run.max_treedepth,
        gradients=int(np.sum(statistics.get("n_steps", 0))),
        divergences=divergences,
        treedepth_hits=hits,
        max_rhat=_extreme(np.max, summary.rhat),
        min_ess_bulk=_extreme(np.min, summary.ess_bulk),
        min_ess_tail=_extreme(np.min, summary.ess_tail),
        max_rhat_effects=_extreme(np.max, effects),
        min_bfmi=_extreme(np.min, bfmi),
        problems=[Notice(code=code, message=message) for code, message in problems.items() if engine],
    )


@np.errstate(all="ignore")
def energy_bfmi(energy: Array, chains: int) -> Array:
    """Each chain's estimated Bayesian fraction of missing information (Betancourt 2016)."""
    energy = energy.reshape(chains, -1)
    bfmi: Array = np.square(np.diff(energy)).mean(axis=1) / energy.var(axis=1, ddof=1)
    return bfmi


def effects_limit(count: int, chains: int) -> float:
    """The R-hat that one of so many effects would pass once in a hundred fits, if each had just enough effective draws:
    ESS (R-hat^2 - 1) is then about chi-squared, with a degree of freedom less than there are half chains."""
    return max(MAX_RHAT, float(np.sqrt(1 + stats.chi2.isf(0.01 / max(count, 1), 2 * chains - 1) / MIN_ESS)))


def _is_fixed(draws: Draws, name: str) -> bool:
    return draws.model.priors[name].is_constant


def _worst(what: str, values: Array, names: tuple[str, ...], pick: Callable[[Array], Any], form: str) -> str:
    at = int(pick(values))
    return f"{what} of {quote(names[at])} is {values[at]:{form}}"


def _extreme(pick: Callable[[Array], Any], values: Array) -> float | None:
    finite = values[np.isfinite(values)]
    return float(pick(finite)) if len(finite) else None
