import numpy as np
import pytest
from scipy import stats

from tests.model.study import STUDY, build, study

X, Y, K, W = (np.array(STUDY[name]) for name in "xykw")
SPREAD, SD_X = stats.median_abs_deviation(Y, scale="normal"), X.std(ddof=1)


def arguments(formula, table=None, **request):
    priors = build(formula, table, **request).model.priors
    return {name: pytest.approx(prior.arguments, rel=2e-5, abs=2e-5) for name, prior in priors.items()}


def test_defaults_follow_the_spread_of_the_response_and_of_each_column():
    assert arguments("y ~ x + (x | g)") == {
        "b_Intercept": (3, np.median(Y), SPREAD),
        "b_x": (0, 2.5 * SPREAD / SD_X),
        "sd_g__Intercept": (3, 0, SPREAD),
        "sd_g__x": (3, 0, SPREAD / SD_X),
        "cor_g__Intercept__x": (1,),
        "sigma": (3, 0, SPREAD),
    }


def test_a_log_link_has_fixed_widths_and_a_centre_less_the_offset():
    assert arguments("k ~ x + offset(log(w))", family="poisson") == {
        "b_Intercept": (3, np.log(K.mean()) - np.log(W).mean(), 2.5),
        "b_x": (0, 2.5 / SD_X),
    }


def test_cell_means_stand_for_the_intercept():
    priors = arguments("y ~ 0 + b + (0 + b || g)")
    assert [priors["b_bv"], priors["sd_g__bv"]] == [(3, np.median(Y), SPREAD), (3, 0, SPREAD)]


def test_an_intercept_far_from_the_data_gets_room_for_the_slopes():
    reach = 2.5 * SPREAD / SD_X * (X.mean() + 2000)
    prior = build("y ~ 0 + Intercept + x", study(x=X + 2000)).model.priors["b_Intercept"]
    assert prior.arguments[2] == pytest.approx(np.hypot(SPREAD, reach), rel=2e-5)


@pytest.mark.parametrize("unit", [1, 1e-3])
def test_the_intercept_of_ndt_is_below_the_fastest_response_and_unbounded(unit):
    rt = np.array(STUDY["rt"]) * unit
    prior = build(["rt ~ 1", "ndt ~ 1 + (1 | g)"], study(rt=rt), family="shifted_lognormal").model.priors[
        "b_ndt_Intercept"
    ]
    assert rt.min() / 2 < np.exp(prior.arguments[1]) < rt.min()
    assert not prior.is_bounded
