"""Find the mode that holds the posterior's mass.

Every chain starts near one pilot, so R-hat cannot see a mode elsewhere. The pilot is therefore run from several starts.
Nearly always they end together. If not, a short chain from each end shows whether it is a mode of its own, and bridge
sampling weighs it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.errors import SamplingError
from stanchion.model.prior_scale import on_prior_scale
from stanchion.model.system import System
from stanchion.numerics.qr import leverages
from stanchion.schemas.common import Notice
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.engines.base import EngineError
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.pilot.aggregation import aggregate, lost_constant
from stanchion.stan_models.pilot.scoring import Pilot, PilotFailed, run_pilot
from stanchion.stan_models.pilot.starts import Start, pooled_start, random_start, unpooled_start
from stanchion.stan_models.programs.choice import tuned_parameterisation
from stanchion.stan_models.programs.marginal import can_marginalise
from stanchion.stan_models.sampling.chains import Chains
from stanchion.stan_models.sampling.collect import collect
from stanchion.stan_models.sampling.conflict import overruled_coefficients
from stanchion.stan_models.sampling.mass import log_mass
from stanchion.stan_models.sampling.schedule import first_run
from stanchion.wording import quote

LARGE = 200_000  # rows times free parameters of the family, beyond which only the two first starts are tried
NEGLIGIBLE = 15  # how far a pilot's rough log mass must lie below the best one's to be dropped unweighed
MOST_ELSEWHERE = 0.025  # of the posterior, which is what a 95% interval leaves out on one side
ROUGH_ERROR = 3  # of a pilot's log mass, where no chain could improve on it
SHORT_RUN = Sampler(chains=1, draws=400, seed=0)


@dataclass(frozen=True)
class _Mode:
    pilot: Pilot
    log_mass: float
    error: float
    draws: Mapping[str, Array]  # on the priors' scale

    def holds(self, point: Mapping[str, float]) -> bool:
        return all(self.draws[name].min() <= value <= self.draws[name].max() for name, value in point.items())

    def end(self) -> dict[str, float]:
        """Where its chain settled, which may be in another mode than it began in."""
        return {name: float(np.median(values[-100:])) for name, values in self.draws.items()}


def main_mode(system: System) -> tuple[Pilot, list[Notice]]:
    """The pilot to sample about, and what is then wrong with the fit whatever its draws show. Raises `PilotFailed`."""
    short = aggregate(system)
    with np.errstate(all="ignore"):
        pilots, data_led = _search(short)
        if len(pilots) > 1:
            pilots.sort(key=lambda pilot: -pilot.log_mass)
            pilots = [pilot for pilot in pilots if pilot.log_mass >= pilots[0].log_mass - NEGLIGIBLE] or pilots
        pilot, doubts = _weigh(system, pilots) if len(pilots) > 1 else (pilots[0], [])
        return pilot, (overruled_coefficients(pilot, data_led) if data_led else []) + doubts


def _search(system: System) -> tuple[list[Pilot], Pilot | None]:
    """The distinct ends of the pilot; and the fit that the data lead to, if the priors are set aside."""
    pilots, failure, data_led = list[Pilot](), PilotFailed(), None

    def set_out(start: Start) -> None:
        nonlocal failure
        try:
            pilot = run_pilot(system, start, known=pilots)
        except PilotFailed as error:
            failure = error
        else:
            pilots.extend([] if any(pilot.is_near(other) for other in pilots) else [pilot])

    set_out(pooled_start(system))
    with suppress(PilotFailed):
        start = unpooled_start(system, pilots[0].as_start() if pilots else pooled_start(system))
        data_led = run_pilot(system, start, known=pilots, flat=range(len(system.free)))
        if not any(data_led.is_near(pilot) for pilot in pilots):
            set_out(data_led.as_start())
    if system.offset.size <= LARGE:
        halves = _halves(pilots[0]) if pilots else []
        # Given its sds, a normal linear model has one mode, unless a prior was given that disagrees with the data.
        is_linear = bool(pilots) and can_marginalise(pilots[0]) and not system.model.predictors[0].terms
        if not (halves or is_linear) or any(prior.given for prior in system.model.priors.values()):
            set_out(random_start(system, np.random.default_rng(0)))
        for rows in halves:
            with suppress(PilotFailed):
                half = System(system.model, system.design.take(rows))
                set_out(run_pilot(half, pooled_start(half), tolerance=2).as_start())
    if not pilots:
        raise failure
    return pilots, data_led


def _halves(pilot: Pilot) -> list[Indices]:
    """The rows below the fit, those above it, and those of least leverage, if the family can disbelieve some rows."""
    system, keys = pilot.system, []
    for own, rows in zip(system.model.responses, system.design.response.each, strict=True):
        if own.family.discounts_rows:
            residuals = rows.y - own.own(system.values(pilot.eta))["mu"]
            X = system.X[system.dpars.index(own.dpars["mu"])]
            keys += [residuals, -residuals, leverages(X)]
    return [np.argsort(key)[: (len(key) + 1) // 2] for key in keys if np.ptp(key)]


def _weigh(system: System, pilots: list[Pilot]) -> tuple[Pilot, list[Notice]]:
    modes: list[_Mode] = []
    for pilot in pilots:
        if not any(mode.holds(pilot.point) for mode in modes):
            mode = _explore(system, pilot)
            modes += [] if any(other.holds(mode.end()) for other in modes) else [mode]
    best, *others = sorted(modes, key=lambda mode: -mode.log_mass)
    if all(
        mode.log_mass - best.log_mass + 2 * np.hypot(mode.error, best.error) < np.log(MOST_ELSEWHERE) for mode in others
    ):
        return best.pilot, []
    here, there = best.end(), others[0].end()
    name = max(here, key=lambda name: abs(here[name] - there[name]) / (best.draws[name].std() + 1e-300))
    share = 1 / np.exp([mode.log_mass - best.log_mass for mode in modes]).sum()
    message = (
        f"The posterior has several modes, which differ most in {quote(name)}. The draws are from the one that seems "
        f"to hold about {share:.0%} of it. Do not rely on the estimates. Look for a prior that disagrees with the "
        "data, or for rows that follow another pattern than the rest."
    )
    return best.pilot, [Notice(code="several_modes", message=message)]


def _explore(system: System, pilot: Pilot) -> _Mode:
    try:
        target = tuned_parameterisation(system, pilot, normalised=True)
        chains = Chains(target, Stanli, count=1, seed=0, cores=1)
        run = first_run(SHORT_RUN, system.model, target.method)
        sample, _ = chains.run(run, lambda share: None, free_step=True, free_depth=True)
        value, error = log_mass(target.program, chains.engine, sample, seed=0)
        if np.isfinite(value + error):
            return _Mode(pilot, value, error, on_prior_scale(collect(system.model, sample)))
    except (PilotFailed, EngineError, SamplingError, np.linalg.LinAlgError):
        pass
    rough = pilot.log_mass + lost_constant(system, pilot.system)
    return _Mode(pilot, rough, ROUGH_ERROR, {name: np.array([value]) for name, value in pilot.point.items()})
