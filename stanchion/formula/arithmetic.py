"""The value of an expression, element by element, from a fixed list of operators and functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.formula.syntax import Binary, Brackets, Call, Name, Node, Number, Sum, Text, Unary
from stanchion.wording import quote, suggest

CONSTANTS = {"TRUE": 1.0, "T": 1.0, "FALSE": 0.0, "F": 0.0, "Inf": np.inf, "pi": np.pi}

_LOGICAL: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "=": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "&&": np.logical_and,
    "|": np.logical_or,
    "||": np.logical_or,
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}

# Each with the names of its arguments; those that the function gives a default are last.
FUNCTIONS: dict[str, tuple[Callable[..., Any], tuple[str, ...]]] = {
    "I": (lambda x: x, ("x",)),
    "as.numeric": (lambda x: x, ("x",)),
    "as.integer": (np.trunc, ("x",)),
    "log": (lambda x, base=np.e: np.log(x) / np.log(base), ("x", "base")),
    "round": (lambda x, digits=0.0: np.round(x * 10.0**digits) / 10.0**digits, ("x", "digits")),
    "pmin": (np.minimum, ("x", "y")),
    "pmax": (np.maximum, ("x", "y")),
    "ifelse": (lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)), ("test", "yes", "no")),
    **{
        name: (function, ("x",))
        for name, function in dict[str, Callable[..., Any]](
            exp=np.exp,
            expm1=np.expm1,
            log1p=np.log1p,
            log2=np.log2,
            log10=np.log10,
            sqrt=np.sqrt,
            abs=np.abs,
            floor=np.floor,
            ceiling=np.ceil,
            sin=np.sin,
            cos=np.cos,
            tanh=np.tanh,
            logit=special.logit,
            qlogis=special.logit,
            inv_logit=special.expit,
            plogis=special.expit,
            pnorm=special.ndtr,
            qnorm=special.ndtri,
        ).items()
    },
}


def is_logical(node: Node) -> bool:
    """Whether the value is true or false, which `evaluate` gives as 1 or 0."""
    match node:
        case Brackets(inner) | Call("I", (inner,)):
            return is_logical(inner)
        case Binary(operator) | Unary(operator):
            return operator == "!" or operator in _LOGICAL
    return False


@np.errstate(all="ignore")
def evaluate(node: Node, resolve: Callable[[Node], Array | None]) -> Array:
    """`resolve` is offered every node first, and gives None for those that it leaves to us; names are its to look up.

    What has no value, such as log(-1) or a comparison with it, is NaN.
    """
    if (value := resolve(node)) is not None:
        return value
    result: Array
    match node:
        case Number(number):
            result = np.array(number)
        case Name(name) if name in CONSTANTS:
            result = np.array(CONSTANTS[name])
        case Brackets(inner) | Unary("+", inner):
            result = evaluate(inner, resolve)
        case Unary("-", operand):
            result = -evaluate(operand, resolve)
        case Unary("!", operand):
            result = _truth(np.equal, evaluate(operand, resolve), np.array(0.0))
        case Sum(signs, operands):
            result = np.array(0.0)
            for sign, operand in zip(signs, operands, strict=True):
                result = (np.add if sign == "+" else np.subtract)(result, evaluate(operand, resolve))
        case Binary(operator, left, right) if operator in _OPERATORS:
            result = _OPERATORS[operator](evaluate(left, resolve), evaluate(right, resolve))
        case Binary(operator, left, right) if operator in _LOGICAL:
            result = _truth(_LOGICAL[operator], evaluate(left, resolve), evaluate(right, resolve))
        case Call(name) if name in FUNCTIONS:
            function, names = FUNCTIONS[name]
            bound = node.bind(*names, required=len(names) - len(getattr(function, "__defaults__", None) or ()))
            result = function(*(evaluate(bound[name], resolve) for name in names if name in bound))
        case _:
            raise node.place.error(_why_not(node))
    return result


def constant(node: Node) -> float:
    """The value of an expression that names no column or parameter."""
    if np.isnan(value := float(evaluate(node, lambda _: None))):
        raise node.place.error(f"{quote(node)} has no value.")
    return value


def _truth(test: Callable[..., Any], left: Array, right: Array) -> Array:
    result: Array = np.where(np.isnan(left) | np.isnan(right), np.nan, test(left, right))
    return result


def _why_not(node: Node) -> str:
    match node:
        case Call(name):
            return f"There is no function {quote(name)}. {suggest(name, FUNCTIONS, 'functions')}"
        case Binary(operator) | Unary(operator):
            return f"{quote(operator)} has no meaning in arithmetic."
        case Text():
            return f"{node} is text where a number is needed. A name goes in backticks, not quotes."
    return f"A number is needed in place of {quote(node)}."
