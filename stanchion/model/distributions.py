"""The distributions that a prior can have, with Stan's names and arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from stanchion.arrays import Array


@dataclass(frozen=True)
class Distribution:
    """`arguments` are named as in Stan's manual; all but a location or a limit must be positive."""

    arguments: tuple[str, ...]
    scipy: Any
    keywords: Callable[..., dict[str, float]]
    formula: Callable[..., Array] | None = None  # of the log density, where the pilot would wait on SciPy's checks

    def log_density(self, x: Array, *arguments: Array) -> Array:
        return self.formula(x, *arguments) if self.formula else self.scipy.logpdf(x, **self.keywords(*arguments))


def _normal(x: Array, mu: Array, sigma: Array) -> Array:
    return -np.square((x - mu) / sigma) / 2 - np.log(np.sqrt(2 * np.pi) * sigma)


def _student_t(x: Array, nu: Array, mu: Array, sigma: Array) -> Array:
    kernel: Array = -(nu + 1) / 2 * np.log1p(np.square((x - mu) / sigma) / nu) - special.betaln(nu / 2, 0.5)
    return kernel - np.log(np.sqrt(nu) * sigma)


def _location_scale(scipy: Any, formula: Callable[..., Array] | None = None) -> Distribution:
    return Distribution(("location", "scale"), scipy, lambda mu, sigma: {"loc": mu, "scale": sigma}, formula)


DISTRIBUTIONS = {
    "normal": _location_scale(stats.norm, _normal),
    "student_t": Distribution(
        ("degrees of freedom", "location", "scale"),
        stats.t,
        lambda nu, mu, s: {"df": nu, "loc": mu, "scale": s},
        _student_t,
    ),
    "cauchy": _location_scale(stats.cauchy),
    "logistic": _location_scale(stats.logistic),
    "double_exponential": _location_scale(stats.laplace),
    "exponential": Distribution(("rate",), stats.expon, lambda rate: {"scale": 1 / rate}),
    "gamma": Distribution(("shape", "rate"), stats.gamma, lambda a, rate: {"a": a, "scale": 1 / rate}),
    "inv_gamma": Distribution(("shape", "scale"), stats.invgamma, lambda a, scale: {"a": a, "scale": scale}),
    "lognormal": Distribution(("location", "scale"), stats.lognorm, lambda mu, s: {"s": s, "scale": np.exp(mu)}),
    "beta": Distribution(("first shape", "second shape"), stats.beta, lambda a, b: {"a": a, "b": b}),
    "uniform": Distribution(("lower limit", "upper limit"), stats.uniform, lambda a, b: {"loc": a, "scale": b - a}),
}


@dataclass(frozen=True)
class Prior:
    """A proper prior: one of `DISTRIBUTIONS` cut to its bounds, `constant(value)`, `lkj(eta)` or `dirichlet(...)`.

    In a built model the bounds are all that apply: the user's, the parameter's own and the distribution's support.
    The methods for densities and quantiles serve `DISTRIBUTIONS` only.
    """

    distribution: str
    arguments: tuple[float, ...]
    lower: float | None = None
    upper: float | None = None
    given: bool = False

    def __str__(self) -> str:
        return f"{self.distribution}({', '.join(f'{argument:.12g}' for argument in self.arguments)})"

    @property
    def is_constant(self) -> bool:
        return self.distribution == "constant"

    @property
    def is_joint(self) -> bool:
        """Whether it is for a whole block of parameters at once."""
        return self.distribution in ("lkj", "dirichlet")

    @property
    def is_bounded(self) -> bool:
        return self.lower is not None or self.upper is not None

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf if self.lower is None else self.lower, np.inf if self.upper is None else self.upper

    @property
    def support(self) -> tuple[float, float]:
        """The range of the distribution before any bounds are applied."""
        lower, upper = self._scipy("support")
        return float(lower), float(upper)

    @property
    def mass(self) -> float:
        """The probability that the distribution puts within the bounds."""
        start, end = self._scipy("sf" if self._in_upper_tail else "cdf", self.bounds)
        return float(abs(end - start))

    def log_density(self, x: Array) -> Array:
        """Normalised within the bounds."""
        lower, upper = self.bounds
        return np.where((x >= lower) & (x <= upper), self._scipy("logpdf", x) - np.log(self.mass), -np.inf)

    def quantile(self, probability: Array) -> Array:
        tail, inverse = ("sf", "isf") if self._in_upper_tail else ("cdf", "ppf")
        start, end = self._scipy(tail, self.bounds)
        return np.clip(self._scipy(inverse, start + probability * (end - start)), *self.bounds)

    @property
    def _in_upper_tail(self) -> bool:
        """Far out on the right the cdf rounds to 1, while the survival function keeps its digits."""
        return self.lower is not None and bool(self._scipy("cdf", self.lower) > 0.5)

    def _scipy(self, method: str, *x: object) -> Array:
        distribution = DISTRIBUTIONS[self.distribution]
        result: Array = getattr(distribution.scipy, method)(*x, **distribution.keywords(*self.arguments))
        return result


def log_kernels(priors: Sequence[Prior], x: Array) -> Array:
    """The log densities, before any bounds, of each prior at its own column of x."""
    result = np.empty_like(x)
    for name in {prior.distribution for prior in priors}:
        columns = [p for p, prior in enumerate(priors) if prior.distribution == name]
        arguments = np.array([priors[p].arguments for p in columns], dtype=float).T
        result[..., columns] = DISTRIBUTIONS[name].log_density(x[..., columns], *arguments)
    return result
