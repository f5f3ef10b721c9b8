"""Link functions, under brms's names, in NumPy and in Stan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.numerics.logarithms import log_expit

type Function = Callable[[Array], Array]


@dataclass(frozen=True)
class Form:
    """A function of a linear predictor. `stan` is elementwise, with `{0}` for its argument."""

    numpy: Function
    stan: str


@dataclass(frozen=True)
class Link:
    """`log` and `log1m` give log(inverse) and log(1 - inverse) where that can be done without losing the tails.

    A link is `unitless` if its scale does not depend on the units of the response.
    """

    name: str
    apply: Function
    inverse: Form
    log: Form | None = None
    log1m: Form | None = None
    lower: float = 0  # the range of the inverse
    upper: float = np.inf
    unitless: bool = True
    latent_variance: float = np.nan  # of the distribution whose cdf is the inverse, where it has one

    def derivative(self, value: Array) -> Array:
        """The derivative of the linear predictor in the parameter."""
        step = 1e-6 * np.minimum(np.where(value == 0, 1, np.abs(value)), self.upper - value)
        result: Array = (self.apply(value + step) - self.apply(value - step)) / (2 * step)
        return result


def _phi_approx_logit(eta: Array) -> Array:
    return eta * (0.07056 * eta**2 + 1.5976)


def _probit_approx(x: Array) -> Array:
    """The one real root of the cubic in `_phi_approx_logit`."""
    radius = np.sqrt(1.5976 / 0.07056 / 3)
    result: Array = 2 * radius * np.sinh(np.arcsinh(1.5 * special.logit(x) / (1.5976 * radius)) / 3)
    return result


def _through_logit(name: str, apply: Function, logit: Form, latent_variance: float = np.nan) -> Link:
    """A link for probabilities, from their logit as a function of the linear predictor."""
    return Link(
        name,
        apply,
        Form(lambda eta: special.expit(logit.numpy(eta)), f"inv_logit({logit.stan})"),
        log=Form(lambda eta: log_expit(logit.numpy(eta)), f"(-log1p_exp(-({logit.stan})))"),
        log1m=Form(lambda eta: log_expit(-logit.numpy(eta)), f"(-log1p_exp({logit.stan}))"),
        upper=1,
        latent_variance=latent_variance,
    )


IDENTITY = Link("identity", np.positive, Form(np.asarray, "{0}"), lower=-np.inf, unitless=False)
LOG = Link("log", np.log, Form(np.exp, "exp({0})"), log=Form(np.asarray, "{0}"))
LOGM1 = Link("logm1", lambda x: np.log(x - 1), Form(lambda eta: np.exp(eta) + 1, "(exp({0}) + 1)"), lower=1)
SQRT = Link("sqrt", np.sqrt, Form(np.square, "square({0})"), unitless=False)
INVERSE = Link("inverse", np.reciprocal, Form(np.reciprocal, "inv({0})"), lower=-np.inf, unitless=False)
INVERSE_SQUARE = Link(
    "1/mu^2",
    lambda x: x**-2.0,
    Form(lambda eta: eta**-0.5, "inv_sqrt({0})"),
    lower=-np.inf,  # a negative predictor gives no mean at all
    unitless=False,
)
SOFTPLUS = Link(
    "softplus",
    lambda x: x + np.log(-np.expm1(-x)),
    Form(lambda eta: -log_expit(-eta), "log1p_exp({0})"),
    unitless=False,
)
SQUAREPLUS = Link(
    "squareplus",
    lambda x: x - 1 / x,
    # (eta + sqrt(eta^2 + 4)) / 2, without its cancellation below 0
    Form(lambda eta: np.exp(np.arcsinh(eta / 2)), "exp(asinh(0.5 * {0}))"),
    unitless=False,
)
LOGIT = _through_logit("logit", special.logit, Form(np.asarray, "{0}"), np.pi**2 / 3)
PROBIT = Link(
    "probit",
    special.ndtri,
    Form(special.ndtr, "Phi({0})"),
    # Stan's Phi rounds to 1 above 8.25, but erfc keeps the small side of either tail out to 37.
    log=Form(special.log_ndtr, "log(0.5 * erfc(-sqrt(0.5) * {0}))"),
    log1m=Form(lambda eta: special.log_ndtr(-eta), "log(0.5 * erfc(sqrt(0.5) * {0}))"),
    upper=1,
    latent_variance=1,
)
PROBIT_APPROX = _through_logit(
    "probit_approx", _probit_approx, Form(_phi_approx_logit, "{0} .* (0.07056 * square({0}) + 1.5976)"), 1
)
CLOGLOG = Link(
    "cloglog",
    lambda x: np.log(-np.log1p(-x)),
    Form(lambda eta: -np.expm1(-np.exp(eta)), "(-expm1(-exp({0})))"),
    log=Form(lambda eta: np.log(-np.expm1(-np.exp(eta))), "log1m_exp(-exp({0}))"),
    log1m=Form(lambda eta: -np.exp(eta), "(-exp({0}))"),
    upper=1,
    latent_variance=np.pi**2 / 6,
)
CAUCHIT = Link(
    "cauchit",
    lambda x: np.tan(np.pi * (x - 0.5)),
    Form(lambda eta: np.arctan2(1, -eta) / np.pi, "(0.5 + atan({0}) / pi())"),
    upper=1,
)
SOFTIT = _through_logit(
    "softit", lambda x: SOFTPLUS.apply(x / (1 - x)), Form(lambda eta: np.log(-log_expit(-eta)), "log(log1p_exp({0}))")
)

# The links that families share, each with the default first.
CDF_LINKS = (LOGIT, PROBIT, PROBIT_APPROX, CLOGLOG, CAUCHIT, SOFTIT)
PROBABILITY_LINKS = (*CDF_LINKS, IDENTITY, LOG)
POSITIVE_LINKS = (LOG, IDENTITY, SOFTPLUS, SQUAREPLUS)
POSITIVE_MEAN_LINKS = (*POSITIVE_LINKS, INVERSE)
COUNT_LINKS = (*POSITIVE_LINKS, SQRT)
REAL_LINKS = (IDENTITY, LOG, INVERSE, SOFTPLUS, SQUAREPLUS)

LINKS = {link.name: link for link in (*REAL_LINKS, LOGM1, SQRT, INVERSE_SQUARE, *CDF_LINKS)}
