"""Warm-up for tuned programs, in short rounds that pool what all the chains have seen.

The pilot gives each sd's spread given the others, and misses the ridges between them. So after each round the vector
`x` of all parameters but the group effects is whitened again, if its draws are clearly not standard. Stan's own warm-up
would estimate every group effect's variance too, from one chain's few draws, and do worse than the pilot did.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from stanchion.arrays import Array
from stanchion.posterior.convergence import convergence
from stanchion.stan_models.engines.base import Run, Sample
from stanchion.stan_models.source import Point, Program

ROUNDS = (100, 100, 150, 150)  # iterations
# On a standard normal, NUTS turns back once its steps add up to over pi. A little under this size, it takes 15 steps
# instead of 7, for no more effective draws.
SEVEN_STEPS = 0.48
TOLERANCE = 1.5  # a factor by which a direction's sd may be off, beyond what chance explains


@dataclass(frozen=True)
class Position:
    """A program, and where each of its chains is."""

    program: Program
    starts: list[Point]


def rounds(run: Run) -> list[Run]:
    """Each round adapts a step size and then draws. If the warm-up is left open, these are the most it gets."""
    count = min(ceil(run.warmup / 200), len(ROUNDS))
    lengths = np.diff(np.linspace(0, run.warmup, count + 1).round()) if run.warmup else ROUNDS
    return [
        replace(run, warmup=int(n) - int(n) // 2, draws=int(n) // 2, thin=1, seed=(run.seed + 7919 * r) % 2**31)
        for r, n in enumerate(lengths, 1)
    ]


def last_position(program: Program, sample: Sample) -> Position:
    ends = {name: sample.variable(name)[:, -1] for name in program.coordinates}
    chains = range(len(sample.statistics["lp"]))
    return Position(program, [{name: values[chain] for name, values in ends.items()} for chain in chains])


def rewhitened(position: Position, sample: Sample) -> Position | None:
    """The same points in better coordinates, or None if these are good enough."""
    data = position.program.data
    if "x" not in position.program.coordinates:
        return None
    draws = sample.variable("x")
    x = draws.reshape(-1, draws.shape[2]).T
    variances, directions = np.linalg.eigh(_covariance(x, len(draws)))
    if np.abs(np.log(np.maximum(variances, 1e-9))).max() < 2 * np.log(TOLERANCE):
        return None
    root = np.linalg.cholesky(directions * np.maximum(variances, 0.1) @ directions.T)
    mean = x.mean(axis=1)
    changes = {"x_centre": data["x_centre"] + data["x_root"] @ mean, "x_root": data["x_root"] @ root}
    starts = [start | {"x": np.linalg.solve(root, start["x"] - mean)} for start in position.starts]
    return Position(replace(position.program, data={**data, **changes}), starts)


def pooled_step_size(program: Program, sample: Sample, *, rounded: bool) -> float:
    """The chains' geometric mean. If it may be `rounded`, one that falls just short of `SEVEN_STEPS` is raised to that.

    With many parameters it is their number that holds the step down, far below where a trajectory would diverge.
    """
    step = float(np.exp(np.log(sample.statistics["step_size"][:, -1]).mean()))
    safe = sum(program.coordinates.values()) >= 100 and not sample.statistics["diverging"].any()
    return SEVEN_STEPS if rounded and safe and 0.7 * SEVEN_STEPS < step < SEVEN_STEPS else step


def _covariance(x: Array, chains: int) -> Array:
    """Of (parameters, draws), taking from the draws only what departs from the identity by more than their noise."""
    ess = np.clip(np.nan_to_num(convergence(x, chains).ess_bulk), 4, x.shape[1] / 2)
    sd = np.maximum(x.std(axis=1), 1e-3)
    standard = (x - x.mean(axis=1, keepdims=True)) / sd[:, None]
    correlation = standard @ standard.T / x.shape[1]
    chance = np.sqrt(2 * np.log(10 * len(x)))  # about the largest of a row's errors, in standard errors
    correlation *= np.abs(correlation) > chance / np.sqrt(np.maximum.outer(ess, ess))
    np.fill_diagonal(correlation, 1)
    sd = np.where(np.abs(np.log(sd)) > np.minimum(chance / np.sqrt(2 * ess), 0.4), sd, 1)
    covariance: Array = correlation * np.outer(sd, sd)
    return covariance
