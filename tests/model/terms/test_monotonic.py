import numpy as np
import pytest

from stanchion.errors import DataError
from stanchion.stan_models.prior_draws import prior_draws
from stanchion.tables.read import from_columns
from tests.model.study import build


def table(x):
    return from_columns({"x": np.array(x), "y": np.cos(np.arange(len(x)))})


def test_each_level_adds_its_share_and_a_whole_number_without_rows_is_still_a_step():
    built = build("y ~ mo(x)", table([1, 2, 5, 4]))
    draws = prior_draws(built.model, 1, 5, 1)
    intercept, step = draws.named(["b_Intercept", "bsp_mox"])
    reached = np.cumsum(np.vstack([np.zeros(5), draws.named(f"simo_mox1[{k}]" for k in (1, 2, 3, 4))]), axis=0)
    eta = draws.linear(built.model.predictors[0], built.design)
    np.testing.assert_allclose(eta, intercept + 4 * step * reached[[0, 1, 4, 3]])


def test_words_follow_their_declared_order_and_need_one():
    words = table(["low", "high", "mid", "low"])
    built = build("y ~ mo(x)", words, factors={"x": {"levels": ["low", "mid", "high"]}})
    assert built.design.X["mu"][:, 1:].tolist() == [[0, 0], [1, 1], [1, 0], [0, 0]]
    with pytest.raises(DataError, match="no known order"):
        build("y ~ mo(x)", words)


def test_two_levels_are_refused():
    with pytest.raises(DataError, match="from 3 to"):
        build("y ~ mo(x)", table([0, 1, 0, 1]))
