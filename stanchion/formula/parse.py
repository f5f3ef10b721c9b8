"""Text -> syntax tree. Nothing is ever executed."""

import math
import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError

from stanchion.errors import TooLarge
from stanchion.formula.syntax import (
    PLAIN_NAME,
    Binary,
    Brackets,
    Call,
    Dot,
    Name,
    Node,
    Number,
    Place,
    Sum,
    Text,
    Unary,
)
from stanchion.wording import quote

MAX_LENGTH = 50_000
MAX_DEPTH = 64

# The name of a parameter runs on through colons, brackets and an index: b_a:b, b_log(x), r_g[3,Time].
_PARAMETER_NAME = rf"(?:b|sd|cor|r)_(?:[\w.:]|\((?:[^()]|\([^()]*\))*\))*(?:\[[^\]]*\])?|(?:{PLAIN_NAME})(?:\[\d+\])?"
_BACKTICKS = "A name with spaces or punctuation goes in backticks, as in `Reaction Time`."


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """A formula or a part of one, in which a name is a column."""
    return _parse(text, PLAIN_NAME)


def parse_expression(text: str) -> Node:
    """Arithmetic over parameters, in which `b_a:b`, `b_I(x^2)` and `r_g[3,Time]` are each one name."""
    return _parse(text, _PARAMETER_NAME)


@cache
def _parser(name_pattern: str) -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(f"{grammar}\nNAME: /{name_pattern}/", parser="lalr", lexer="basic")


_parser(PLAIN_NAME)  # built now, so that a warm process's first fit does not wait for it


def _parse(text: str, name_pattern: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise TooLarge(f"A formula or expression may have {MAX_LENGTH:,} characters at most.", limit=MAX_LENGTH)
    try:
        tree = _parser(name_pattern).parse(text)
    except UnexpectedCharacters as error:
        raise Place(text, error.pos_in_stream or 0).error(_bad_character(error.char)) from None
    except UnexpectedToken as error:
        position = len(text) if error.token.type == "$END" else error.token.start_pos or 0
        raise Place(text, position).error(_bad_token(error)) from None
    _check_depth(tree)
    try:
        return _Builder(text).transform(tree)
    except VisitError as error:
        raise error.orig_exc from None


def _bad_character(character: str) -> str:
    if character in "`'\"":
        return f"This {character} opens a name or text that is empty or never closed."
    if character == "$":
        return "Name the column alone, without its table and `$`."
    shown = quote(character) if character.isascii() and character.isprintable() else f"U+{ord(character):04X}"
    return f"The character {shown} has no meaning here. {_BACKTICKS}"


def _bad_token(error: UnexpectedToken) -> str:
    if error.token.type == "$END":
        return "The text ends where a term should follow." if "NAME" in error.expected else "A bracket is not closed."
    if error.token.type in ("NAME", "NUMBER", "QUOTED", "TEXT", "OPEN"):
        return f"An operator such as `+` is missing before {quote(error.token)}. {_BACKTICKS}"
    if "NAME" in error.expected:
        return f"A term is missing before {quote(error.token)}."
    if error.token.type == "COMPARE":
        return "Comparisons cannot be chained: write `a < x & x < b`."
    return "This bracket closes nothing." if error.token == ")" else f"{quote(error.token)} is out of place."


def _check_depth(tree: Tree[Token]) -> None:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
        if not level:
            return
    raise TooLarge(f"A formula or expression may nest {MAX_DEPTH} deep at most.", limit=MAX_DEPTH)


def _unescape(token: Token) -> str:
    return re.sub(r"\\([\\`'\"])", r"\1", token[1:-1])


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def __init__(self, source: str) -> None:
        super().__init__(visit_tokens=False)
        self._source = source

    def _at(self, token: Token) -> Place:
        return Place(self._source, token.start_pos or 0)

    def number(self, token: Token) -> Node:
        if not math.isfinite(value := float(token.rstrip("L"))):
            raise self._at(token).error(f"The number {quote(token)} is too large.")
        return Number(value, place=self._at(token))

    def text(self, token: Token) -> Node:
        return Text(_unescape(token), place=self._at(token))

    def name(self, token: Token) -> Node:
        return Dot(place=self._at(token)) if token == "." else Name(str(token), place=self._at(token))

    def quoted(self, token: Token) -> Node:
        return Name(_unescape(token), place=self._at(token))

    def keyword(self, name: Node, _: Token, value: Node) -> tuple[str, Node]:
        if not isinstance(name, Name):
            raise name.place.error("Only a name can stand before `=`. To compare, write `==`.")
        return name.name, value

    def call(self, function: Token, _: Token, *arguments: Node | tuple[str, Node]) -> Node:
        positional = tuple(argument for argument in arguments if isinstance(argument, Node))
        keywords = tuple(argument for argument in arguments if isinstance(argument, tuple))
        return Call(str(function), positional, keywords, place=self._at(function))

    def brackets(self, bracket: Token, inner: Node) -> Node:
        return Brackets(inner, place=self._at(bracket))

    def unary(self, operator: Token, operand: Node) -> Node:
        return Unary(str(operator), operand, place=self._at(operator))

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return Binary("^" if operator == "**" else str(operator), left, right, place=self._at(operator))

    def sum(self, *items: Any) -> Node:
        return Sum(("+", *map(str, items[1::2])), items[::2], place=items[0].place)
