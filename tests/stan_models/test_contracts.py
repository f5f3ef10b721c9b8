"""What every term, family and residual structure must do, checked without sampling.

A family needs no example here. A term or a structure needs one request, and the first test fails until it has one.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from stanchion.errors import StanchionError
from stanchion.model.families import FAMILIES
from stanchion.model.residuals import RESIDUALS
from stanchion.model.rows import make_design
from stanchion.model.terms import TERMS
from stanchion.model.views import design_of, draws_of
from stanchion.posterior.blocks import as_columns, pointwise
from stanchion.posterior.summaries.effects import default_effect_summaries
from stanchion.services.report.wording import describe
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.stan_models.programs.plain import plain_program, plain_start
from stanchion.storage.draws import read_draws, write_draws
from stanchion.storage.models import StoredModel
from tests.stan_models.examples import build, table, tuned
from tests.stan_models.reference import Probe, log_joint

TERM_CALLS = {"s": "s(w, k = 5)", "mo": "mo(rating)"}
# Each term is tried alone, beside groups in a family that is not normal, and in another parameter's formula.
PLACES = {
    "alone": ("gaussian", ["y ~ {}"]),
    "grouped": ("poisson", ["count ~ x + {} + (x | school)"]),
    "in sigma": ("student", ["y ~ {}", "sigma ~ {}"]),
}
STRUCTURES = {
    "independent": {"formula": ["y ~ x", "count ~ x"], "family": {"y": "student", "count": "poisson"}},
    "rescor": {"formula": ["y ~ x", "sigma ~ w", "w ~ x"]},
}
REQUESTS = {
    f"{function} {place}": {"family": family, "formula": [text.format(call) for text in texts]}
    for function, call in TERM_CALLS.items()
    for place, (family, texts) in PLACES.items()
} | STRUCTURES


@cache
def example(name):
    return build(REQUESTS[name] if name in REQUESTS else family_request(name))


def family_request(name):
    """The first response of the table that the family accepts."""
    for left in ("rating", "yes", "count | trials(tries)", "I(time / (1 + time))"):
        try:
            build(request := {"formula": f"{left} ~ x + (1 | school)", "family": name})
            return request
        except StanchionError:
            continue
    raise AssertionError(f"No column suits the {name} family.")


@pytest.fixture(params=[*REQUESTS, *FAMILIES])
def system(request):
    return example(request.param)


def test_all_that_is_registered_has_an_example():
    assert TERM_CALLS.keys() == TERMS.keys()
    assert [example(name).model.residuals.name for name in STRUCTURES] == list(RESIDUALS)


def test_the_plain_and_the_whitened_program_are_the_model(system):
    rng = np.random.default_rng(0)
    plain = Probe(plain_program(system.model, system.design, normalised=True), system.model)
    whitened = Probe(tuned(system, normalised=True, marginal=False).program, system.model)
    points = plain.stan.unconstrain(plain_start(system, rng, 0.1)), rng.normal(0, 0.3, whitened.stan.n_unconstrained)
    for probe, x in zip((plain, whitened), points, strict=True):
        draws, log_density = probe.log_density(x)
        assert log_density == pytest.approx(log_joint(draws, system.design), abs=1e-4)


def test_the_model_and_its_draws_come_back_from_storage(system, tmp_path):
    stored, draws = StoredModel(system.model, []), prior_draws(system.model, 2, 4, 1)
    read = StoredModel.from_json(stored.to_json())
    assert read == stored
    write_draws(tmp_path / "draws.nc", draws, {"rhat": draws.population[:, 0]}, default_effect_summaries(draws))
    back = read_draws(tmp_path / "draws.nc", read.model)[0]
    np.testing.assert_equal((back.population, back.effects), (draws.population, draws.effects))


def test_a_row_is_coded_alike_whichever_rows_come_with_it(system):
    rows = np.array([40, 3, 7])
    for dpar, X in make_design(system.model, table().take(rows)).X.items():
        np.testing.assert_allclose(X, system.design.X[dpar][rows], atol=1e-12)


def test_every_parameter_has_a_name_of_its_own_a_prior_and_a_sentence(system):
    model = system.model
    assert [name for block in model.blocks for name in block.names] == list(model.parameter_names)
    assert np.isfinite(prior_draws(model, 1, 50, 1).population).all()
    assert all(sentence.endswith(".") for sentence in describe(model))


@pytest.mark.parametrize("name", STRUCTURES)
def test_simulated_rows_follow_the_likelihood_and_each_response_its_own_view(name):
    """For any density q, the mean of q / p over draws from p is 1. Here q is the model at another point."""
    system, rng, count = example(name), np.random.default_rng(1), 40_000
    model, design = system.model, system.design.take(np.zeros(count, dtype=int))
    probe = Probe(tuned(system, marginal=False).program, model)
    near = probe.at(rng.normal(0, 0.7, (2, probe.stan.n_unconstrained)))[0]
    one = replace(near, population=near.population[:, :1])
    y = model.simulate(as_columns(design.response), one.values(design), rng)
    parts = tuple(replace(part, y=own[:, 0]) for part, own in zip(design.response.parts, y, strict=True))
    design = replace(design, response=replace(design.response, parts=parts))
    views = [(draws_of(near, response), design_of(model, design, response)) for response in model.responses]
    for draws, rows in [(near, design), *views]:
        ratios = np.exp(np.diff(pointwise(draws, rows))[:, 0])
        assert ratios.mean() == pytest.approx(1, abs=4 * ratios.std() / np.sqrt(count))
