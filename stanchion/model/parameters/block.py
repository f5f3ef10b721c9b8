"""Parameters that share a constraint, with their priors in NumPy and in Stan."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.stan_writer import Point, Span, StanWriter


@dataclass(frozen=True)
class PriorAddress:
    """A parameter as a request's prior names it."""

    class_: str
    dpar: str | None = None
    group: str | None = None
    coef: str | None = None
    resp: str | None = None

    def __str__(self) -> str:
        fields = {"class": self.class_, "resp": self.resp, "dpar": None if self.dpar == "mu" else self.dpar}
        fields |= {"group": self.group, "coef": self.coef}
        return "{" + ", ".join(f"{field}: {value}" for field, value in fields.items() if value is not None) + "}"


@dataclass(frozen=True, kw_only=True)
class ParameterBlock(ABC):
    """Values have a row for each name, and the unconstrained x has `size` rows. Any further axes are of draws."""

    key: str  # its name in Stan, which holds no text of the user's
    meaning: str  # for a comment there
    names: tuple[str, ...]  # as brms has them
    addresses: tuple[PriorAddress, ...]
    priors: tuple[Prior, ...]  # one for each name; a joint prior is repeated

    @property
    def free(self) -> list[int]:
        """The names that the rows of x go with."""
        return list(range(len(self.names)))

    @property
    def size(self) -> int:
        return len(self.free)

    @abstractmethod
    def constrain(self, x: Array) -> Array: ...

    @abstractmethod
    def start(self, guess: Array) -> Array:
        """The x of a guess at the values, or of possible values near it. NaN stands for no guess."""

    @abstractmethod
    def log_priors(self, x: Array) -> Array:
        """The log prior density of x, (size, points), in a term for each row, given the first point's other rows."""

    @abstractmethod
    def log_density(self, values: Array) -> Array:
        """The log prior density of the values, up to a constant."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Values from the prior."""

    @abstractmethod
    def declare(self, stan: StanWriter) -> None:
        """As a parameter of the plain program, with its prior."""

    @abstractmethod
    def transform(self, stan: StanWriter, x: Span) -> None:
        """In a tuned program, from the vector x, with its prior and its Jacobian."""

    def element(self, position: int) -> str:
        """One of the values in Stan."""
        return f"{self.key}[{position + 1}]"

    def read(self, variable: Array) -> Array:
        """The values, from the draws of its Stan variable."""
        return variable

    def point(self, x: Array) -> Point:
        """The plain program's parameters at this x."""
        return {self.key: self.constrain(x)}
