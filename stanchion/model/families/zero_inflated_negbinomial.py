"""Negative binomial counts with extra zeros."""

from stanchion.model.families.negbinomial import NegativeBinomial
from stanchion.model.families.zeros import ZI, ZeroInflated


class ZeroInflatedNegativeBinomial(ZeroInflated):
    name = "zero_inflated_negbinomial"
    base_family = NegativeBinomial
    parameters = (*NegativeBinomial.parameters, ZI)
