import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.schemas.posterior import IntervalOptions

VALUES = np.random.default_rng(1).gamma(2, size=(40, 4000))


def test_rows_agree_with_numpy_for_each_probability():
    rows = posterior_rows(VALUES, IntervalOptions(prob=[0.8, 0.99]), {"name": list(range(40))})
    assert rows["name"].to_list() == np.repeat(range(40), 2).tolist()
    for offset, prob in enumerate([0.8, 0.99]):
        lower, median, upper = np.quantile(VALUES, [(1 - prob) / 2, 0.5, (1 + prob) / 2], axis=1)
        wanted = [VALUES.mean(axis=1), VALUES.std(axis=1, ddof=1), median, np.full(40, prob), lower, upper]
        np.testing.assert_allclose(rows.drop("name").to_numpy()[offset::2], np.transpose(wanted))


def test_the_shortest_interval_is_arviz_s():
    rows = posterior_rows(VALUES, IntervalOptions(prob=0.9, interval="hdi"), {})
    np.testing.assert_array_equal(rows.select("lower", "upper").to_numpy(), array_stats.hdi(VALUES, 0.9))


def test_a_constant_is_exact_and_a_large_offset_keeps_the_sd():
    rows = posterior_rows(np.array([np.full(4000, 0.1), 1e9 + VALUES[0]]), IntervalOptions(), {})
    assert rows.row(0) == (0.1, 0, 0.1, 0.95, 0.1, 0.1)
    assert rows["sd"][1] == pytest.approx(VALUES[0].std(ddof=1))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=30),
    st.integers(0, 5),
    st.floats(0.01, 0.999),
    st.sampled_from(["eti", "hdi"]),
)
def test_draws_without_a_value_are_left_out(values, gaps, prob, interval):
    options = IntervalOptions(prob=prob, interval=interval)
    with_gaps = posterior_rows(np.array([[np.nan] * gaps + values]), options, {})
    np.testing.assert_allclose(with_gaps, posterior_rows(np.array([values]), options, {}), atol=1e-6)


def test_a_column_of_the_data_never_replaces_one_of_ours():
    rows = posterior_rows(VALUES[:1], IntervalOptions(), {"row": [1]}, data={"mean": ["a"], "row": ["b"], "*": ["c"]})
    assert rows.columns[:5] == ["row", "data.mean", "data.row", "*", "mean"]
