"""Typical parameters for every family, and SciPy's version of its distribution, written from brms's definitions."""

import numpy as np
from scipy import special, stats

from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.censoring import CENS
from stanchion.model.families.base import Options, Values
from stanchion.model.response_types.binary import Binary
from stanchion.model.response_types.number import Number

LABELS = ("none", "a b", "c);", "é")
TRIALS = 12.0
COLUMNS = {"trials": [TRIALS, 9, 14]}  # values for each addition term that some family requires, a typical one first


def _lognormal(mu, sigma, ndt=0):
    return stats.lognorm(sigma, loc=ndt, scale=np.exp(mu))


def _gamma(mu, shape):
    return stats.gamma(shape, scale=mu / shape)


def _negbinomial(mu, shape):
    return stats.nbinom(shape, shape / (mu + shape))


def _masses(masses):
    return stats.rv_discrete(values=(np.arange(len(masses)), masses))()


def _inflated(counts, zi):
    k = np.arange(400)
    return _masses((1 - zi) * counts.pmf(k) + zi * (k == 0))


def _hurdle(counts, hu):
    return _masses(np.r_[hu, (1 - hu) * counts.pmf(np.arange(1, 400)) / counts.sf(0)])


class PositiveHurdle:
    def __init__(self, positive, hu):
        self.positive, self.hu = positive, hu

    def logpdf(self, y):
        return np.where(y == 0, np.log(self.hu), np.log1p(-self.hu) + self.positive.logpdf(y))

    def sf(self, y):
        return np.where(y < 0, 1, (1 - self.hu) * self.positive.sf(y))

    def cdf(self, y):
        return 1 - self.sf(y)

    def ppf(self, q):
        return self.positive.ppf(np.maximum(np.asarray(q) - self.hu, 0) / (1 - self.hu))

    def mean(self):
        return (1 - self.hu) * self.positive.mean()

    def expect(self, function, **limits):
        return (1 - self.hu) * self.positive.expect(function, **limits)


def _cumulative(mu, disc, **thresholds):
    return _masses(np.diff([0, *special.expit(disc * (np.array(list(thresholds.values())) - mu)), 1]))


EXAMPLES = {
    "gaussian": ({"mu": 0.6, "sigma": 1.3}, lambda mu, sigma: stats.norm(mu, sigma)),
    "student": ({"mu": 0.6, "sigma": 1.3, "nu": 4.5}, lambda mu, sigma, nu: stats.t(nu, mu, sigma)),
    "exgaussian": (
        {"mu": 2.0, "sigma": 0.7, "beta": 1.2},
        lambda mu, sigma, beta: stats.exponnorm(beta / sigma, mu - beta, sigma),
    ),
    "lognormal": ({"mu": 0.8, "sigma": 0.6}, _lognormal),
    "shifted_lognormal": ({"mu": 0.8, "sigma": 0.6, "ndt": 0.9}, _lognormal),
    "gamma": ({"mu": 2.5, "shape": 3.2}, _gamma),
    "inverse_gaussian": ({"mu": 2.5, "shape": 6.0}, lambda mu, shape: stats.invgauss(mu / shape, scale=shape)),
    "exponential": ({"mu": 2.5}, lambda mu: stats.expon(scale=mu)),
    "weibull": (
        {"mu": 2.5, "shape": 1.7},
        lambda mu, shape: stats.weibull_min(shape, scale=mu / special.gamma(1 + 1 / shape)),
    ),
    "beta": ({"mu": 0.35, "phi": 7.0}, lambda mu, phi: stats.beta(mu * phi, (1 - mu) * phi)),
    "bernoulli": ({"mu": 0.35}, lambda mu: stats.bernoulli(mu)),
    "binomial": ({"mu": 0.35}, lambda mu: stats.binom(TRIALS, mu)),
    "beta_binomial": ({"mu": 0.35, "phi": 7.0}, lambda mu, phi: stats.betabinom(TRIALS, mu * phi, (1 - mu) * phi)),
    "poisson": ({"mu": 3.5}, lambda mu: stats.poisson(mu)),
    "negbinomial": ({"mu": 3.5, "shape": 1.8}, _negbinomial),
    "zero_inflated_poisson": ({"mu": 3.5, "zi": 0.2}, lambda mu, zi: _inflated(stats.poisson(mu), zi)),
    "zero_inflated_negbinomial": (
        {"mu": 3.5, "shape": 1.8, "zi": 0.2},
        lambda mu, shape, zi: _inflated(_negbinomial(mu, shape), zi),
    ),
    "hurdle_poisson": ({"mu": 2.5, "hu": 0.2}, lambda mu, hu: _hurdle(stats.poisson(mu), hu)),
    "hurdle_negbinomial": (
        {"mu": 2.5, "shape": 1.8, "hu": 0.2},
        lambda mu, shape, hu: _hurdle(_negbinomial(mu, shape), hu),
    ),
    "hurdle_lognormal": (
        {"mu": 0.8, "sigma": 0.6, "hu": 0.2},
        lambda mu, sigma, hu: PositiveHurdle(_lognormal(mu, sigma), hu),
    ),
    "hurdle_gamma": (
        {"mu": 2.5, "shape": 3.2, "hu": 0.2},
        lambda mu, shape, hu: PositiveHurdle(_gamma(mu, shape), hu),
    ),
    "cumulative": ({"mu": 0.3, "threshold1": -0.8, "threshold2": 0.2, "threshold3": 1.0, "disc": 1.3}, _cumulative),
    "categorical": (
        {"mua b": 0.4, "muc);": -0.5, "mué": 0.9},
        lambda **mu: _masses(special.softmax([0, *mu.values()])),
    ),
}
WITH_TAILS = [name for name, family in FAMILIES.items() if CENS in family.additions]


def make(name, link=None):
    family = FAMILIES[name]
    labels = {Number: (), Binary: LABELS[:2]}.get(type(family.response_type), LABELS)
    return family(link or family.links()[0], Options(labels))


def required_columns(family):
    return {column: COLUMNS[column][0] for term in family.additions if term.required for column in term.columns}


def example(name, shape=()):
    """The family, its typical values through its default links, and the same distribution from SciPy."""
    family, (values, reference) = make(name), EXAMPLES[name]
    links = {parameter.name: parameter.links[0] for parameter in family.parameters}
    linear = {key: np.full(shape, links[key].apply(np.array(value))) for key, value in values.items()}
    linear |= {column: np.array(value) for column, value in required_columns(family).items()}
    return family, Values(linear, links), reference(**values)


def log_density(reference, y):
    return reference.logpmf(y) if hasattr(reference, "logpmf") else reference.logpdf(y)


def moment(reference, function, above, up_to=np.inf):
    """E[function(Y); above < Y <= up_to], by summing or quadrature."""
    if hasattr(reference, "pmf"):
        k = np.arange(400)
        return np.sum((function(k) * reference.pmf(k))[(k > above) & (k <= up_to)])
    return reference.expect(function, lb=max(above, reference.ppf(0)), ub=min(up_to, reference.ppf(1)))
