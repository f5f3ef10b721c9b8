"""Every question, asked of every family. Answers that come by different routes must agree."""

import numpy as np
import pytest

from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.response_types.binary import Binary
from stanchion.model.response_types.number import Number
from stanchion.posterior.blocks import pointwise
from stanchion.posterior.comparing.integration import neighbourhoods
from stanchion.posterior.comparing.psis import leave_out
from stanchion.services.fitted import open_fit
from tests.posterior.asking import codes, column, records, reply_of, rows_of


def request_for(name):
    rng = np.random.default_rng(1)
    g, arm = np.repeat(np.arange(6), 12), np.tile([0, 1], 36)
    eta = 0.5 * arm + 0.4 * rng.normal(size=6)[g]
    latent, family = eta + 0.5 * rng.normal(size=72), FAMILIES[name]
    if not isinstance(family.response_type, Number):
        y = np.digitize(
            latent + rng.normal(size=72), [0.2] if isinstance(family.response_type, Binary) else [-0.2, 0.7]
        )
    elif TRIALS in family.additions:
        y = rng.binomial(10, 1 / (1 + np.exp(-latent)))
    elif family.support.discrete:
        y = rng.poisson(4 * np.exp(latent))
    else:
        y = 1 / (1 + np.exp(-latent)) if family.support.upper == 1 else np.exp(latent)
    if name.startswith(("zero", "hurdle")):
        y = y * (rng.random(72) > 0.2)
    formula = f"y{' | trials(10)' * (TRIALS in family.additions)} ~ arm + (1 | g)"
    sampler = {"draws": 250, "chains": 4, "adapt_delta": 0.9, "warmup": 150, "thin": 1}
    link = "log" if name == "inverse_gaussian" else None  # under its usual link some groups have no mean
    return {"data": records(y=y, arm=arm, g=g), "formula": formula, "family": name, "link": link, "sampler": sampler}


@pytest.fixture(params=FAMILIES)
def fitted(request, fit):
    return fit(request_for(request.param))


def test_new_responses_average_to_the_mean(api, fitted):
    body = {"aggregate": {"statistic": "mean"}, "draws": 1000}
    for groups in ("all", "marginal"):
        means = column(rows_of(api, fitted, "predictions", body | {"groups": groups}), "draws")
        if fitted["request"]["family"] == "categorical":
            shares = rows_of(api, fitted, "checks", {})
            assert column(shares, "mean") == pytest.approx(means.mean(axis=1), abs=0.01 if groups == "all" else 0.05)
        else:
            (new,) = column(rows_of(api, fitted, "predictions", body | {"groups": groups, "kind": "response"}), "draws")
            ratio = new / (means[0] if len(means) == 1 else np.arange(3) @ means)
            assert ratio.mean() == pytest.approx(1, abs=4 * ratio.std() / np.sqrt(1000))


def test_the_overlap_is_that_of_simulated_responses(api, fitted):
    rows = [{"arm": 0}] * 20 + [{"arm": 1}] * 20
    body = {"data": rows, "kind": "response", "groups": "none", "draws": 1000}
    first, second = column(rows_of(api, fitted, "predictions", body), "draws").reshape(2, 20, -1)
    overlap, ks = rows_of(api, fitted, "overlap", {"by": "arm"})
    # The gap between the pooled distribution functions is at most the mean of each draw's greatest gap.
    pooled = max(
        abs(np.mean(first <= y) - np.mean(second <= y)) for y in np.quantile(first, np.linspace(0.02, 0.98, 25))
    )
    assert pooled - 0.02 < ks["mean"] < pooled + 0.07
    assert overlap["mean"] == pytest.approx(1 - ks["mean"], abs=0.04) and 0 < overlap["observed"] <= 1


def test_shares_lie_between_zero_and_one_and_checks_pass(api, fitted):
    for row in (*rows_of(api, fitted, "r2"), *rows_of(api, fitted, "icc")):
        assert 0 <= row["lower"] < row["upper"] < 1
    assert 0.05 < rows_of(api, fitted, "checks", {})[0]["p_value"] < 0.95
    assert all(0 <= row["prior"] < 1 for row in rows_of(api, fitted, "sensitivity"))
    assert rows_of(api, fitted, "marginal-means", {"by": "arm", "contrast": "reference"})[-1]["mean"] > 0
    assert reply_of(api, fitted, "loo", wait=100)["reliable"]


def test_an_average_over_groups_that_have_no_mean_says_so(api, fit):
    usual = fit(request_for("inverse_gaussian") | {"link": None})
    reply = reply_of(api, usual, "predictions", {"data": [{"arm": 1}], "groups": "marginal"})
    assert "out_of_range" in codes(reply) and 1 < reply["rows"][0]["median"] < 3


def test_integrating_a_group_out_keeps_an_ordinary_row_s_density(service, fitted):
    opened = open_fit(service.context, fitted["id"])
    elpd, *_ = leave_out(pointwise(opened.draws, opened.design), opened.draws.chains)
    row, rows = np.argmax(elpd), np.arange(72)
    (around,) = neighbourhoods(opened.draws, opened.design, rows >= 0, rows == row)
    integrated, k, _ = leave_out(
        -around.log_ratio(opened.draws, 1, 0, np.random.default_rng(1))[None], opened.draws.chains
    )
    assert integrated == pytest.approx(elpd[row], abs=0.04) and k < 0.6
