import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from stanchion.posterior.comparing.ranking import (
    CrossValidation,
    MarginalLikelihoods,
    rank_by_elpd,
    rank_by_evidence,
    stacking_weights,
)

ONCE = np.ones(100, dtype=int)


def test_stacking_gives_each_fit_the_share_of_rows_that_it_alone_explains():
    elpd = np.where(np.arange(3)[:, None] == np.repeat([0, 1, 2], [5, 3, 2]), -1.0, -1e5)
    np.testing.assert_allclose(stacking_weights(elpd, np.ones(elpd.shape[1])), [0.5, 0.3, 0.2], atol=1e-5)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(arrays(float, (4, 12), elements=st.floats(-8, 0)), st.sampled_from([1, 1e4]))
def test_no_fit_would_raise_the_score_of_the_stack(elpd, gap):
    weights = stacking_weights(elpd * gap, np.ones(elpd.shape[1]))
    density = np.exp(gap * (elpd - elpd.max(axis=0)))
    assert weights.sum() == pytest.approx(1) and (weights >= 0).all()
    assert (density / (weights @ density)).mean(axis=1).max() < 1.001


@pytest.mark.parametrize(
    ("lead", "reliable", "strength"),
    [(0.45, True, "clear"), (0.25, True, "suggestive"), (0.15, True, "unclear"), (0.45, False, "withheld")],
)
def test_the_verdict_counts_standard_errors(lead, reliable, strength):
    noise = np.tile([1.0, -1.0], 50)
    rows, verdict = rank_by_elpd(
        [
            CrossValidation("b", "b", np.zeros(100), ONCE, 1, reliable),
            CrossValidation("a", "a", lead + noise, ONCE, 1, True),
        ]
    )
    assert [row.fit for row in rows] == ["a", "b"]
    assert (verdict.strength, verdict.winner) == (strength, "a" if strength in ("clear", "suggestive") else None)


def test_a_steady_trifle_is_no_lead():
    fits = [CrossValidation(name, name, np.full(100, elpd), ONCE, 1, True) for name, elpd in (("a", -1), ("b", -1.001))]
    assert rank_by_elpd(fits)[1].winner is None


@pytest.mark.parametrize(("wider", "strength"), [(4, "clear"), (2, "suggestive"), (-1, "unclear")])
def test_a_bayes_factor_must_hold_as_the_priors_vary(wider, strength):
    errors = np.full(3, 0.01)
    fits = [
        MarginalLikelihoods("a", "a", np.array([5, 5, wider]), errors, True),
        MarginalLikelihoods("b", "b", np.zeros(3), errors, True),
    ]
    assert rank_by_evidence(fits, priors_chosen=True)[1].strength == strength
    assert rank_by_evidence(fits, priors_chosen=False)[1].strength == "withheld"
