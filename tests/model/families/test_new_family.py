"""A family with its own addition term and Stan function needs nothing but its entry in the registry."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from stanchion.model.families import FAMILIES
from stanchion.posterior.predicting.marginal_means import predict_grid
from stanchion.posterior.predicting.predictions import Predictions, Quantity
from stanchion.schemas.sampling import Sampler
from stanchion.services.report.wording import describe
from stanchion.stan_models.fit import Machine, fit_model
from stanchion.tables.read import from_columns
from tests.model.families.erlang import Erlang, Stages
from tests.model.study import STUDY, build, changed, refusal, study


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(FAMILIES, Erlang.name, Erlang)


def predict(draws, kind, **columns):
    quantity = Quantity(draws.model, kind)
    predictions = Predictions.of_table(draws, quantity, from_columns(columns), "all", new_levels="refuse", seed=1)
    return predictions.of(slice(None))[:, 0]


def test_it_samples_and_predicts():
    priors = [{"prior": "normal(0, 100)", "class": "Intercept"}]
    built = build("rt | stages(k) ~ 1", family="erlang", priors=priors)
    fit = fit_model(built.model, built.design, Sampler(seed=1), Machine(Path()))
    draws = fit.draws
    assert fit.diagnostics.healthy and not fit.notices

    # With a flat prior on log(mu), 1 / mu is gamma, with the total of the stages as its shape and of the times as rate.
    exact = stats.loggamma(sum(STUDY["k"]), loc=-np.log(sum(STUDY["rt"])))
    assert draws.population[0].mean() == pytest.approx(-exact.mean(), abs=4 * fit.convergence.mcse[0])
    assert draws.population[0].std() == pytest.approx(exact.std(), rel=0.1)

    means = np.outer([1, 30], np.exp(draws.population[0]))
    assert predict(draws, "mean", k=[1, 30]) == pytest.approx(means)
    assert (predict(draws, "response", k=[1, 30]) / means).std(axis=1) == pytest.approx([1, 30**-0.5], rel=0.1)
    _, on_a_grid = predict_grid(draws, study(), Quantity(draws.model), [], {"k": [30]}, None)
    assert on_a_grid.of(slice(None))[0, 0] == pytest.approx(means[1])


def test_its_column_stays_with_its_rows():
    design = build("rt | stages(k) ~ x", study(x=changed("x", r1=None)), family="erlang").design
    assert design.take(slice(2, 5)).response.extras["stages"].tolist() == STUDY["k"][3:6]


def test_the_report_describes_its_term():
    assert "The number of stages is `k`." in describe(build("rt | stages(k) ~ 1", family="erlang").model)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("rt ~ 1", "erlang", "The erlang family needs `stages()`: write `rt | stages(column) ~ ...`."),
        ("rt | stages(w) ~ 1", "erlang", "`w` is not a whole number above 0, as `stages()` needs, in rows 1"),
        ("rt | stages(k) ~ 1", "gamma", "The gamma family takes no `stages()`. Those that do: `erlang`."),
    ],
)
def test_its_term_is_checked(formula, family, message):
    assert message in str(refusal(formula, family=family))


def test_its_term_may_have_a_name_that_is_otherwise_unsupported(monkeypatch):
    assert "`dec()` is not supported" in str(refusal("rt | dec(k) ~ 1", family="erlang"))
    monkeypatch.setattr(Stages, "name", "dec")
    monkeypatch.setattr(Erlang, "scales", FAMILIES["exponential"].scales)
    monkeypatch.setattr(Erlang, "log_density", FAMILIES["exponential"].log_density)
    assert build("rt | dec(k) ~ 1", family="erlang").design.response.extras["dec"].tolist() == STUDY["k"]
