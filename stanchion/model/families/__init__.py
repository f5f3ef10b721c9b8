"""The families. To add one, write its file and list it here."""

from stanchion.model.families.base import Family
from stanchion.model.families.bernoulli import Bernoulli
from stanchion.model.families.binomial import Binomial
from stanchion.model.families.gaussian import Gaussian
from stanchion.model.families.poisson import Poisson

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Gaussian, Bernoulli, Binomial, Poisson)}
