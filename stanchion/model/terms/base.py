"""What a term is: some columns of a design matrix, and the parameters from which their coefficients follow."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Protocol, Self

from stanchion.arrays import Array
from stanchion.formula.syntax import Call, Node
from stanchion.model.coding import Coder
from stanchion.model.distributions import Prior
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.parameters.interval import Interval
from stanchion.model.recipe import Factor


@dataclass(frozen=True, kw_only=True)
class Penalty:
    """Coefficients that are normal about 0, with an sd that is estimated. They are sampled as group effects are."""

    name: str  # s_stimes_1
    key: str  # in Stan
    count: int
    sd: Interval


class TermBuilder(Protocol):
    """What a term may ask while it learns from the fitted rows."""

    @property
    def coder(self) -> Coder: ...

    @property
    def width(self) -> float:
        """The scale of the default priors in its linear predictor."""

    def ordered(self, variable: Node) -> Factor:
        """The variable as a factor, which must have a known order."""

    def reserve(self, columns: int) -> None:
        """Count so many columns against the model's limits, before they are filled."""

    def spread(self, column: Array) -> float:
        """The sd of an unpenalised column, given the predictor's others. One that repeats them is refused."""

    def block[B: ParameterBlock](
        self, kind: type[B], prefix: str, label: str, default: Prior, *, size: int = 1, class_: str = "", coef: str = ""
    ) -> B:
        """Parameters named `<prefix>_<label>`, with the prior that is given for their class and `coef` or the default.
        The class is the prefix and `coef` the label, unless they are named."""

    def penalty(self, label: str, count: int, scale: float, *, coef: str) -> Penalty:
        """`scale` is that of the default prior of its sd."""


@dataclass(frozen=True, kw_only=True)
class Term(ABC):
    """It is stored with the model. Its fields that are blocks are its parameters, and those that are penalties its
    penalised coefficients. Its columns end with theirs, in the order of the fields."""

    functions: ClassVar[tuple[str, ...]]  # that call for it in a formula
    variables: tuple[str, ...]  # the expressions that it reads

    @classmethod
    @abstractmethod
    def learn(cls, call: Call, builder: TermBuilder) -> Self: ...

    @abstractmethod
    def columns(self, coder: Coder) -> Array:
        """(rows, columns), of the fitted rows and of new ones alike."""

    @abstractmethod
    def coefficients(self, *values: Array) -> Array:
        """Of the columns that are not penalised, (columns, draws), from each block's values, (names, draws)."""

    @abstractmethod
    def stan(self, *blocks: str) -> str:
        """The same in Stan, as a vector."""

    @abstractmethod
    def describe(self) -> str:
        """For the report: what follows "depends on"."""

    @property
    @abstractmethod
    def unpenalised(self) -> int:
        """The number of such columns."""

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return tuple(self._fields(ParameterBlock).values())  # type: ignore[type-abstract]

    @property
    def penalties(self) -> tuple[Penalty, ...]:
        return tuple(self._fields(Penalty).values())

    def with_priors(self, change: Callable[[str, Prior], Prior]) -> Self:
        """With each independent prior changed, given its class."""

        def changed(block: Interval) -> Interval:
            return replace(block, priors=tuple(change(block.addresses[0].class_, prior) for prior in block.priors))

        blocks = {name: changed(block) for name, block in self._fields(Interval).items()}
        penalties = {name: replace(penalty, sd=changed(penalty.sd)) for name, penalty in self._fields(Penalty).items()}
        return replace(self, **blocks, **penalties)  # type: ignore[arg-type]

    def _fields[T](self, kind: type[T]) -> dict[str, T]:
        return {f.name: value for f in fields(self) if isinstance(value := getattr(self, f.name), kind)}
