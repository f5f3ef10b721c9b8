import numpy as np
import pytest
from scipy import stats

from tests.classical.simulated import grouped, maximum, named


def test_it_gives_the_t_and_chi_squared_intervals():
    data = grouped(1, levels=3, each=4)
    estimate, line = maximum("y ~ x", data).estimate, stats.linregress(data["x"], data["y"])
    squares = np.sum((data["y"] - line.intercept - line.slope * data["x"]) ** 2)
    assert (
        pytest.approx(
            np.array(
                [
                    stats.t.interval(0.9, 10, line.intercept, line.intercept_stderr),
                    stats.t.interval(0.9, 10, line.slope, line.stderr),
                    np.sqrt(squares / stats.chi2.ppf([0.95, 0.05], 10)),
                ]
            )
        )
        == estimate.limits(0.9).T
    )


def test_a_weight_repeats_its_row():
    data = grouped(2) | {"w": np.arange(96) % 3}
    repeated = {name: np.repeat(column, data["w"]) for name, column in data.items()}
    weighted, plain = maximum("y | weights(w) ~ x", data).estimate, maximum("y ~ x", repeated).estimate
    assert weighted.limits(0.95) == pytest.approx(plain.limits(0.95))


def test_a_constant_coefficient_is_an_offset():
    data = grouped(3)
    held = named(maximum("y ~ x + h", data, priors=[{"prior": "constant(1)", "coef": "x"}]).estimate)
    assert held == pytest.approx(named(maximum("y ~ h + offset(x)", data).estimate) | {"b_x": 1})
