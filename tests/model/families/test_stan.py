"""Every family's Stan density against its NumPy one, in value and gradient, with each link and addition term."""

from dataclasses import replace

import numpy as np
import pytest
import stanli
from scipy import special, stats

from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.standard_errors import SE
from stanchion.model.families.base import Values
from stanchion.model.likelihood import log_likelihood, simulate
from stanchion.model.links import IDENTITY, LINKS, PROBIT
from stanchion.model.predictor import Coefficient, Predictor
from stanchion.model.response import Censoring, Response
from stanchion.model.spec import Model
from stanchion.model.submodel import Scalar, Submodel
from stanchion.stan_models.programs.plain import plain_program
from tests.model.families.examples import COLUMNS, EXAMPLES, WITH_TAILS, example, make, required_columns

ROWS = 24
PRIOR = Prior("normal", (0, 1000))


class Regression:
    """The parameters in `links` have an intercept and a slope, and the others one value. `point` is a typical one."""

    def __init__(self, family, links, **values):
        self.family, self.rng = family, np.random.default_rng(1)
        self.links = {each.name: family.main_link for each in family.parameters if each.main} | links
        self.X = np.c_[np.ones(ROWS), np.linspace(-1, 1, ROWS)]
        values = EXAMPLES[family.name][0] | values
        names = [each.name for each in family.parameters]
        self.predicted = [name for name in names if name in self.links]
        self.scalars = [name for name in names if name not in self.links]
        self.later_thresholds = [name for name in self.scalars if family.parameter(name).threshold][1:]
        intercepts = [self.links[name].apply(np.array(float(values[name]))) for name in self.predicted]
        self.point = np.r_[np.outer(intercepts, [1, 0.05]).ravel(), [values[name] for name in self.scalars]]
        columns = {name: np.resize(COLUMNS[name], ROWS) for name in required_columns(family)}
        self.response = Response.of(np.zeros(ROWS), columns)
        self.draw()

    def draw(self, **additions):
        response = replace(self.response, **additions)
        self.response = replace(response, y=simulate(self.family, response, self.values(self.point), self.rng))

    def values(self, point):
        b, scalars = np.split(point, [2 * len(self.predicted)])
        linear = dict(zip(self.predicted, b.reshape(-1, 2) @ self.X.T, strict=True))
        return Values(linear | dict(zip(self.scalars, map(np.array, scalars), strict=True)), self.links)

    def numpy(self, q):
        """The log posterior in Stan's coordinates, in which a threshold is the log of its step from the last."""
        point, steps = q.copy(), self._steps()
        for k in steps:
            point[k] = point[k - 1] + np.exp(q[k])
        prior = stats.norm(0, 1000).logpdf(point).sum() + q[steps].sum() + special.gammaln(len(steps) + 2)
        return prior + log_likelihood(self.family, self.response, self.values(point)).sum()

    def stan(self, normalised=True):
        coefficients = tuple(Coefficient(name=label, label=label, prior=PRIOR) for label in "ab")
        model = Model(
            responses=(
                Submodel(family_name=self.family.name, link=self.family.link.name, categories=self.family.categories),
            ),
            predictors=tuple(
                Predictor(dpar=name, link=self.links[name].name, coefficients=coefficients) for name in self.predicted
            ),
            scalars=tuple(Scalar(name=name, dpar=name, prior=PRIOR) for name in self.scalars),
        )
        design = Design(self.response, dict.fromkeys(self.predicted, self.X), {}, {})
        program = plain_program(model, design, normalised=normalised)
        return stanli.Model(stan_code=program.code, data=program.data)

    def check(self, normalised=True):
        q, steps = self.point.copy(), self._steps()
        q[steps] = np.log(np.diff(self.point)[steps - 1])
        is_threshold = [False] * 2 * len(self.predicted) + [self.family.parameter(s).threshold for s in self.scalars]
        order = np.argsort(np.logical_not(is_threshold), kind="stable")  # Stan has the thresholds first
        value, gradient = self.stan(normalised).log_prob_grad(q[order])
        assert np.isfinite(value)
        if normalised:
            assert value == pytest.approx(self.numpy(q), rel=1e-9)
        differences = [(self.numpy(q + h) - self.numpy(q - h)) / 2e-6 for h in 1e-6 * np.eye(len(q))]
        # Stan's gradients of cdfs are approximations, good to about five digits.
        assert gradient == pytest.approx(np.array(differences)[order], rel=1e-3, abs=1e-3)

    def _steps(self):
        return np.array([2 * len(self.predicted) + self.scalars.index(name) for name in self.later_thresholds], int)


def others(family):
    return [each for each in family.parameters if not (each.main or each.threshold)]


def distributional(name, **values):
    family = make(name)
    return Regression(family, {each.name: each.links[0] for each in others(family)}, **values)


def limits(name):
    return example(name)[2].ppf([0.35, 0.9])


@pytest.mark.parametrize(
    ("name", "link"), [(name, link.name) for name, family in FAMILIES.items() for link in family.links()]
)
def test_each_link_of_the_mean(name, link):
    Regression(make(name, LINKS[link]), {}).check()


@pytest.mark.parametrize(
    ("name", "turn"),
    [(name, turn) for name in FAMILIES for turn in range(max((len(p.links) for p in others(make(name))), default=0))],
)
def test_each_link_of_the_other_parameters(name, turn):
    family = make(name)
    Regression(family, {each.name: each.links[turn % len(each.links)] for each in others(family)}).check()


@pytest.mark.parametrize("name", FAMILIES)
def test_dropping_constants_keeps_the_gradient(name):
    Regression(make(name), {}).check(normalised=False)


@pytest.mark.parametrize("name", FAMILIES)
def test_weights(name):
    regression = distributional(name)
    regression.draw(weights=np.resize([0.5, 2, 0, 1], ROWS))
    regression.check()


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if SE in family.additions])
def test_standard_errors(name):
    regression = Regression(make(name), {})
    regression.draw(se=np.linspace(0.2, 2, ROWS))
    regression.check()


def censor(regression):
    y, censoring = regression.response.y, np.resize([*Censoring], ROWS)
    upper = regression.response.ub
    if upper is not None:  # nothing lies above the limit
        censoring = np.where(y >= upper, Censoring.NONE, censoring)
    step = (1 - y) / 2 if regression.family.support.upper == 1 else 2
    y2 = np.where(censoring == Censoring.INTERVAL, y + step, y)
    regression.response = replace(regression.response, censoring=censoring, y2=y2)


@pytest.mark.parametrize("name", WITH_TAILS)
def test_censoring(name):
    regression = distributional(name)
    censor(regression)
    regression.check()


@pytest.mark.parametrize("name", WITH_TAILS)
def test_truncation_on_either_side_or_both(name):
    regression, (low, high) = Regression(make(name), {}), limits(name)
    regression.draw(lb=np.resize([low, -np.inf, low, 0], ROWS), ub=np.resize([np.inf, high, high, np.inf], ROWS))
    regression.check()


@pytest.mark.parametrize("name", WITH_TAILS)
def test_weights_censoring_and_truncation_together(name):
    regression, (low, high) = distributional(name), limits(name)
    regression.draw(lb=np.full(ROWS, low), ub=np.full(ROWS, high), weights=np.linspace(0.5, 2, ROWS))
    censor(regression)
    regression.check()


@pytest.mark.parametrize(
    ("name", "dpar"),
    [
        (name, p.name)
        for name in FAMILIES
        for p in make(name).parameters
        if IDENTITY in p.links and p.can_escape(IDENTITY)
    ],
)
def test_a_parameter_out_of_range_in_one_row_is_impossible(name, dpar):
    family = make(name, IDENTITY if dpar == "mu" else None)
    regression, parameter = Regression(family, {dpar: IDENTITY}), family.parameter(dpar)
    stan, at = regression.stan(), 2 * regression.predicted.index(dpar)
    for limit in {parameter.lower, parameter.upper} - {None}:
        for side in (-1, 1):
            q = regression.point.copy()
            q[at + 1] = side * 1.01 * (limit - q[at])
            assert regression.numpy(q) == -np.inf
            try:
                value = stan.log_prob_grad(q)[0]
            except RuntimeError:
                value = -np.inf
            assert not np.isfinite(value)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("negbinomial", {"shape": 1e9}),
        ("negbinomial", {"mu": 3000}),
        ("exgaussian", {"beta": 0.005}),
        ("inverse_gaussian", {"shape": 5000}),
        ("gamma", {"shape": 150}),
        ("gamma", {"shape": 0.1}),
    ],
)
def test_extreme_shapes(name, values):
    regression = distributional(name, **values)
    censor(regression)
    regression.check()


@pytest.mark.parametrize("name", ["bernoulli", "binomial"])
def test_separated_outcomes_stay_possible(name):
    regression = Regression(make(name, PROBIT), {})
    regression.point = np.array([0, 500.0])
    regression.draw()
    regression.check()


def test_a_row_censored_before_ndt_says_nothing():
    regression = Regression(make("shifted_lognormal"), {})
    y, censoring = regression.response.y.copy(), np.zeros(ROWS)
    y[0], censoring[0] = 0.1, Censoring.RIGHT
    regression.response = replace(regression.response, y=y, censoring=censoring)
    assert log_likelihood(regression.family, regression.response, regression.values(regression.point))[0] == 0
    regression.check()


@pytest.mark.parametrize("beta", [0.1, 1 / 29, 1 / 31, 0.003])
def test_the_exgaussians_gradient_stays_exact_where_it_is_nearly_normal(beta):
    Regression(make("exgaussian"), {}, sigma=1.0, beta=beta).check()
