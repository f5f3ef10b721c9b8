"""What an addition term is: something that the left side of a formula says of each row, as in `y | trials(n)`."""

from collections.abc import Mapping
from typing import ClassVar, Protocol

from stanchion.arrays import Array, Mask
from stanchion.formula.arithmetic import constant
from stanchion.formula.syntax import Brackets, Call, Name, Node
from stanchion.model.families.support import REALS, Support
from stanchion.model.frame import Frame
from stanchion.model.recipe import Outcome
from stanchion.model.response import Response
from stanchion.wording import quote


class Refuse(Protocol):
    """Raises an error that names the wrong rows, if there are any. `problem` completes "The response ..."."""

    def __call__(self, wrong: Mask, problem: str, advice: str = "") -> None: ...


class Addition:
    """Unless it says otherwise, a term takes one argument, which gives a column of numbers with the term's own name.

    A family's densities find that column among their parameters, as `p[name]`.
    """

    name: ClassVar[str]
    sentences: ClassVar[tuple[str, ...]]  # for the report, one for each of the first columns; {} is its expression
    support: ClassVar[Support] = REALS  # if it is discrete, Stan has integers in `name` and reals in `<name>_real`
    required: ClassVar[bool] = False  # by every family that takes it
    needed_for_new_rows: ClassVar[bool] = True  # and not only beside a response that has been observed
    moves_mean: ClassVar[bool] = True  # of a response that is not truncated
    columns_with_gaps: ClassVar[tuple[str, ...]] = ()  # which only some rows need, so that a gap drops no row

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def written_in(self, outcome: Outcome) -> dict[str, str]:
        """The expression of each of its columns. There are none if the formula lacks the term."""
        return {column: expression for column, expression in outcome.additions if column in self.columns}

    def describe(self, column: str, expression: str) -> list[str]:
        """The report's sentence, if this is a column of the term that has one."""
        pairs = zip(self.columns, self.sentences, strict=False)
        return [sentence.format(expression) for own, sentence in pairs if own == column]

    def bind(self, call: Call) -> dict[str, Node]:
        """The expression of each column, from the arguments of the term."""
        return {self.name: call.bind("x")["x"]}

    def usage(self, response: Node) -> str:
        """Of a required term. It completes "The family needs ..."."""
        return f"`{self.name}()`: write `{response} | {self.name}(column) ~ ...`."

    def read(self, frame: Frame, nodes: Mapping[str, Node], y: Array) -> dict[str, Array]:
        """Its columns in these rows, from their expressions. `y` is NaN in rows that have no response."""
        node = nodes[self.name]
        values = frame.numbers(node)
        require(frame, node, self.support.contains(values), self.requirement)
        return {self.name: values}

    @property
    def requirement(self) -> str:
        return f"{self.support.description}, as `{self.name}()` needs,"

    def check(self, response: Response, support: Support, refuse: Refuse) -> None:
        """Refuse the observed responses that contradict the term. `support` is the family's."""


def require(frame: Frame, node: Node, valid: Mask, what: str) -> None:
    frame.refuse(~valid, f"{quote(node.label)} is not {what}", code="invalid_addition", column=node.label)


def flag(call: Call, name: str) -> bool:
    """Whether a term's second argument is given and true, as in `se(x, sigma = TRUE)`."""
    bound = call.bind("x", name)
    return name in bound and bool(constant(bound[name]))


def enclosed(node: Node) -> Node:
    return node if isinstance(node, Name | Call) else Brackets(node, place=node.place)
