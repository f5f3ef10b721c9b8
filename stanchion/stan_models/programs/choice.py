"""Choose the program that samples a model best, and the points from which its chains start."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from stanchion.model.stan_writer import Point, Program, StanWriter
from stanchion.model.system import System
from stanchion.schemas.sampling import Method
from stanchion.stan_models.pilot.aggregation import lost_constant
from stanchion.stan_models.pilot.scoring import Pilot, PilotFailed
from stanchion.stan_models.programs.marginal import add_marginal, can_marginalise
from stanchion.stan_models.programs.plain import plain_program, plain_start
from stanchion.stan_models.programs.whitened import add_whitened


@dataclass(frozen=True)
class Parameterisation:
    method: Method
    program: Program
    start: Callable[[np.random.Generator, float], Point]  # a random point, scattered by up to a factor of 1


def tuned_parameterisation(
    system: System, pilot: Pilot, *, normalised: bool = False, marginal: bool = True
) -> Parameterisation:
    """Raises `PilotFailed`. The pilot may be of the system's merged rows."""
    stan = StanWriter(normalised=normalised)
    stan.constant = lost_constant(system, pilot.system) if normalised else 0.0
    marginal = marginal and can_marginalise(pilot)
    with np.errstate(all="ignore"):
        (add_marginal if marginal else add_whitened)(stan, pilot)
    program = stan.program()
    if not all(np.isfinite(value).all() for value in program.data.values()):
        raise PilotFailed("its estimates are not finite")

    def start(rng: np.random.Generator, scatter: float) -> Point:
        """Up to two posterior sds from the pilot, so that R-hat can still see trouble."""
        return {name: scatter * rng.uniform(-2, 2, size) for name, size in program.coordinates.items()}

    return Parameterisation("marginal" if marginal else "whitened", program, start)


def plain_parameterisation(system: System) -> Parameterisation:
    return Parameterisation("plain", plain_program(system.model, system.design), partial(plain_start, system))
