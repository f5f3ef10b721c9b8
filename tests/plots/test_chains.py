import numpy as np
import pytest
from scipy import signal

from stanchion.plots.chains import RANK_BINS, autocorrelation, rank, trace


def test_autocorrelation_of_an_autoregression():
    draws = signal.lfilter([1], [1, -0.7], np.random.default_rng(1).normal(size=(1, 1, 40_000)))
    lines = autocorrelation(["a"], draws).charts[0].layers[0].rows
    assert lines["y"].to_numpy() == pytest.approx(0.7 ** lines["x"].to_numpy(), abs=0.035)  # four of Bartlett's errors


def test_a_chain_below_the_other_has_all_the_low_ranks():
    lines = rank(["a"], np.arange(400.0).reshape(1, 2, 200)).charts[0].layers[0].rows
    assert lines.filter(series="1")["y"].to_list()[:RANK_BINS] == [20] * 10 + [0] * 10


def test_a_thinned_trace_says_so_and_keeps_its_divergences():
    divergent = np.arange(60_000).reshape(2, -1) == 30_001
    figure = trace(["a"], np.zeros((1, 2, 30_000)), divergent)
    assert "One draw in 4 is shown." in figure.notes
    assert figure.charts[0].layers[1].rows["x"].to_list() == [2]
