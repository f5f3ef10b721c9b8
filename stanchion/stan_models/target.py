"""Choose the program that samples a model best, and the points from which its chains start."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from stanchion.model.system import System
from stanchion.schemas.sampling import Method
from stanchion.stan_models.marginal import add_marginal, can_marginalise
from stanchion.stan_models.pilot import Pilot, PilotFailed
from stanchion.stan_models.plain import plain_program, plain_start
from stanchion.stan_models.shorten import lost_constant
from stanchion.stan_models.source import Point, Program, Source
from stanchion.stan_models.whitened import add_whitened

MOST_EFFECTS = 24  # in one chain of factors: the length of a tuned program grows with the cube of this


@dataclass(frozen=True)
class Target:
    method: Method
    program: Program
    start: Callable[[np.random.Generator, float], Point]  # a random point, scattered by up to a factor of 1


def tuned_target(system: System, pilot: Pilot, *, normalised: bool = False, marginal: bool = True) -> Target:
    """Raises `PilotFailed`. The pilot may be of the system's merged rows."""
    if any(sum(system.shapes[g][1] for g in chain.members) > MOST_EFFECTS for chain in pilot.chains):
        raise PilotFailed(f"a grouping factor has more than {MOST_EFFECTS} effects")
    source = Source(normalised=normalised)
    source.constant = lost_constant(system, pilot.system) if normalised else 0.0
    marginal = marginal and can_marginalise(pilot)
    with np.errstate(all="ignore"):
        (add_marginal if marginal else add_whitened)(source, pilot)
    program = source.program()
    if not all(np.isfinite(value).all() for value in program.data.values()):
        raise PilotFailed("its estimates are not finite")

    def start(rng: np.random.Generator, scatter: float) -> Point:
        """Up to two posterior sds from the pilot, so that R-hat can still see trouble."""
        return {name: scatter * rng.uniform(-2, 2, size) for name, size in program.coordinates.items()}

    return Target("marginal" if marginal else "whitened", program, start)


def plain_target(system: System) -> Target:
    return Target("plain", plain_program(system.model, system.design), partial(plain_start, system))
