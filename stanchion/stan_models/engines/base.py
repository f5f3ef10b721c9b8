"""What an engine does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from stanchion.arrays import Array
from stanchion.model.stan_writer import Point
from stanchion.schemas.sampling import EngineName

# Stan's sampler columns under ArviZ's names.
STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


class EngineError(Exception):
    """The engine could not build or run a program."""


@dataclass(frozen=True)
class Run:
    """The settings of one run of NUTS. Without `adapt_metric`, the metric is the identity throughout."""

    chains: int
    draws: int
    warmup: int
    thin: int
    adapt_delta: float
    max_treedepth: int
    adapt_metric: bool
    seed: int
    step_size: float | None = None  # for a run with no warm-up


@dataclass(frozen=True)
class Sample:
    variable: Callable[[str], Array]  # by name: (chains, draws, *the variable's own shape)
    statistics: Mapping[str, Array]  # (chains, draws)


class Engine(Protocol):
    """A program with its data, ready to run."""

    name: EngineName

    def log_density(self, point: Point) -> tuple[float, Array]:
        """And its gradient, both on Stan's unconstrained scale; -inf if the point is rejected."""
        ...

    def sample(self, run: Run, starts: Sequence[Point], cores: int, progress: Callable[[float], None]) -> Sample: ...
