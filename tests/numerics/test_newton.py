import numpy as np
import pytest

from stanchion.numerics.newton import bounded_step, maximise_each


def test_a_step_is_newtons_within_the_radius_and_uphill_beyond_it():
    gradient, curvature = np.array([1.0, 2]), np.array([[2.0, 1], [1, 3]])
    assert bounded_step(gradient, curvature, radius=10) == pytest.approx(np.linalg.solve(curvature, gradient))
    assert bounded_step(gradient, np.diag([-4.0, 0]), radius=3) == pytest.approx([0.25, 3])


def test_each_problem_reaches_its_own_maximum_although_full_steps_overshoot():
    counts = np.array([1.0, 7, 300])

    def poisson(x, which):
        return counts[which] * x[0] - np.exp(x[0]), counts[which] - np.exp(x), np.exp(x)[None]

    best, factors = maximise_each(poisson, np.zeros((1, 3)), most_steps=40, tolerance=1e-8)
    assert best[0] == pytest.approx(np.log(counts))
    assert factors[0, 0] == pytest.approx(np.sqrt(counts), rel=1e-3)
