"""Mend a tuned program's coordinates from draws, pooling what all the chains have seen.

The pilot gives each sd's spread given the others, and misses the ridges between them. So the vector `x` of all
parameters but the group effects is whitened again, if its draws are clearly not standard. An element whose gradient is
far from standard, as in a funnel or beside a wall, would hold every other one to a short step, so it is scaled down.
Stan's own warm-up would estimate every variance from one chain's few draws, and do worse than the pilot did.
"""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from stanchion.arrays import Array
from stanchion.model.stan_writer import Point, Program
from stanchion.posterior.summaries.convergence import convergence
from stanchion.stan_models.engines.base import Engine, Sample

TOLERANCE = 1.5  # a factor by which a scale may be off, beyond what chance explains
QUICK = 16  # steps an iteration, up to which no element can be stiff enough to look for
MOST_GRADIENTS = 200


@dataclass(frozen=True)
class Position:
    """A program, and where each of its chains is."""

    program: Program
    starts: list[Point]


def last_position(program: Program, sample: Sample) -> Position:
    ends = {name: sample.variable(name)[:, -1].copy() for name in program.coordinates}
    chains = range(len(sample.statistics["lp"]))
    return Position(program, [{name: values[chain] for name, values in ends.items()} for chain in chains])


def retuned(position: Position, sample: Sample, engine: Engine) -> Position | None:
    """The same points in better coordinates, or None if these are good enough."""
    program, data = position.program, dict(position.program.data)
    scales = dict(program.scales)
    starts = [{name: scale * start[name] for name, scale in scales.items()} for start in position.starts]
    troubled = sample.statistics["n_steps"].mean() > QUICK or sample.statistics["diverging"].any()
    gradients = _gradients(program, sample, engine) if troubled else {}
    moments = _moments(scales["x"] * sample.variable("x")) if "x" in scales else None
    if moments:
        mean, root = moments
        data |= {"x_centre": data["x_centre"] + data["x_root"] @ mean, "x_root": data["x_root"] @ root}
        starts = [start | {"x": np.linalg.solve(root, start["x"] - mean)} for start in starts]
        if gradients:
            gradients["x"] @= root
    for name, part in gradients.items():
        # Half-way, on the log scale, from the element's spread to its spread given all the others.
        stiffness = np.sqrt(np.mean(part**2, axis=0))
        scales[name] = scales[name].clip(max=np.where(stiffness > TOLERANCE, stiffness**-0.5, 1.0))
    if not moments and all((TOLERANCE * scales[name] > scale).all() for name, scale in program.scales.items()):
        return None
    starts = [{name: start[name] / scale for name, scale in scales.items()} for start in starts]
    return Position(replace(program, data=data).scaled(scales), starts)


def _gradients(program: Program, sample: Sample, engine: Engine) -> dict[str, Array]:
    """In each sampled vector times its scale, (points, elements), at some of the draws."""
    draws = {name: sample.variable(name) for name in program.coordinates}
    places = list(np.ndindex(sample.statistics["lp"].shape))
    points = ({name: x[place] for name, x in draws.items()} for place in places[:: ceil(len(places) / MOST_GRADIENTS)])
    whole = np.array([gradient for value, gradient in map(engine.log_density, points) if np.isfinite(value)])
    parts = np.split(whole, np.cumsum(list(program.coordinates.values()))[:-1], axis=1)
    return {name: part / scale for (name, scale), part in zip(program.scales.items(), parts, strict=True)}


def _moments(draws: Array) -> tuple[Array, Array] | None:
    """The mean, and a root of the covariance, of (chains, draws, parameters), if they are clearly not standard."""
    x = draws.reshape(-1, draws.shape[2]).T
    variances, directions = np.linalg.eigh(_covariance(x, len(draws)))
    if np.abs(np.log(np.maximum(variances, 1e-9))).max() < 2 * np.log(TOLERANCE):
        return None
    return x.mean(axis=1), directions * np.sqrt(np.maximum(variances, 0.1)) @ directions.T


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
