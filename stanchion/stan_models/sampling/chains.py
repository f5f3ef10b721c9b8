"""The chains of one fit, which keep their places and what they have learnt from one run to the next."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import SamplingError
from stanchion.model.stan_writer import Point, Program
from stanchion.stan_models.engines.base import Engine, Run, Sample
from stanchion.stan_models.programs.choice import Parameterisation
from stanchion.stan_models.sampling.retune import Position, last_position, retuned
from stanchion.stan_models.sampling.schedule import FIRST_ADAPT_DELTA, MOST_WARMUP_DELTA, higher_delta
from stanchion.stan_models.sampling.warmup import (
    MANY,
    is_normal,
    normal_step_size,
    pooled_step_size,
    rounds,
    short_path,
)


class Chains:
    def __init__(
        self, target: Parameterisation, build: Callable[[Program], Engine], count: int, seed: int, cores: int
    ) -> None:
        self.method, self._build, self._cores = target.method, build, cores
        self.engine = build(target.program)
        self._position = Position(target.program, _find_starts(target, self.engine, count, seed))

    def run(
        self, run: Run, progress: Callable[[float], None], *, free_step: bool, free_depth: bool
    ) -> tuple[Sample, Run]:
        """The draws, and the settings that they came to have. With `free_step`, `adapt_delta` is only a first try. With
        `free_depth` as well, paths may be cut short."""
        if run.adapt_metric:
            return self._sample(run, progress), run
        size = sum(self._position.program.coordinates.values())
        may_cut = free_step and free_depth and run.adapt_delta == FIRST_ADAPT_DELTA and size >= MANY
        plan, done, delta = rounds(run), 0, run.adapt_delta
        if may_cut and len(plan) > 1:  # the first round hopes for normals, and is not the last if they disappoint
            plan[0] = replace(plan[0], max_treedepth=short_path(normal_step_size(size))[1])
        total = sum(short.warmup + short.draws for short in plan) + run.draws * run.thin
        for short in plan:
            sample = self._sample(replace(short, adapt_delta=delta), lambda share: None)
            done += short.warmup + short.draws
            progress(done / total)
            self._position = last_position(self._position.program, sample)
            if short is plan[-1]:
                break
            smaller_step = free_step and delta < MOST_WARMUP_DELTA and bool(sample.statistics["diverging"].any())
            delta = higher_delta(delta, int(smaller_step))
            disappointed = short.max_treedepth < run.max_treedepth and not is_normal(sample, size)
            if not (self._retune(sample) or smaller_step or disappointed or run.warmup):
                break
        step, depth = pooled_step_size(sample), run.max_treedepth
        if may_cut and delta == FIRST_ADAPT_DELTA and is_normal(sample, size):
            step, depth = short_path(step)
        main = replace(run, warmup=0, step_size=step, max_treedepth=depth)
        sample = self._sample(main, lambda share: progress(share + (1 - share) * done / total))
        return sample, replace(run, warmup=done, adapt_delta=delta, max_treedepth=depth)

    def extend(self, sample: Sample, run: Run, thin: int, progress: Callable[[float], None]) -> tuple[Sample, Run]:
        """Go on as before, until all the iterations give as many draws at this multiple of the run's thinning."""
        stride = thin // run.thin
        kept = slice(0, run.draws // stride * stride, stride)
        self._position = last_position(self._position.program, sample)
        rest = replace(run, warmup=0, draws=run.draws - run.draws // stride, thin=thin, seed=(run.seed + thin) % 2**31)
        more = self._sample(replace(rest, step_size=pooled_step_size(sample)), progress)

        def variable(name: str) -> Array:
            return np.concatenate([sample.variable(name)[:, kept], more.variable(name)], axis=1)

        statistics = {name: np.c_[first[:, kept], more.statistics[name]] for name, first in sample.statistics.items()}
        return Sample(variable, statistics), replace(run, thin=thin)

    def learn(self, sample: Sample) -> None:
        """Go on from the end of a run, in coordinates that suit its draws."""
        if self.method != "plain":
            self._position = last_position(self._position.program, sample)
            self._retune(sample)

    def _retune(self, sample: Sample) -> bool:
        if better := retuned(self._position, sample, self.engine):
            self._position, self.engine = better, self._build(better.program)
        return better is not None

    def _sample(self, run: Run, progress: Callable[[float], None]) -> Sample:
        return self.engine.sample(run, self._position.starts, self._cores, progress)


def _find_starts(target: Parameterisation, engine: Engine, chains: int, seed: int) -> list[Point]:
    """Where a start is impossible, as with an ndt above some response, it is drawn again nearer the centre."""
    rng, starts = np.random.default_rng(seed), []
    for _ in range(chains):
        for scatter in (*0.5 ** np.arange(8), 0.0):
            point = target.start(rng, scatter)
            log_density, gradient = engine.log_density(point)
            if np.isfinite(log_density) and np.isfinite(gradient).all():
                starts.append(point)
                break
        else:
            raise SamplingError(
                "No parameter values were found at which every row is possible. Check any bounds and constants in the "
                "priors, and that a formula with no intercept can keep each parameter within its range.",
                code="no_starting_point",
            )
    return starts
