"""Extra zeros over a base family that has trials, and Stan terms for only some of its rows."""

import numpy as np
import pytest

from stanchion.model.families.base import Options
from stanchion.model.families.binomial import WITH_FAILURES, Binomial
from stanchion.model.families.stan import NONZERO, ZERO, DensityTerm
from stanchion.model.families.zeros import ZI, ZeroInflated
from stanchion.model.links import LOGIT
from stanchion.model.response import Response


class Successes(Binomial):
    def log_zero(self, p):
        return p["trials"] * p.log1m("mu")


class InflatedBinomial(ZeroInflated):
    base_family = Successes
    additions = Binomial.additions
    parameters = (*Binomial.parameters, ZI)


def scales(y):
    return InflatedBinomial(LOGIT, Options()).scales(Response(np.array(y, float), trials=np.full(len(y), 20.0)))


def test_the_base_family_is_given_the_trials():
    found = scales([0] * 30 + [10] * 70)
    assert (found["mu"].centre, found["zi"].centre) == pytest.approx((0.5, 0.3), abs=0.01)


def test_data_that_are_all_zeros_have_scales():
    assert scales([0] * 99)["zi"].centre == pytest.approx(0.995)


def test_a_term_for_some_rows_stays_out_of_the_others():
    response, code = Response(np.array([0.0, 1, 2]), trials=np.full(3, 2.0)), str
    assert DensityTerm(code, WITH_FAILURES).within(NONZERO).rows.test(response).tolist() == [False, True, False]
    assert not DensityTerm(code, ZERO).within(NONZERO).rows.test(response).any()
    assert DensityTerm(code).within(NONZERO).rows == NONZERO
