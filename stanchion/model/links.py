"""Link functions, under brms's names, in NumPy and in Stan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from stanchion.arrays import Array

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
    unitless: bool = True


def log1m_exp(x: Array) -> Array:
    """log(1 - exp(x)) for x <= 0."""
    return np.where(x > -np.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def log_expit(x: Array) -> Array:
    """As SciPy's function of this name, but several times as quick."""
    result: Array = np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))
    return result


IDENTITY = Link("identity", np.positive, Form(np.asarray, "{0}"), unitless=False)
LOG = Link("log", np.log, Form(np.exp, "exp({0})"), log=Form(np.asarray, "{0}"))
LOGM1 = Link("logm1", lambda x: np.log(x - 1), Form(lambda eta: np.exp(eta) + 1, "(exp({0}) + 1)"))
SQRT = Link("sqrt", np.sqrt, Form(np.square, "square({0})"), unitless=False)
INVERSE = Link("inverse", np.reciprocal, Form(np.reciprocal, "inv({0})"), unitless=False)
INVERSE_SQUARE = Link("1/mu^2", lambda x: x**-2.0, Form(lambda eta: eta**-0.5, "inv_sqrt({0})"), unitless=False)
SOFTPLUS = Link(
    "softplus",
    lambda x: x + np.log(-np.expm1(-x)),
    Form(lambda eta: -log_expit(-eta), "log1p_exp({0})"),
    unitless=False,
)
LOGIT = Link(
    "logit",
    special.logit,
    Form(special.expit, "inv_logit({0})"),
    log=Form(log_expit, "log_inv_logit({0})"),
    log1m=Form(lambda eta: log_expit(-eta), "log1m_inv_logit({0})"),
)
PROBIT = Link(
    "probit",
    special.ndtri,
    Form(special.ndtr, "Phi({0})"),
    # Stan's Phi rounds to 1 above 8.25, but erfc keeps the small side of either tail out to 37.
    log=Form(special.log_ndtr, "log(0.5 * erfc(-sqrt(0.5) * {0}))"),
    log1m=Form(lambda eta: special.log_ndtr(-eta), "log(0.5 * erfc(sqrt(0.5) * {0}))"),
)
CLOGLOG = Link(
    "cloglog",
    lambda x: np.log(-np.log1p(-x)),
    Form(lambda eta: -np.expm1(-np.exp(eta)), "(-expm1(-exp({0})))"),
    log=Form(lambda eta: np.log(-np.expm1(-np.exp(eta))), "log1m_exp(-exp({0}))"),
    log1m=Form(lambda eta: -np.exp(eta), "(-exp({0}))"),
)
CAUCHIT = Link(
    "cauchit",
    lambda x: np.tan(np.pi * (x - 0.5)),
    Form(lambda eta: np.arctan2(1, -eta) / np.pi, "(0.5 + atan({0}) / pi())"),
)

PROBABILITY_LINKS = (LOGIT, PROBIT, CLOGLOG, CAUCHIT, IDENTITY, LOG)

LINKS = {
    link.name: link
    for link in (IDENTITY, LOG, LOGM1, SQRT, INVERSE, INVERSE_SQUARE, SOFTPLUS, LOGIT, PROBIT, CLOGLOG, CAUCHIT)
}
