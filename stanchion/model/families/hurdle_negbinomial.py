"""Zeros, and negative binomial counts from 1 up."""

from stanchion.model.families.negbinomial import NegativeBinomial
from stanchion.model.families.zeros import HU, CountHurdle


class HurdleNegativeBinomial(CountHurdle):
    name = "hurdle_negbinomial"
    base_family = NegativeBinomial
    parameters = (*NegativeBinomial.parameters, HU)
