"""Zeros, and Poisson counts from 1 up."""

from stanchion.model.families.poisson import Poisson
from stanchion.model.families.zeros import HU, CountHurdle


class HurdlePoisson(CountHurdle):
    name = "hurdle_poisson"
    base_family = Poisson
    parameters = (*Poisson.parameters, HU)
