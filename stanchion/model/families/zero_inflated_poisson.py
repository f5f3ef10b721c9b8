"""Poisson counts with extra zeros."""

from stanchion.model.families.poisson import Poisson
from stanchion.model.families.zeros import ZI, ZeroInflated


class ZeroInflatedPoisson(ZeroInflated):
    name = "zero_inflated_poisson"
    base_family = Poisson
    parameters = (*Poisson.parameters, ZI)
