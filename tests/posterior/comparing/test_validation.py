"""Cross-validation and its repairs, against closed forms. Refits are exact draws, so no sampler is involved."""

import numpy as np
import pytest

from stanchion.posterior.comparing.bridge import bridge
from stanchion.posterior.comparing.repair import Repairer
from stanchion.posterior.comparing.validation import Folds, kfold, psis_loo, repaired_loo
from stanchion.posterior.weights import weighted
from tests.posterior.conjugate import design_of, log_predictive, model_of, posterior


def quiet(share):
    assert 0 <= share <= 1


def repairer(model, design, most_refits=100):
    rng = np.random.default_rng(2)
    return Repairer(design, lambda rows: (posterior(model, rows, rng), True), most_refits, rng)


def loo(model, design, groups=None, most_refits=100):
    draws, mender = posterior(model, design, np.random.default_rng(1)), repairer(model, design, most_refits)
    plain = psis_loo(draws, design, groups, quiet)
    units = np.arange(design.rows) if groups is None else groups
    exact = np.array([log_predictive(model, design, units == u, units != u) for u in range(units.max() + 1)])
    return plain, repaired_loo(draws, plain, groups, mender, quiet), mender, exact


def grouped(per_level, levels=15):
    rng = np.random.default_rng(3)
    g, x = np.repeat(np.arange(levels), per_level), rng.normal(size=levels * per_level)
    return model_of({"g": levels}, sd=3), design_of(
        x + 3 * rng.normal(size=levels)[g] + rng.normal(size=len(g)), x, g=g
    )


def outlier(size):
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(2, 20))
    x[0], y[0] = 4, size
    return model_of({}), design_of(y, x)


def test_rows_with_a_group_each_are_repaired_without_a_refit():
    plain, scores, _, exact = loo(*grouped(1, levels=40), most_refits=0)
    assert plain.elpd.sum() - exact.sum() > 5
    assert set(scores.method) == {"integrated"}
    np.testing.assert_allclose(scores.elpd, exact, atol=0.3)
    assert scores.elpd.sum() == pytest.approx(exact.sum(), abs=0.5)


def test_nested_effects_are_integrated_together():
    rng = np.random.default_rng(5)
    inner, x = np.arange(24), rng.normal(size=24)
    design = design_of(4 * rng.normal(size=24), x, outer=inner // 2, inner=inner)
    _, scores, _, exact = loo(model_of({"outer": 12, "inner": 24}, sd=3, sigma=0.3), design, most_refits=0)
    assert set(scores.method) == {"integrated"}
    np.testing.assert_allclose(scores.elpd, exact, atol=0.15)


def test_a_row_deep_in_the_tail_is_bridged_through_partial_weights():
    plain, scores, mender, exact = loo(*outlier(30))
    assert plain.elpd[0] - exact[0] > 20
    assert scores.method[0] == "bridged" and mender.refits > sum(how == "bridged" for how in scores.method)
    assert scores.elpd[0] == pytest.approx(exact[0], abs=0.6)


def test_past_the_budget_rows_are_marked_and_no_refit_is_wasted():
    _, scores, mender, _ = loo(*outlier(30), most_refits=0)
    assert scores.method[0] == "unreliable" and mender.refits == 0


def test_a_group_left_out_is_scored_jointly():
    model, design = grouped(6)
    _, scores, _, exact = loo(model, design, design.groups["g"].index)
    assert set(scores.method) <= {"integrated", "bridged"}
    np.testing.assert_allclose(scores.elpd, exact, atol=0.15)


@pytest.mark.parametrize(("case", "by_group"), [(grouped(2), False), (grouped(4), True), (outlier(15), False)])
def test_kfold_gives_each_row_its_density_given_the_other_folds(case, by_group):
    model, design = case
    rows = np.arange(design.rows)
    dealt = Folds.of_groups(design, design.groups["g"].index, 5, 1) if by_group else Folds.of_cases(design, 5, 1)
    folds, scores = dealt.folds, kfold(dealt, repairer(model, design), quiet)
    assert "unreliable" not in scores.method
    exact = [log_predictive(model, design, rows == row, folds != folds[row]) for row in rows]
    np.testing.assert_allclose(scores.elpd, exact, atol=0.5)


def test_one_case_of_a_counted_row_is_left_out_and_repaired():
    model, design = outlier(12)
    counts = np.tile([2, 1, 0, 3], 5)
    long, short = design.take(np.repeat(np.arange(20), counts)), weighted(design, counts.astype(float))
    draws = posterior(model, short, np.random.default_rng(1))
    scores = repaired_loo(draws, psis_loo(draws, short, None, quiet), None, repairer(model, short), quiet)
    cases = np.arange(long.rows)
    exact = [log_predictive(model, long, cases == case, cases != case) for case in np.cumsum(counts)[counts > 0] - 1]
    assert scores.method[0] == "bridged" and "unreliable" not in scores.method
    np.testing.assert_allclose(scores.elpd[counts > 0], exact, atol=0.3)


def test_a_billion_cases_are_dealt_without_being_listed():
    dealt = Folds.of_cases(weighted(outlier(0)[1], np.full(20, 5e7)), 10, 1)
    assert np.bincount(dealt.rows, dealt.cases).tolist() == [5e7] * 20
    # Each is binomial, with an sd of 2,121.
    assert 1500 < dealt.cases.std() < 2700


def test_the_bridge_knows_its_error():
    rng = np.random.default_rng(1)

    def between(gap):
        return bridge(*(3 + gap * rng.normal(centre, size=4000) - gap**2 / 2 for centre in (0, gap)))

    value, error = between(3)
    assert abs(value - 3) < 3 * error < 0.3
    assert between(20)[1] > 1
