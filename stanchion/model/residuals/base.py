"""What a residual structure is: how the densities of a row's responses are tied together."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from stanchion.arrays import Array
from stanchion.model.families.base import Family, Values
from stanchion.model.families.stan import StanValues
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.response import Response
from stanchion.model.submodel import Scalar


@dataclass(frozen=True)
class Observations:
    """One response in some rows, with its family's parameters there."""

    family: Family
    response: Response
    values: Values


class StanObservations(Protocol):
    """The same in a Stan program."""

    @property
    def values(self) -> StanValues:
        """Of all rows."""

    def statements(self) -> list[str]:
        """Those that add the response's own likelihood."""


class Residuals(ABC):
    """Its own parameters are scalars of the model, which it gets as one block."""

    name: ClassVar[str]
    sentence: ClassVar[str] = ""  # for the report
    block: ClassVar[type[ParameterBlock] | None] = None  # that its scalars form

    def scalars(self, responses: Sequence[str]) -> list[Scalar]:
        """For responses of these names, with their default priors. Their class of prior is the structure's name."""
        return []

    @abstractmethod
    def log_likelihood(self, parts: Sequence[Observations], own: Sequence[Array]) -> Array:
        """Of each row, times its weight."""

    @abstractmethod
    def simulate(self, parts: Sequence[Observations], own: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        """A new value of each response in each row."""

    @abstractmethod
    def stan(self, parts: Sequence[StanObservations], own: str, *, normalised: bool) -> list[str]:
        """The statements that add the log-likelihood. `own` is the key of its block."""
