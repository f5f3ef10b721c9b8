"""The families. To add one, write its file and list it here."""

from stanchion.model.families.base import Family
from stanchion.model.families.bernoulli import Bernoulli
from stanchion.model.families.beta import Beta
from stanchion.model.families.beta_binomial import BetaBinomial
from stanchion.model.families.binomial import Binomial
from stanchion.model.families.categorical import Categorical
from stanchion.model.families.cumulative import Cumulative
from stanchion.model.families.exgaussian import ExGaussian
from stanchion.model.families.exponential import Exponential
from stanchion.model.families.gamma import Gamma
from stanchion.model.families.gaussian import Gaussian
from stanchion.model.families.hurdle_gamma import HurdleGamma
from stanchion.model.families.hurdle_lognormal import HurdleLognormal
from stanchion.model.families.hurdle_negbinomial import HurdleNegativeBinomial
from stanchion.model.families.hurdle_poisson import HurdlePoisson
from stanchion.model.families.inverse_gaussian import InverseGaussian
from stanchion.model.families.lognormal import Lognormal
from stanchion.model.families.negbinomial import NegativeBinomial
from stanchion.model.families.poisson import Poisson
from stanchion.model.families.shifted_lognormal import ShiftedLognormal
from stanchion.model.families.student import Student
from stanchion.model.families.weibull import Weibull
from stanchion.model.families.zero_inflated_negbinomial import ZeroInflatedNegativeBinomial
from stanchion.model.families.zero_inflated_poisson import ZeroInflatedPoisson

_ALL: tuple[type[Family], ...] = (
    Gaussian,
    Student,
    ExGaussian,
    Lognormal,
    ShiftedLognormal,
    Gamma,
    InverseGaussian,
    Exponential,
    Weibull,
    Beta,
    Bernoulli,
    Binomial,
    BetaBinomial,
    Poisson,
    NegativeBinomial,
    ZeroInflatedPoisson,
    ZeroInflatedNegativeBinomial,
    HurdlePoisson,
    HurdleNegativeBinomial,
    HurdleLognormal,
    HurdleGamma,
    Cumulative,
    Categorical,
)
FAMILIES = {family.name: family for family in _ALL}
