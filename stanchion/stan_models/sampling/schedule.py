"""The settings of a fit's first run, and of the next one when a run is unhealthy."""

from dataclasses import replace
from math import ceil

from stanchion.model.spec import Model
from stanchion.schemas.sampling import Attempt, Method, Sampler
from stanchion.stan_models.engines.base import Run
from stanchion.stan_models.sampling.health import MIN_ESS

MOST_ATTEMPTS = 4
# A retry starts only if all attempts together should stay within this many gradients, each times the size of the
# model (rows and group effects, times dpars). That is some fifteen minutes of two cores, but the clock has no say.
MOST_WORK = 6e10
DRAWS = 1000
HUGE = 750_000  # the size from which half as many draws, still twice the effective ones needed, save minutes
FIRST_ADAPT_DELTA = 0.8
WALLED_ADAPT_DELTA = 0.98  # with less, a step now and then lands beyond a wall, and the whole run is repeated
ADAPT_DELTAS = (0.9, 0.95, 0.99, 0.999)
MOST_WARMUP_DELTA = 0.95  # a few early divergences do not justify the cost of more
FIRST_TREEDEPTH = 10
MOST_THINNING = 8
NEARLY_ENOUGH = MIN_ESS / 2  # effective draws, with which the chains have mixed and only need more time


def first_run(sampler: Sampler, model: Model, method: Method, size: int = 0) -> Run:
    """A warm-up of 0 stands for as many rounds as a tuned program turns out to need."""
    assert sampler.seed is not None
    warmup = sampler.warmup or (1000 if method == "plain" else 0)
    return Run(
        chains=sampler.chains,
        draws=sampler.draws or (DRAWS // 2 if method == "whitened" and size >= HUGE else DRAWS),
        warmup=warmup,
        thin=sampler.thin or 1,
        adapt_delta=sampler.adapt_delta or _first_delta(model),
        max_treedepth=sampler.max_treedepth or FIRST_TREEDEPTH,
        adapt_metric=method == "plain",
        seed=sampler.seed,
    )


def _first_delta(model: Model) -> float:
    """With a formula for sigma or ndt, the curvature is not the same everywhere, as the pilot takes it to be."""
    predicted = [model.parameter(predictor.dpar) for predictor in model.predictors]
    if any(parameter.floor for parameter in predicted):
        return WALLED_ADAPT_DELTA
    return FIRST_ADAPT_DELTA if all(parameter.main for parameter in predicted) else ADAPT_DELTAS[0]


def next_run(sampler: Sampler, run: Run, attempts: list[Attempt], size: int) -> Run | None:
    """Change what the symptoms call for and the user left to us. None if that is nothing, or the budget is spent.

    A longer run is thinned rather than stored whole, so that the size of a fit is known when it is accepted.
    """
    last, new = attempts[-1], run
    symptoms = {problem.code for problem in last.problems}
    if not symptoms or len(attempts) == MOST_ATTEMPTS:
        return None
    slower = 1.0
    if "divergences" in symptoms and sampler.adapt_delta is None:
        many = last.divergences > run.chains * run.draws / 200
        delta = max(higher_delta(run.adapt_delta, 1 + many), 0.95, (1 + run.adapt_delta) / 2)
        new, slower = replace(new, adapt_delta=delta), 1.5
    ess = _least_ess(last)
    # A smaller step changes how the chains mix, so then only the margin of effective draws counts.
    longer = ess < 2 * MIN_ESS if new != run else bool(symptoms - {"divergences"})
    if run.max_treedepth < FIRST_TREEDEPTH and sampler.max_treedepth is None:  # warm-up had shortened the paths
        new, slower = replace(new, max_treedepth=FIRST_TREEDEPTH), 2 * slower
        longer &= ess < MIN_ESS
    elif longer and last.treedepth_hits > run.chains * run.draws / 20 and sampler.max_treedepth is None:
        new, slower = replace(new, max_treedepth=run.max_treedepth + 2), 2 * slower
    if longer and sampler.thin is None and run.chains * run.draws > MIN_ESS:
        new = replace(new, thin=min(run.thin * min(max(ceil(2 * MIN_ESS / ess), 2), 4), MOST_THINNING))
    if sampler.warmup is None and (new != run or "high_rhat" in symptoms):
        # A tuned program's chains go on from where they are. If that has failed too, the pilot may have misjudged the
        # group effects, and Stan's own warm-up takes over.
        afresh = run.adapt_metric or (len(attempts) > 1 and "divergences" not in symptoms and ess < NEARLY_ENOUGH)
        new = replace(new, warmup=min(max(2 * run.warmup, 1000), 4000) if afresh else 200, adapt_metric=afresh)
    spent = sum(_gradients(a, a.warmup + a.draws * a.thin) for a in attempts)
    expected = slower * _gradients(last, new.warmup + new.draws * new.thin)
    return new if new != run and (spent + expected) * size <= MOST_WORK else None


def only_lengthens(run: Run, again: Run, last: Attempt) -> bool:
    """Whether the next run can be the last one continued, with its draws kept."""
    same = replace(again, thin=run.thin, warmup=run.warmup) == run and not run.adapt_metric
    mixed = not last.divergences and _least_ess(last) >= NEARLY_ENOUGH
    return same and mixed and again.thin > run.thin and again.thin % run.thin == 0


def higher_delta(delta: float, rungs: int) -> float:
    ladder = [delta, *(higher for higher in ADAPT_DELTAS if higher > delta)]
    return ladder[min(rungs, len(ladder) - 1)]


def _least_ess(attempt: Attempt) -> float:
    return min(attempt.min_ess_bulk or 1, attempt.min_ess_tail or 1)


def _gradients(attempt: Attempt, iterations: int) -> float:
    """What so many iterations of every chain would take at this attempt's rate."""
    return attempt.gradients / attempt.draws * iterations
