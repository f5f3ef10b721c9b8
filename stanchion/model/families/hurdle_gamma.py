"""Zeros, and gamma values."""

from stanchion.model.families.gamma import Gamma
from stanchion.model.families.zeros import HU, Hurdle


class HurdleGamma(Hurdle):
    name = "hurdle_gamma"
    base_family = Gamma
    parameters = (*Gamma.parameters, HU)
