"""stanli against the reference Stan."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest

from stanchion.errors import SamplingError
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.engines import compiled
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.stan_models.programs.plain import plain_program
from tests.stan_models.examples import REQUESTS, build, example, tuned

needs_cmdstan = pytest.mark.skipif(not compiled.is_installed(), reason="CmdStan is not installed")
RICH = {
    "formula": ["y ~ x + (x |s| school) + (1 | room) + (1 | item)", "sigma ~ w + (1 |s| school)"],
    "family": "student",
}


@needs_cmdstan
@pytest.mark.cmdstan
@pytest.mark.parametrize("request_", [RICH, REQUESTS["nested"]], ids=["whitened", "marginal"])
def test_engines_agree_in_density_gradient_and_posterior(request_, tmp_path):
    system = build(request_)
    target = tuned(system)
    engines = Stanli(target.program), compiled.CmdStan(target.program, tmp_path)
    rng = np.random.default_rng(0)
    for point in (target.start(rng, 1) for _ in range(5)):
        (ours, our_gradient), (theirs, their_gradient) = (engine.log_density(point) for engine in engines)
        assert ours == pytest.approx(theirs, rel=1e-9)
        np.testing.assert_allclose(our_gradient, their_gradient, rtol=1e-7, atol=1e-8)
    one, other = (
        fit_model(system.model, system.design, Sampler(seed=1, engine=name, thin=2), Machine(tmp_path))
        for name in ("stanli", "cmdstan")
    )
    assert other.diagnostics.attempts[-1].engine == "cmdstan"
    assert other.draws.sample_stats["lp"].shape == (4000,)
    gap = one.draws.population.mean(axis=1) - other.draws.population.mean(axis=1)
    assert (np.abs(gap) < 4.5 * np.hypot(one.convergence.mcse, other.convergence.mcse)).all()
    assert len([path for path in tmp_path.iterdir() if not path.suffix]) == 1


@needs_cmdstan
@pytest.mark.parametrize("name", REQUESTS)
def test_cmdstans_compiler_accepts_every_program(name, tmp_path):
    system = example(name)
    for program in (plain_program(system.model, system.design), tuned(system).program):
        (tmp_path / "model.stan").write_text(program.code)
        stanc = Path(cmdstanpy.cmdstan_path()) / "bin" / "stanc"
        result = subprocess.run([stanc, tmp_path / "model.stan"], capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr


@needs_cmdstan
def test_a_program_that_many_want_at_once_is_compiled_once(tmp_path, monkeypatch):
    builds = []

    def compile_slowly(source):
        builds.append(source.read_text())
        subprocess.run(["sleep", "0.2"], check=True)
        return source

    monkeypatch.setattr(cmdstanpy, "compile_stan_file", compile_slowly)
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda code: compiled.executable(code, tmp_path), ["a", "a", "a", "b"]))
    assert sorted(builds) == ["a", "b"]
    assert [path.read_text() for path in paths] == ["a", "a", "a", "b"]


@needs_cmdstan
def test_a_build_that_is_killed_would_leave_nothing_in_the_cache(tmp_path, monkeypatch):
    def look(source):
        assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]
        return source

    monkeypatch.setattr(cmdstanpy, "compile_stan_file", look)
    assert compiled.executable("a", tmp_path).read_text() == "a"


def test_asking_for_a_missing_cmdstan_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    system = example("regression")
    with pytest.raises(SamplingError, match="CmdStan is not installed"):
        fit_model(system.model, system.design, Sampler(seed=1, engine="cmdstan"), Machine(tmp_path))
