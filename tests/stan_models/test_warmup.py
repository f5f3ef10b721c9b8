from pathlib import Path

import numpy as np
import pytest
from scipy import special

from stanchion.model.stan_writer import StanWriter
from stanchion.schemas.common import Notice
from stanchion.schemas.sampling import Sampler
from stanchion.stan_models.engines.base import Run
from stanchion.stan_models.engines.interpreted import Stanli
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.stan_models.sampling.retune import Position, last_position, retuned
from stanchion.stan_models.sampling.schedule import first_run, next_run
from stanchion.stan_models.sampling.warmup import normal_step_size, pooled_step_size
from stanchion.tables.read import from_columns
from tests.stan_models.examples import build, example


def normals(x_sds, z_sds):
    source = StanWriter(normalised=True)
    for vector, sds in [(source.standard(len(x_sds)), x_sds), (source.parameter("z", len(z_sds)), z_sds)]:
        source.add("model", f"target += normal_lpdf({vector} | 0, {source.data(f'sd_{len(sds)}', np.array(sds))});")
    return source.program()


def draw(program):
    run = Run(4, 50, 50, 1, 0.8, 10, adapt_metric=False, seed=1)
    starts = [{name: np.zeros(size) for name, size in program.coordinates.items()}] * 4
    return Stanli(program).sample(run, starts, 1, lambda share: None)


def test_standard_normals_allow_the_expected_step_and_are_left_alone():
    program = normals([1.0] * 3, [1.0] * 400)
    sample = draw(program)
    assert pooled_step_size(sample) == pytest.approx(normal_step_size(403), rel=0.25)
    assert retuned(last_position(program, sample), sample, Stanli(program)) is None


def test_retuning_lengthens_the_step_and_keeps_the_density_of_the_chains_places():
    program = normals([1.0, 5.0, 1.0], [0.04] + [1.0] * 20)
    sample = draw(program)
    before = last_position(program, sample)
    after = retuned(before, sample, Stanli(program))
    assert after.program.scales["z"] == pytest.approx([0.2] + [1] * 20, rel=0.2)
    assert pooled_step_size(draw(after.program)) > 3 * pooled_step_size(sample)

    def densities(position: Position):
        return np.array([Stanli(position.program).log_density(start)[0] for start in position.starts])

    volume = np.linalg.slogdet(after.program.data["x_root"])[1]
    volume += sum(np.log(scale).sum() for scale in after.program.scales.values())
    assert densities(after) == pytest.approx(densities(before) + volume)


def test_retuning_a_ridge_keeps_the_normalising_constant():
    source = StanWriter(normalised=True)
    covariance = source.data("covariance", np.array([[4, 3.8], [3.8, 4]]))
    source.add("model", f"target += multi_normal_lpdf({source.standard(2)} | [0, 0]', {covariance});")
    program = source.program()
    sample = draw(program)
    engine = Stanli(retuned(last_position(program, sample), sample, Stanli(program)).program)
    grid = np.arange(-12, 12, 0.25)
    total = special.logsumexp([engine.unconstrained_log_density(np.array([a, b]))[0] for a in grid for b in grid])
    assert total + 2 * np.log(0.25) == pytest.approx(0, abs=1e-3)


def test_many_group_effects_get_short_paths_unless_the_user_or_a_retry_says_otherwise():
    rng = np.random.default_rng(4)
    group = np.repeat(np.arange(400), 4)
    data = from_columns({"y": rng.poisson(np.exp(2 + rng.normal(0, 0.5, 400)[group])), "g": group})
    system = build({"formula": "y ~ 1 + (1 | g)", "family": "poisson"}, data)
    ours, theirs = (
        fit_model(system.model, system.design, Sampler(seed=1, max_treedepth=depth), Machine(Path()))
        for depth in (None, 10)
    )
    (short,), (whole,) = ours.diagnostics.attempts, theirs.diagnostics.attempts
    assert (short.max_treedepth, whole.max_treedepth) == (3, 10)
    assert short.gradients < whole.gradients / 2
    gap = np.abs(ours.draws.population.mean(axis=1) - theirs.draws.population.mean(axis=1))
    assert (gap < 4 * np.hypot(ours.convergence.mcse, theirs.convergence.mcse)).all()
    run = Run(4, 1000, 100, 1, 0.8, 3, adapt_metric=False, seed=1)
    unhealthy = short.model_copy(update={"problems": [Notice(code="high_rhat", message="")]})
    again = next_run(Sampler(seed=1), run, [unhealthy], size=2000)
    assert (again.max_treedepth, again.thin) == (10, 1)


@pytest.mark.parametrize(
    ("draws", "method", "size", "expected"),
    [(None, "whitened", 10**5, 1000), (None, "whitened", 10**6, 500), (1000, "whitened", 10**6, 1000)],
)
def test_a_huge_model_gets_half_the_draws_unless_the_user_set_them(draws, method, size, expected):
    assert first_run(Sampler(seed=1, draws=draws), example("crossed").model, method, size).draws == expected


@pytest.mark.parametrize(("name", "delta"), [("crossed", 0.8), ("distributional", 0.9), ("shifted", 0.98)])
def test_first_adapt_delta_follows_the_formulas(name, delta):
    assert first_run(Sampler(seed=1), example(name).model, "whitened").adapt_delta == delta
