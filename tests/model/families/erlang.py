"""A family that the service lacks: the time that some stages take, each exponential with mean mu."""

from dataclasses import replace
from pathlib import Path

from scipy import stats

from stanchion.model.families.additions.base import Addition
from stanchion.model.families.additions.weights import WEIGHTS
from stanchion.model.families.base import Family, Parameter
from stanchion.model.families.scales import positive_mean
from stanchion.model.families.stan import DensityTerm
from stanchion.model.families.support import POSITIVE, Support
from stanchion.model.links import LOG


class Stages(Addition):
    name = "stages"
    sentences = ("The number of stages is {}.",)
    support = Support("a whole number above 0", lambda k: (k > 0) & (k % 1 == 0), discrete=True)
    required = True


class Erlang(Family):
    name = "erlang"
    meaning = "the sum of exponential times that each have mean `mu`"
    support = POSITIVE
    additions = (Stages(), WEIGHTS)
    stan_functions = (Path(__file__).with_suffix(".stan"),)
    parameters = (Parameter("mu", (LOG,), lower=0, main=True),)

    def scales(self, response):
        return {"mu": positive_mean(replace(response, y=response.y / response.extras["stages"]))}

    def log_density(self, y, p):
        return stats.gamma.logpdf(y, p["stages"], scale=p["mu"])

    def mean(self, p):
        return p["stages"] * p["mu"]

    def variance(self, p):
        return p["stages"] * p["mu"] ** 2

    def draw(self, rng, p):
        return rng.gamma(p["stages"], p["mu"], p.shape)

    def stan_density(self, p):
        return [DensityTerm(lambda p: p.density("erlang", p["stages"], p["mu"]), vectorised=False)]
