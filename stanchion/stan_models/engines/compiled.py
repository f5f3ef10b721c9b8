"""CmdStan, the reference Stan, with a cache of compiled programs that processes can share."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import lazy_loader
import numpy as np
from filelock import FileLock

from stanchion.arrays import Array
from stanchion.model.stan_writer import Point, Program
from stanchion.schemas.sampling import EngineName
from stanchion.stan_models.engines.base import STATISTICS, EngineError, Run, Sample

cmdstanpy = lazy_loader.load("cmdstanpy")  # which takes 0.4 s to import, and most processes never use

DIGITS = 18  # CmdStan's default of 8 would round the draws
logging.getLogger("cmdstanpy").addHandler(logging.NullHandler())  # or it adds a handler that prints each step


def is_installed() -> bool:
    try:
        cmdstanpy.cmdstan_path()
    except ValueError:
        return False
    return True


class CmdStan:
    name: EngineName = "cmdstan"

    def __init__(self, program: Program, cache: Path) -> None:
        if not is_installed():
            raise EngineError("CmdStan is not installed. Set CMDSTAN to its folder, or use the default engine.")
        self._data = program.data
        self._model = cmdstanpy.CmdStanModel(exe_file=executable(program.code, cache))

    def log_density(self, point: Point) -> tuple[float, Array]:
        try:
            row = self._model.log_prob(point, self._data, sig_figs=DIGITS).to_numpy()[0]
        except RuntimeError:
            return -np.inf, np.zeros(0)
        return float(row[0]), row[1:]

    def sample(self, run: Run, starts: Sequence[Point], cores: int, progress: Callable[[float], None]) -> Sample:
        with tempfile.TemporaryDirectory() as output:
            try:
                fit = self._model.sample(
                    self._data,
                    chains=run.chains,
                    seed=run.seed,
                    iter_warmup=run.warmup,
                    iter_sampling=run.draws * run.thin,
                    thin=run.thin,
                    adapt_delta=run.adapt_delta if run.warmup else None,
                    adapt_engaged=run.warmup > 0,
                    step_size=run.step_size,
                    max_treedepth=run.max_treedepth,
                    metric="diag_e" if run.adapt_metric else "unit_e",
                    inits=list(starts),
                    parallel_chains=min(cores, run.chains),
                    output_dir=output,
                    sig_figs=DIGITS,
                    show_progress=False,
                )
            except RuntimeError as error:
                raise EngineError(f"CmdStan could not sample: {str(error).splitlines()[0]}") from error
            columns = fit.method_variables()  # which reads all the output, while it is still there
        progress(1.0)

        def variable(name: str) -> Array:
            values: Array = fit.stan_variable(name)
            return values.reshape(run.chains, run.draws, *values.shape[1:])

        return Sample(variable, {ours: columns[theirs].T for theirs, ours in STATISTICS.items()})


def executable(code: str, cache: Path) -> Path:
    """Compile a program unless it is cached. It is built aside and renamed, so a killed build leaves no half."""
    local = Path(cmdstanpy.cmdstan_path()) / "make" / "local"
    flags = [os.environ.get(name, "") for name in ("CXX", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")]
    identity = [code, cmdstanpy.cmdstan_path(), str(cmdstanpy.cmdstan_version()), *flags]
    identity.append(local.read_text() if local.exists() else "")
    built = cache / hashlib.sha256("\0".join(identity).encode()).hexdigest()
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(built.with_suffix(".lock")):
        if not built.exists():
            with tempfile.TemporaryDirectory() as folder:  # in the job's scratch folder, which goes if it is killed
                stan = Path(folder) / "model.stan"
                stan.write_text(code)
                try:
                    program = cmdstanpy.compile_stan_file(stan)
                except (ValueError, RuntimeError) as error:
                    raise EngineError("CmdStan could not compile the program. Check its C++ toolchain.") from error
                Path(shutil.move(program, built.with_suffix(".part"))).rename(built)
    return built
