"""Arithmetic multiplied out, which shows what an expression depends on however it is spelt."""

from collections import defaultdict
from collections.abc import Iterable
from math import isfinite

from stanchion.formula.arithmetic import evaluate
from stanchion.formula.syntax import Binary, Brackets, Call, Name, Node, Number, Sum, Text, Unary

# The coefficient of each product of factors that are not themselves sums or products. The empty product is 1.
type Polynomial = dict[tuple[Node, ...], float]

MOST_PRODUCTS = 64  # a product of sums that would give more is left whole


def expand(node: Node) -> Polynomial:
    if not any(isinstance(part, Name | Text) for part in node.walk()) and isfinite(value := _value(node)):
        return _collected([((), value)])
    match node:
        case Brackets(inner) | Call("I", (inner,)) | Unary("+", inner):
            return expand(inner)
        case Unary("-", operand):
            return _product({(): -1}, expand(operand))
        case Sum(signs, operands):
            signed = (expand(Unary(sign, operand)) for sign, operand in zip(signs, operands, strict=True))
            return _collected(term for polynomial in signed for term in polynomial.items())
        case Binary("*", left, right) if len(a := expand(left)) * len(b := expand(right)) <= MOST_PRODUCTS:
            return _product(a, b)
        case Binary("/", left, right) if list(divisor := expand(right)) == [()]:
            return _product(expand(left), {(): 1 / divisor[()]})
    return {(node,): 1}


def as_node(polynomial: Polynomial) -> Node:
    def product(factors: tuple[Node, ...], coefficient: float) -> Node:
        return Binary("*", product(factors[1:], coefficient), Brackets(factors[0])) if factors else Number(coefficient)

    terms = [product(factors, abs(coefficient)) for factors, coefficient in polynomial.items()]
    signs = ["+" if coefficient > 0 else "-" for coefficient in polynomial.values()]
    return Sum(("+", *signs), (Number(0), *terms))


def _value(node: Node) -> float:
    return float(evaluate(node, lambda _: None))


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    return _collected((tuple(sorted(a + b, key=str)), x * y) for a, x in left.items() for b, y in right.items())


def _collected(terms: Iterable[tuple[tuple[Node, ...], float]]) -> Polynomial:
    sums = defaultdict[tuple[Node, ...], float](float)
    for factors, coefficient in terms:
        sums[factors] += coefficient
    return {factors: coefficient for factors, coefficient in sums.items() if coefficient}
