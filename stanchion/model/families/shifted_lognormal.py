"""Response times: a non-decision time, ndt, plus a lognormal time."""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.families.base import TINY, Family, Options, Parameter, Values
from stanchion.model.families.lognormal import Lognormal
from stanchion.model.families.scales import Scale
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import POSITIVE
from stanchion.model.links import POSITIVE_LINKS, Link
from stanchion.model.response import Censoring, Response


def _fastest(response: Response) -> float:
    """The earliest time by which a response is known to have come. A right-censored row tells of none."""
    times = response.y if response.y2 is None else response.y2
    known = np.ones(len(times), dtype=bool) if response.censoring is None else response.censoring != Censoring.RIGHT
    known &= True if response.weights is None else response.weights > 0
    return float(np.min(times[known] if known.any() else times))


def _stan_log_time(p: StanValues) -> str:
    return f"log({p['y']} - {p['ndt']})"


class ShiftedLognormal(Family):
    name = "shifted_lognormal"
    meaning = "a least time `ndt`, plus a time whose logarithm has mean `mu` and standard deviation `sigma`"
    support = POSITIVE
    vectorised_tails = True
    parameters = (*Lognormal.parameters, Parameter("ndt", POSITIVE_LINKS, lower=0, floor=True))

    def __init__(self, link: Link, options: Options) -> None:
        super().__init__(link, options)
        self.unshifted = Lognormal(link, options)

    def scales(self, response: Response) -> dict[str, Scale]:
        fastest = _fastest(response)
        ndt = fastest * 2 / 3
        # A wide prior on log(ndt) would mostly cover the plateau where ndt is as good as 0.
        shift = Scale(ndt, ndt / 2, Prior("uniform", (0, fastest), 0, fastest), width=0.5)
        return {**self.unshifted.scales(replace(response, y=np.maximum(response.y, fastest) - ndt)), "ndt": shift}

    def log_density(self, y: Array, p: Values) -> Array:
        time = y - p["ndt"]
        return np.where(time > 0, self.unshifted.log_density(np.maximum(time, TINY), p), -np.inf)

    def mean(self, p: Values) -> Array:
        return p["ndt"] + self.unshifted.mean(p)

    def residual_variance(self, p: Values) -> Array:
        return self.unshifted.residual_variance(p)

    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        return p["ndt"] + self.unshifted.draw(rng, p)

    def log_cdf(self, y: Array, p: Values) -> Array:
        return self.unshifted.log_cdf(y - p["ndt"], p)

    def log_survival(self, y: Array, p: Values) -> Array:
        return self.unshifted.log_survival(y - p["ndt"], p)

    def partial_mean(self, y: Array, p: Values) -> Array:
        result: Array = p["ndt"] * np.exp(self.log_survival(y, p)) + self.unshifted.partial_mean(y - p["ndt"], p)
        return result

    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        return [
            DensityTerm(
                lambda p: f"-0.5 * square(({_stan_log_time(p)} - {p['mu']}) ./ {p['sigma']}) - {_stan_log_time(p)}"
            ),
            DensityTerm(lambda p: f"-{p.log('sigma')}"),
            *p.constants(DensityTerm(lambda p: "-0.5 * log(2 * pi())")),
            *self.stan_checks(p, "ndt"),
        ]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        return self.unshifted.stan_cdf(f"fmax({y} - {p['ndt']}, {TINY})", p)

    def stan_survival(self, y: str, p: StanValues) -> str:
        return self.unshifted.stan_survival(f"fmax({y} - {p['ndt']}, {TINY})", p)
