"""Zeros, and lognormal values."""

from stanchion.model.families.lognormal import Lognormal
from stanchion.model.families.zeros import HU, Hurdle


class HurdleLognormal(Hurdle):
    name = "hurdle_lognormal"
    base_family = Lognormal
    parameters = (*Lognormal.parameters, HU)
