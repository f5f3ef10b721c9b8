"""Fit a model: sample it, check the draws, and run again with what their symptoms call for."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

from stanchion.errors import SamplingError
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.draws import Draws
from stanchion.model.predictor import Coefficient, Predictor
from stanchion.model.response import Response
from stanchion.model.spec import Model
from stanchion.model.stan_writer import Program
from stanchion.model.submodel import Scalar, Submodel
from stanchion.model.system import System
from stanchion.posterior.summaries.convergence import Convergence, convergence
from stanchion.schemas.common import Notice
from stanchion.schemas.sampling import Attempt, Diagnostics, Sampler
from stanchion.stan_models.engines.base import Engine, EngineError, Run, Sample
from stanchion.stan_models.engines.compiled import CmdStan, is_installed
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.pilot.scoring import PilotFailed
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.stan_models.programs.choice import Parameterisation, plain_parameterisation, tuned_parameterisation
from stanchion.stan_models.sampling.chains import Chains
from stanchion.stan_models.sampling.collect import collect
from stanchion.stan_models.sampling.conflict import strained_scales
from stanchion.stan_models.sampling.health import judge
from stanchion.stan_models.sampling.modes import main_mode
from stanchion.stan_models.sampling.schedule import first_run, next_run, only_lengthens


@dataclass(frozen=True)
class Machine:
    """What a fit may use where it runs. None of it changes the draws."""

    cache: Path  # for compiled programs
    cores: int = 1
    progress: Callable[[float], None] = lambda share: None  # from 0 to 1, and never falling


@dataclass(frozen=True)
class Fit:
    draws: Draws
    convergence: Convergence  # of `draws.population`
    diagnostics: Diagnostics
    notices: tuple[Notice, ...]
    timing: dict[str, float]  # seconds by stage


def fit_model(model: Model, design: Design, sampler: Sampler, machine: Machine) -> Fit:
    fitting = Fitting(sampler, machine)
    system = None if model.prior_only else System(model, design)
    if system is None or not (system.free or system.groups):  # with everything constant, the prior is the posterior
        return fitting.from_priors(model)
    try:
        try:
            chains = fitting.prepare(fitting.tune(system))
        except (PilotFailed, EngineError, SamplingError) as error:
            reason = (
                f"the pilot fit failed: {error}" if isinstance(error, PilotFailed) else "the tuned one would not start"
            )
            message = f"The textbook form of the model was sampled, since {reason}. It is slower, but as exact."
            fitting.notices.append(Notice(code="plain_program", message=message))
            chains = fitting.prepare(plain_parameterisation(system))
        return fitting.sample(system, chains)[0]
    except EngineError as error:
        raise SamplingError(str(error)) from error


class Fitting:
    """The steps of one fit, with their clock and notices."""

    def __init__(self, sampler: Sampler, machine: Machine) -> None:
        self.sampler, self.machine = sampler, machine
        self.notices: list[Notice] = []
        self.problems: list[Notice] = []  # those that no further run would mend
        self.timing: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = perf_counter()
        try:
            yield
        finally:
            self.timing[name] += perf_counter() - began

    def from_priors(self, model: Model) -> Fit:
        run = first_run(self.sampler, model, "prior")
        with self.stage("sampling"):
            draws = prior_draws(model, run.chains, run.draws, run.seed)
        summary = convergence(draws.population, run.chains)
        return self._finish(draws, summary, [judge(draws, summary, run, "prior", None)])

    def tune(self, system: System, *, normalised: bool = False) -> Parameterisation:
        with self.stage("pilot"):
            pilot, self.problems = main_mode(system)
            return tuned_parameterisation(system, pilot, normalised=normalised)

    def prepare(self, target: Parameterisation) -> Chains:
        assert self.sampler.seed is not None
        with self.stage("build"):
            return Chains(target, self._engine, self.sampler.chains, self.sampler.seed, self.machine.cores)

    def sample(self, system: System, chains: Chains) -> tuple[Fit, Sample]:
        rows = 0 if chains.method == "marginal" else system.design.rows * len(system.dpars)
        size = rows + sum(J * K**2 for J, K in system.shapes) + 200
        run, attempts = first_run(self.sampler, system.model, chains.method, size), list[Attempt]()
        start = partial(chains.run, free_step=self.sampler.adapt_delta is None)
        draw: Callable[..., tuple[Sample, Run]] = partial(start, run, free_depth=self.sampler.max_treedepth is None)
        while True:
            with self.stage("sampling"):
                sample, run = draw(partial(self._report, len(attempts)))
            with self.stage("checks"):
                draws = collect(system.model, sample)
                summary = convergence(draws.population, run.chains)
                attempts.append(judge(draws, summary, run, chains.method, chains.engine.name))
            if (again := next_run(self.sampler, run, attempts, size)) is None:
                self.problems = strained_scales(draws) + self.problems
                return self._finish(draws, summary, attempts), sample
            if only_lengthens(run, again, attempts[-1]):
                draw = partial(chains.extend, sample, run, again.thin)
            else:
                chains.learn(sample)
                draw = partial(start, again, free_depth=False)
            del sample, draws

    def _report(self, attempts_before: int, share: float) -> None:
        """The first attempt takes progress to 0.9, the second to 0.99, and so on."""
        self.machine.progress(1 - 0.1**attempts_before * (1 - 0.9 * share))

    def _engine(self, program: Program) -> Engine:
        if self.sampler.engine == "cmdstan":
            return CmdStan(program, self.machine.cache)
        try:
            return Stanli(program)
        except EngineError:
            if self.sampler.engine == "stanli" or not is_installed():
                raise
            return CmdStan(program, self.machine.cache)

    def _finish(self, draws: Draws, summary: Convergence, attempts: list[Attempt]) -> Fit:
        last = attempts[-1]
        problems = self.problems + last.problems
        if len(attempts) > 1:
            message = (
                f"The first run was unhealthy, so the model was sampled {len(attempts)} times; see the diagnostics."
            )
            self.notices.append(Notice(code="resampled", message=message))
        diagnostics = Diagnostics(
            healthy=not problems,
            problems=problems,
            divergences=last.divergences,
            max_rhat=last.max_rhat,
            min_ess_bulk=last.min_ess_bulk,
            min_ess_tail=last.min_ess_tail,
            min_bfmi=last.min_bfmi,
            attempts=attempts,
        )
        return Fit(draws, summary, diagnostics, (*problems, *self.notices), dict(self.timing))


def warm_up() -> None:
    """Fit a tiny model, so that a process's first real fit pays for nothing that loads on first use."""
    prior = Prior("normal", (0, 1))
    model = Model(
        responses=(Submodel(family_name="gaussian", link="identity"),),
        predictors=(
            Predictor(dpar="mu", link="identity", coefficients=(Coefficient(name="b", label="b", prior=prior),)),
        ),
        scalars=(Scalar(name="sigma", dpar="sigma", prior=Prior("normal", (0, 1), lower=0)),),
    )
    design = Design(Response(np.linspace(-1, 1, 9)), {"mu": np.ones((9, 1))}, {}, {})
    fit_model(model, design, Sampler(chains=1, draws=10, warmup=20, adapt_delta=0.8, seed=0), Machine(Path()))
