"""Fit ordinary analyses with nothing but a formula, and hold each against the truth and against maximum likelihood.

    python -m benchmarks.defaults [KIND ...] [--each N] [--first SEED]

It fails if 95% intervals cover the true coefficients less than 93% of the time in some kind of analysis, beyond Monte
Carlo error, or if a healthy fit lies over one standard error from a well-determined maximum likelihood estimate.
"""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.analyses import KINDS, simulate
from stanchion.classical.estimate import Estimate
from stanchion.classical.maximum import maximise
from stanchion.model.build import Built, build_model
from stanchion.schemas.model import ModelRequest
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.tables.read import from_columns

LEAST_COVERAGE = 0.93
LEVEL = 0.01  # the chance of failing some kind, if all cover just that often


@dataclass(frozen=True)
class Outcome:
    name: str
    covered: np.ndarray  # for each coefficient of the response's formula
    distance: float  # of the furthest coefficient's median from its estimate, in standard errors; NaN if ill-determined
    problems: list[str]


def true_coefficients(built: Built, predictor: np.ndarray) -> np.ndarray:
    X = built.design.X[built.model.predictors[0].dpar]
    if any(p.threshold for p in built.model.family.parameters):  # which take up the constant
        X = np.c_[X, np.ones(len(X))]
    sizes = np.linalg.norm(X, axis=0)
    b = np.linalg.lstsq(X / sizes, predictor, rcond=1e-15)[0] / sizes
    return b[: len(built.model.predictors[0].coefficients)]


def is_well_determined(estimate: Estimate, built: Built) -> bool:
    """At a finite maximum, with the family's own parameters inside their ranges. A group's sd may be 0."""
    trouble = {notice.code for notice in (*estimate.notices, *built.notices)}
    errors = dict(zip(built.model.parameter_names, estimate.se, strict=True))
    inside = all(np.isfinite(errors[scalar.name]) for scalar in built.model.scalars)
    return inside and not trouble & {"not_converged", "no_finite_estimate", "separation"}


@np.errstate(invalid="ignore", divide="ignore")
def analyse(kind: str, seed: int) -> Outcome:
    analysis = simulate(kind, seed)
    built = build_model(ModelRequest(**analysis.request), from_columns(analysis.columns))
    model, fit = built.model, fit_model(built.model, built.design, Sampler(seed=seed), Machine(Path()))
    lower, upper = np.quantile(fit.draws.coefficients(model.predictors[0]), [0.025, 0.975], axis=1)
    truth = true_coefficients(built, analysis.truth)

    estimate, distance = maximise(model, built.design).estimate, np.nan
    if is_well_determined(estimate, built):
        gaps = np.abs(np.median(fit.draws.population, axis=1) - estimate.values) / estimate.se
        distance = np.max(gaps[[name.startswith("b_") for name in model.parameter_names]])
    problems = [problem.code for problem in fit.diagnostics.problems]
    return Outcome(f"{kind} {seed} ({analysis.family})", (lower <= truth) & (truth <= upper), distance, problems)


def coverage(outcomes: Sequence[Outcome]) -> tuple[float, float]:
    """With its standard error. An analysis's coefficients err together, so each analysis is a cluster."""
    hits, counts = np.array([(outcome.covered.sum(), len(outcome.covered)) for outcome in outcomes]).T
    share = hits.sum() / counts.sum()
    clustered = np.linalg.norm(hits - share * counts) / counts.sum()
    return share, max(clustered, np.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / counts.sum()))


def faults(outcomes: Sequence[Outcome], kinds: int = 1) -> list[str]:
    share, error = coverage(outcomes)
    far = [f"{o.name} is {o.distance:.2f} standard errors off" for o in outcomes if o.distance > 1 and not o.problems]
    low = share + stats.norm.isf(LEVEL / kinds) * error < LEAST_COVERAGE
    return far + [f"coverage is {share:.1%}"] * bool(low)


def line(name: str, outcomes: Sequence[Outcome]) -> str:
    (share, error), healthy = coverage(outcomes), [outcome for outcome in outcomes if not outcome.problems]
    distances = [outcome.distance for outcome in healthy if np.isfinite(outcome.distance)]
    return (
        f"| {name} | {len(outcomes)} | {len(healthy)} | {100 * share:.1f} ± {100 * error:.1f} | {len(distances)} "
        f"| {max(distances, default=np.nan):.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--each", type=int, default=20, help="analyses of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--processes", type=int)
    options, everything, wrong = parser.parse_args(), [], []
    print("| Kind | Analyses | Healthy | Coverage, % | Compared | Furthest, in SEs |\n|---|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(options.processes) as pool:
        seeds = range(options.first, options.first + options.each)
        for kind, jobs in [(kind, [pool.submit(analyse, kind, seed) for seed in seeds]) for kind in options.kinds]:
            outcomes = [job.result() for job in jobs]
            print(line(kind, outcomes), flush=True)
            everything += outcomes
            wrong += [f"{kind}: {fault}" for fault in faults(outcomes, len(options.kinds))]
    print(line("all", everything))
    for outcome in (outcome for outcome in everything if outcome.problems):
        print(f"Unhealthy: {outcome.name}: {', '.join(outcome.problems)}")
    sys.exit("\n".join(wrong) or 0)


if __name__ == "__main__":
    main()
