"""What a family is: its parameters, its response, its density in NumPy, and the same density in Stan."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources.abc import Traversable
from typing import ClassVar

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.model.distributions import Prior
from stanchion.model.families.additions.base import Addition
from stanchion.model.families.additions.censoring import CENS
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.additions.truncation import TRUNC
from stanchion.model.families.additions.weights import WEIGHTS
from stanchion.model.families.scales import Scale
from stanchion.model.families.stan import DensityTerm, StanValues
from stanchion.model.families.support import Support
from stanchion.model.links import IDENTITY, LOG, Link
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.response import Response
from stanchion.model.response_types.base import ResponseType
from stanchion.model.response_types.number import Number

TINY = 1e-300  # stands in for a positive number that has rounded to 0


@dataclass(frozen=True)
class Parameter:
    name: str
    links: tuple[Link, ...]  # the default first
    lower: float | None = None
    upper: float | None = None
    main: bool = False  # the response's formula is this parameter's: mu, or each category's mu
    threshold: bool = False  # stands in for the intercept, whose prior it takes, and has no formula
    block: type[ParameterBlock] | None = None  # that it forms with its neighbours, if they share a constraint
    floor: bool = False  # no response lies below it, so with a formula each row puts a wall in the posterior
    logarithm_of: str | None = None  # what it is the logarithm of, even with the identity link
    may_be_infinite: bool = False  # the family then becomes a simpler one, as Student's becomes the normal

    @property
    def stem(self) -> str:
        """Its name, without its number if it is one of a block."""
        return self.name.rstrip("0123456789_") if self.block else self.name

    def can_escape(self, link: Link) -> bool:
        """Whether some linear predictor with this link gives a value outside the parameter's range."""
        return (self.lower is not None and link.lower < self.lower) or (
            self.upper is not None and link.upper > self.upper
        )


@dataclass(frozen=True)
class Values:
    """The family's parameters for some rows. All arrays broadcast against each other and the response.

    A parameter with a link is given by its linear predictor, and any other by its value. The columns of addition
    terms, such as `trials` and `se`, join them as plain values.
    """

    linear: Mapping[str, Array]
    links: Mapping[str, Link]

    def __contains__(self, name: str) -> bool:
        return name in self.linear

    def __getitem__(self, name: str) -> Array:
        return self.link(name).inverse.numpy(self.linear[name])

    def link(self, name: str) -> Link:
        return self.links.get(name, IDENTITY)

    def log(self, name: str) -> Array:
        form = self.link(name).log
        return form.numpy(self.linear[name]) if form else np.log(self[name])

    def log1m(self, name: str) -> Array:
        form = self.link(name).log1m
        return form.numpy(self.linear[name]) if form else np.log1p(-self[name])

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*(array.shape for array in self.linear.values()))

    def given(self, response: Response) -> "Values":
        """With what the addition terms say of these rows."""
        return Values({**self.linear, **response.known}, self.links)


@dataclass(frozen=True)
class Options:
    """What settles a family besides its link. It comes from the request or the data, and is stored with the model."""

    categories: tuple[str, ...] = ()


class Family(ABC):
    """A distribution of the response. Weights, censoring and truncation are applied by `model.likelihood`."""

    name: ClassVar[str]
    meaning: str  # for the report: what the distribution is, in a clause
    support: ClassVar[Support]
    response_type: ResponseType = Number()  # an instance of the family has it with its categories
    # The terms that it takes, in the order of their checks. A family that takes `cens` or `trunc` defines both tails.
    additions: ClassVar[tuple[Addition, ...]] = (WEIGHTS, TRUNC, CENS)
    # The `.stan` files of the functions that its Stan expressions call.
    stan_functions: tuple[Traversable, ...] = ()
    # The links that a request's `link` may name, where they are not simply mu's.
    response_links: ClassVar[tuple[Link, ...]] = ()
    # Whether `stan_cdf` and `stan_survival` also take vectors, giving a value a row or their sum.
    vectorised_tails: ClassVar[bool] = False
    # Whether it can explain a row away, as an outlier or an extra zero. Each set of rows may then have its own mode.
    discounts_rows: ClassVar[bool] = False
    # The function of the response that is normal(mu, sigma), if there is one.
    normal_scale: ClassVar[Link | None] = None
    parameters: tuple[Parameter, ...]

    def __init__(self, link: Link, options: Options) -> None:
        self.link = link
        self.response_type = replace(self.response_type, categories=options.categories)

    @property
    def categories(self) -> tuple[str, ...]:
        return self.response_type.categories

    @property
    def counts_successes(self) -> bool:
        """Whether the response is the successes in one trial or more, so that `mu` is their expected share."""
        return TRIALS in self.additions

    @property
    def gives_shares(self) -> bool:
        """Whether its data are best seen as shares: of the rows in each category, or of the trials that succeed."""
        return bool(self.categories) or self.counts_successes

    @property
    def family_of_sums(self) -> str | None:
        """The name of a family in which the sum of rows with equal predictors has the same likelihood as they do.

        If that family takes `trials`, they are added up too. Otherwise log(rows) is added to the predictor.
        """
        return None

    @classmethod
    def links(cls) -> tuple[Link, ...]:
        """What a request's `link` may be, the default first."""
        return cls.response_links or cls.parameters[0].links

    @property
    def main_link(self) -> Link:
        """The link of the main parameters. An ordinal family applies the request's link itself."""
        return IDENTITY if self.response_links else self.link

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)

    def logarithm_factor(self, constants: Mapping[str, float]) -> float | None:
        """What a main parameter is multiplied by to give its `logarithm_of`, with these parameters held constant.

        It is None where no one factor serves for all rows, as when odds are not proportional.
        """
        return 1

    @abstractmethod
    def scales(self, response: Response) -> dict[str, Scale]:
        """Where each parameter roughly lies, for default priors and starting values.

        Every row must have a positive density when each parameter is at its centre.
        """

    def default_prior(self, name: str, response: Response) -> Prior:
        """For a parameter that has no formula. The bounds are left to the caller."""
        scale = self.scales(response)[name]
        return scale.prior or Prior("student_t", (3, 0, 2.5 * scale.spread))

    @abstractmethod
    def log_density(self, y: Array, p: Values) -> Array: ...

    @abstractmethod
    def mean(self, p: Values) -> Array:
        """The expected response. With `mean_categories` it has a last axis, of their probabilities."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, p: Values) -> Array:
        """A response for each element of `p.shape`, from parameters that are all within their ranges."""

    def variance(self, p: Values) -> Array:
        raise NotImplementedError

    def residual_variance(self, p: Values) -> Array:
        """Of a response about its linear predictor, on the link scale (Nakagawa, Johnson and Schielzeth 2017)."""
        if self.link is LOG:
            return np.log1p(self.variance(p) / p["mu"] ** 2)
        return self.variance(p) * self.link.derivative(p["mu"]) ** 2

    def is_mass(self, y: Array) -> Mask:
        """Where `log_density` is the log of a probability, and not of a density."""
        return np.full(y.shape, self.support.discrete)

    def log_cdf(self, y: Array, p: Values) -> Array:
        """log P(Y <= y), for any y."""
        raise NotImplementedError

    def log_survival(self, y: Array, p: Values) -> Array:
        """log P(Y > y), for any y."""
        raise NotImplementedError

    def partial_mean(self, y: Array, p: Values) -> Array:
        """E[Y; Y > y], for any finite y, from which the mean under truncation follows."""
        raise NotImplementedError

    @abstractmethod
    def stan_density(self, p: StanValues) -> list[DensityTerm]:
        """Terms whose sum is the log density."""

    def stan_checks(self, p: StanValues, *names: str) -> list[DensityTerm]:
        """Terms that are 0 while these parameters are in range and else NaN, for a density that would not notice."""

        def check(parameter: Parameter, p: StanValues) -> str:
            room = f"({p[parameter.name]} - {parameter.lower})"
            if parameter.upper is not None:
                room += f" .* ({parameter.upper} - {p[parameter.name]})"
            return f"0 * log({room})"

        parameters = [self.parameter(name) for name in names if name in p.links]
        return [DensityTerm(partial(check, each)) for each in parameters if each.can_escape(p.link(each.name))]

    def stan_cdf(self, y: str, p: StanValues) -> str:
        """`log_cdf` in Stan, for a y within the support."""
        raise NotImplementedError

    def stan_survival(self, y: str, p: StanValues) -> str:
        raise NotImplementedError
