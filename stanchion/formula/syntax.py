"""The syntax tree of a formula, prior or hypothesis. Nodes are equal when they say the same, wherever they stand."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from stanchion.errors import FormulaError
from stanchion.tables.table import label_of
from stanchion.wording import quote

# The ranges add combining marks, of which \w knows none: accents, and the vowels of Indic scripts and Thai.
PLAIN_NAME = r"(?:[^\W0-9]|\.(?![0-9]))[\w.\u0300-\u036f\u0900-\u0e7f]*"


@dataclass(frozen=True)
class Place:
    text: str = ""
    position: int = 0  # of a character, from 0

    def error(self, message: str, *, code: str | None = None, **fields: object) -> FormulaError:
        start = max(0, self.position - 60)
        excerpt = f"{'...' if start else ''}{self.text[start:]}"
        detail = f"{message} (At character {self.position + 1} of {quote(excerpt)}.)"
        return FormulaError(detail, code=code, text=self.text, position=self.position, **fields)


@dataclass(frozen=True)
class Node:
    place: Place = field(default=Place(), compare=False, repr=False, kw_only=True)

    def __str__(self) -> str:
        """Text that parses to an equal node, spaced as R would space it."""
        return _write(self, backticked)

    @property
    def label(self) -> str:
        """The same without backticks, for the name of a parameter."""
        return _write(self, str)

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Dot(Node):
    """A bare `.`: every other column."""


@dataclass(frozen=True)
class Number(Node):
    value: float


@dataclass(frozen=True)
class Text(Node):
    value: str


@dataclass(frozen=True)
class Call(Node):
    function: str
    arguments: tuple[Node, ...] = ()
    keywords: tuple[tuple[str, Node], ...] = ()

    @property
    def children(self) -> tuple[Node, ...]:
        return *self.arguments, *(value for _, value in self.keywords)

    def bind(self, *names: str, required: int = 1) -> dict[str, Node]:
        """The arguments by name, matched as R does: first those that are named, then the rest in order."""
        usage = f"It takes {self.function}({', '.join(names)})."
        bound: dict[str, Node] = {}
        for name, value in self.keywords:
            if name not in names or name in bound:
                raise value.place.error(f"`{self.function}()` has no use for {quote(name)} here. {usage}")
            bound[name] = value
        free = [name for name in names if name not in bound]
        if len(self.arguments) > len(free):
            raise self.place.error(f"`{self.function}()` has too many arguments. {usage}")
        bound.update(zip(free, self.arguments, strict=False))
        if absent := [name for name in names[:required] if name not in bound]:
            raise self.place.error(f"`{self.function}()` lacks its argument `{absent[0]}`. {usage}")
        return bound


@dataclass(frozen=True)
class Brackets(Node):
    inner: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)


@dataclass(frozen=True)
class Unary(Node):
    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return self.left, self.right


@dataclass(frozen=True)
class Sum(Node):
    """Flat, so that a thousand terms do not nest a thousand deep. The first sign is always `+`."""

    signs: tuple[str, ...]
    operands: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands


def unbracketed(node: Node) -> Node:
    while isinstance(node, Brackets):
        node = node.inner
    return node


def backticked(name: str) -> str:
    """A name as it must be written in a formula."""
    return name if name != "." and re.fullmatch(PLAIN_NAME, name) else _enclose(name, "`")


def _enclose(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def _write(node: Node, spell: Callable[[str], str]) -> str:
    parts = [_write(child, spell) for child in node.children]
    match node:
        case Name(name):
            return spell(name)
        case Number(value):
            return label_of(value)
        case Text(value):
            return _enclose(value, '"')
        case Call(function, arguments, keywords):
            prefixes = [""] * len(arguments) + [f"{spell(name)} = " for name, _ in keywords]
            return f"{function}({', '.join(map(str.__add__, prefixes, parts))})"
        case Brackets():
            return f"({parts[0]})"
        case Unary(operator):
            return operator + parts[0]
        case Binary(operator):
            return (operator if operator in ("^", ":", "/", "%%", "%/%") else f" {operator} ").join(parts)
        case Sum(signs):
            return parts[0] + "".join(f" {sign} {part}" for sign, part in zip(signs[1:], parts[1:], strict=True))
    return "."
