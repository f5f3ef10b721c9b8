"""R's algebra of terms (Chambers and Hastie 1992, chapter 2), with lme4's group terms and brms's `|ID|`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stanchion.errors import TooLarge
from stanchion.formula.syntax import Binary, Brackets, Call, Dot, Name, Node, Number, Sum, Text, Unary
from stanchion.wording import quote

MAX_TERMS = 5_000

type Product = tuple[Node, ...]  # the variables that are multiplied, in the order in which the formula first names them
type _Sets = dict[frozenset[int], None]  # an ordered set of terms, each a set of positions among the variables


@dataclass(frozen=True)
class Terms:
    intercept: bool
    terms: tuple[Product, ...]  # main effects first, then pairs, and so on
    offsets: tuple[Node, ...] = ()
    groups: tuple["GroupTerm", ...] = ()
    removed: tuple[Node, ...] = ()  # variables that are named, but left in no term


@dataclass(frozen=True)
class GroupTerm:
    effects: Terms
    factor: Product
    correlated: bool
    id: str | None
    node: Node


def expand(node: Node, dot: Sequence[str] = ()) -> Terms:
    """The terms of the right side of a formula, where `.` stands for the columns in `dot`."""
    algebra = _Algebra(dot)
    sets = sorted(algebra.sets(node), key=len)
    variables = list(algebra.variables)
    terms: list[Product] = []
    offsets: list[Node] = []
    groups: list[GroupTerm] = []
    for term in (tuple(variables[position] for position in sorted(positions)) for positions in sets):
        special = next((v for v in term if isinstance(v, Binary) or _is_offset(v)), None)
        if special is None:
            terms.append(term)
        elif len(term) > 1:
            raise special.place.error(f"{quote(special)} cannot be part of an interaction. Join it by `+`.")
        elif isinstance(special, Call):
            offsets.append(special.bind("x")["x"])
        elif isinstance(special, Binary):
            groups += _group_terms(special)
            _check_count(sum(len(group.effects.terms) + 1 for group in groups))
    kept = frozenset[int]().union(*sets)
    removed = tuple(v for position, v in enumerate(variables) if position not in kept and not isinstance(v, Binary))
    return Terms(algebra.intercept, tuple(terms), tuple(offsets), tuple(groups), removed)


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _check_count(terms: int, limit: int = MAX_TERMS) -> None:
    if terms > limit:
        raise TooLarge(f"The formula expands to more than the limit of {MAX_TERMS:,} terms.", limit=MAX_TERMS)


def _group_terms(node: Binary) -> list[GroupTerm]:
    left, id_ = node.left, None
    if isinstance(left, Binary) and left.operator == node.operator == "|" and isinstance(left.right, Name | Number):
        id_, left = left.right.label, left.left
    for inner in (*left.walk(), *node.right.walk()):
        if _is_offset(inner) or isinstance(inner, Dot):
            raise inner.place.error(f"{quote(inner)} cannot stand in a group term.")
    effects, factors = expand(left), expand(node.right)
    if effects.groups or factors.groups:
        raise node.place.error("Group terms cannot hold each other. For b within a, write `(1 | a/b)`.")
    if not factors.terms or not factors.intercept:
        raise node.right.place.error("A grouping column must follow the bar, as in `(1 + x | g)`.")
    if not effects.terms and not effects.intercept:
        raise node.place.error(f"Nothing varies by group in {quote(node)}. For an intercept, write `(1 | g)`.")
    return [GroupTerm(effects, factor, node.operator == "|", id_, node) for factor in factors.terms]


class _Algebra:
    def __init__(self, dot: Sequence[str]) -> None:
        self.dot = dot
        self.intercept = True
        self.variables: dict[Node, int] = {}
        self._work = 0

    def sets(self, node: Node, adding: bool = True) -> _Sets:
        """`adding` is false within what is subtracted, where 1 takes the intercept away and 0 puts it back."""
        match node:
            case Number(0 | 1 as value):
                self.intercept = adding == bool(value)
                return {}
            case Name() | Call():
                return self._variable(node)
            case Dot():
                return self._union(self._variable(Name(name, place=node.place)) for name in self.dot)
            case Brackets(Binary("|" | "||") as group):
                return self._variable(group)
            case Brackets(inner) | Unary("+", inner):
                return self.sets(inner, adding)
            case Unary("-", operand):
                self.sets(operand, not adding)
                return {}
            case Sum(signs, operands):
                return self._sum(signs, operands, adding)
            case Binary("^", left, Number(power)) if power >= 1 and power.is_integer():
                return self._power(left, int(power), adding)
            case Binary(":" | "*" | "/" | "%in%" as operator, left, right):
                return self._combine(operator, self._operand(left, adding), self._operand(right, adding))
        raise node.place.error(_why_not(node))

    def _variable(self, node: Node) -> _Sets:
        return {frozenset([self.variables.setdefault(node, len(self.variables))]): None}

    def _operand(self, node: Node, adding: bool) -> _Sets:
        if isinstance(node, Number) or not (sets := self.sets(node, adding)):
            raise node.place.error(f"{quote(node)} is no term to multiply by. Arithmetic goes in `I()`: `I(x / 2)`.")
        return sets

    def _sum(self, signs: Sequence[str], operands: Sequence[Node], adding: bool) -> _Sets:
        result: _Sets = {}
        for sign, operand in zip(signs, operands, strict=True):
            if sign == "+":
                result |= self.sets(operand, adding)
                _check_count(len(result))
            else:
                for term in self.sets(operand, not adding):
                    result.pop(term, None)
        return result

    def _power(self, node: Node, power: int, adding: bool) -> _Sets:
        result = base = self._operand(node, adding)
        if len(base) == 1 and power > 1:  # R reads x^2 as x, which nobody who writes it means
            square = Binary("^", node, Number(float(power)))
            raise node.place.error(f"In a formula `^` crosses terms. For a power, write {quote(f'I({square})')}.")
        for _ in range(min(power, len(base)) - 1):
            result = self._cross(base, result)
        return result

    def _combine(self, operator: str, left: _Sets, right: _Sets) -> _Sets:
        if operator == ":":
            return self._cross(left, right)
        if operator == "*":
            return self._union([left, right, self._cross(left, right)])
        if operator == "/":
            return self._union([left, self._cross({frozenset[int]().union(*left): None}, right)])
        return self._cross(left, {frozenset[int]().union(*right): None})

    def _cross(self, left: _Sets, right: _Sets) -> _Sets:
        self._work += len(left) * len(right)
        _check_count(self._work, 50 * MAX_TERMS)
        return self._union([dict.fromkeys(a | b for a in left for b in right)])

    def _union(self, parts: Iterable[_Sets]) -> _Sets:
        result = {term: None for part in parts for term in part}
        _check_count(len(result))
        return result


def _why_not(node: Node) -> str:
    match node:
        case Binary("|" | "||"):
            return "A group term needs brackets of its own, and one bar or two: `(1 | g)`, `(x || g)`, `(x |ID| g)`."
        case Binary("^"):
            return "After `^` comes the highest order of interaction, as in `(a + b + c)^2`. Powers go in `I()`."
        case Binary("~") | Unary("~"):
            return "A formula has one `~`."
        case Text(value):
            return f"A column's name goes in backticks, not quotes: `{value}`."
        case Number():
            return "The only numbers among terms are 1 and 0, for the intercept. For a known term, use `offset()`."
    return f"Arithmetic and comparisons go in `I()`: {quote(f'I({node})')}."
