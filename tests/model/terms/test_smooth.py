"""The basis of `s()`, and its curve.

mgcv_bases.json has what mgcv 1.9.4 gives for `smooth2random(smoothCon(s(x, k = k), absorb.cons = TRUE,
diagonal.penalty = TRUE), type = 2)`, as brms calls it, on simulated x.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from stanchion.errors import StanchionError
from stanchion.model.rows import make_design
from stanchion.tables.read import from_columns
from tests.model.study import build

BASES = json.loads(Path(__file__).with_name("mgcv_bases.json").read_text())


def table(x):
    return from_columns({"x": np.array(x, dtype=float), "y": np.cos(np.arange(len(x)))})


@pytest.mark.parametrize("case", BASES)
def test_the_basis_is_mgcvs_but_for_the_order_and_signs_of_its_columns(case):
    built = build(f"y ~ s(x, k = {case['k']})", table(case["x"]))
    ours, theirs = built.design.X["mu"][:, 1:], np.c_[case["fixed"], case["penalised"]]
    change = np.linalg.lstsq(theirs, ours)[0]
    np.testing.assert_allclose(theirs @ change, ours, atol=1e-6)
    np.testing.assert_allclose(np.sort(np.abs(change), axis=0)[-1], 1, atol=1e-5)
    np.testing.assert_allclose(change.T @ change, np.eye(len(change)), atol=1e-5)
    assert abs(change[0, 0]) == pytest.approx(1, abs=1e-5)
    new = make_design(built.model, table(case["new"])).X["mu"][:, 1:]
    np.testing.assert_allclose(new, np.roll(case["predicted"], 1, axis=1) @ change, atol=1e-4)


def test_the_origin_and_units_of_the_variable_change_neither_basis_nor_priors():
    x = np.array(BASES[0]["x"])
    plain, moved = build("y ~ s(x)", table(x)), build("y ~ s(x)", table(2000 + x / 365))
    np.testing.assert_allclose(abs(moved.design.X["mu"]), abs(plain.design.X["mu"]), atol=1e-5)
    for name, prior in plain.model.priors.items():
        assert moved.model.priors[name].arguments == pytest.approx(prior.arguments, rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ s(x, k = 40)", "needs 40 distinct values"),
        ("y ~ s(x, k = 2)", "from 3 to"),
        ("y ~ s(x, bs = 'cr')", "thin-plate"),
        ("y ~ x + s(x)", "cannot tell them apart"),
    ],
)
def test_what_cannot_be_smoothed_is_refused(formula, message):
    with pytest.raises(StanchionError, match=message):
        build(formula, table(BASES[0]["x"]))
