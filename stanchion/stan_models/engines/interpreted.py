"""stanli, which interprets a program and so needs no compiler."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import lru_cache, partial

import numpy as np
import orjson
import stanli

from stanchion.arrays import Array
from stanchion.model.stan_writer import Point, Program
from stanchion.schemas.sampling import EngineName
from stanchion.stan_models.engines.base import STATISTICS, EngineError, Run, Sample


class Stanli:
    name: EngineName = "stanli"

    def __init__(self, program: Program) -> None:
        try:
            self._model = stanli.Model(mir=_compile(program.code), data=_json(program.data))
        except RuntimeError as error:
            raise EngineError(f"stanli could not build the program: {error}") from error

    def log_density(self, point: Point) -> tuple[float, Array]:
        try:
            return self.unconstrained_log_density(self._model.unconstrain(_json(point)))
        except ValueError:  # out of bounds
            return -np.inf, np.zeros(self._model.n_unconstrained)

    def unconstrained_log_density(self, x: Array) -> tuple[float, Array]:
        try:
            result: tuple[float, Array] = self._model.log_prob_grad(x)
        except RuntimeError:
            return -np.inf, np.zeros(len(x))
        return result

    def sample(self, run: Run, starts: Sequence[Point], cores: int, progress: Callable[[float], None]) -> Sample:
        iterations = run.warmup + run.draws * run.thin
        try:
            with redirect_stdout(_Progress(run.chains * iterations, progress)):
                fit = self._model.sample(
                    chains=run.chains,
                    seed=run.seed,
                    warmup=run.warmup,
                    samples=run.draws * run.thin,
                    thin=run.thin,
                    delta=run.adapt_delta,
                    max_depth=run.max_treedepth,
                    metric="diag_e" if run.adapt_metric else "unit_e",
                    step_size=run.step_size,
                    adapt_engaged=run.warmup > 0,
                    inits=np.array([self._model.unconstrain(_json(start)) for start in starts]),
                    parallel_chains=min(cores, run.chains),
                    refresh=max(iterations // 25, 1),
                )
        except RuntimeError as error:
            raise EngineError(f"stanli could not sample: {error}") from error
        statistics = {ours: fit[theirs].reshape(run.chains, -1) for theirs, ours in STATISTICS.items()}
        return Sample(partial(_variable, fit), statistics)


def _variable(fit: stanli.Fit, name: str) -> Array:
    """A vector is a view. stanli would copy it, and the group effects are most of a fit's memory."""
    values: Array
    match fit.variables[name]:
        case (size,) if size:
            first = fit.names.index(f"{name}[1]")
            values = fit.draws()[:, :, first : first + size]
        case _:
            values = fit.draws(name)
    return values


@lru_cache(maxsize=256)
def _compile(code: str) -> str:
    mir: str = stanli.stan_to_mir(code)
    return mir


def _json(values: Mapping[str, object]) -> str:
    """Twenty times as quick as stanli's own encoding."""
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY, default=lambda array: array.tolist()).decode()


class _Progress(io.TextIOBase):
    """stanli reports progress only by printing it."""

    def __init__(self, total: int, report: Callable[[float], None]) -> None:
        self._total, self._report = total, report
        self._done: dict[str, int] = {}

    def write(self, text: str) -> int:
        if line := re.match(r"Chain \[(\d+)\] Iteration: +(\d+)", text):
            self._done[line[1]] = int(line[2])
            self._report(sum(self._done.values()) / self._total)
        return len(text)
