"""The sides of a model's formulas: the response with its addition terms, and a right side for each parameter."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from stanchion.formula.parse import parse
from stanchion.formula.syntax import Binary, Call, Name, Node, Sum, Unary, unbracketed
from stanchion.wording import quote, suggest

# What brms has and we lack, with what to do instead.
_SMOOTH = "For a smooth curve, write `s(x)`."
_LEVELS = "Declare the levels, their order and their contrasts in the request's `factors`."
_LACKING = {
    **dict.fromkeys(("t2", "te", "ti", "gp"), _SMOOTH),
    **dict.fromkeys(("relevel", "ordered", "as.ordered", "C"), _LEVELS),
    **dict.fromkeys(("bf", "mvbf", "brmsformula", "lf"), 'Send a list of formulas: ["y ~ x", "sigma ~ x"].'),
    "gr": "For a plain group term, write `(1 | g)`, or `(1 |ID| g)` to correlate it across formulas.",
    "rate": "With a log link, add `offset(log(exposure))` to the right side.",
    "Surv": "Write `time | cens(censored) ~ ...`, where `censored` is 1 for a time that is censored on the right.",
    "interaction": "Write `a:b`.",
    **dict.fromkeys(("me", "mi", "cs", "mm", "mmc", "nlf", "thres", "cat", "dec", "subset", "index"), ""),
    **dict.fromkeys(("ar", "ma", "arma", "cosy", "unstr", "car", "sar", "fcor", "vreal", "vint"), ""),
}


@dataclass(frozen=True)
class Formulas:
    response: Node
    additions: Mapping[str, Call]
    right: Node
    others: Mapping[Name, Node]  # the right side of each later formula, by its parameter


def read_formulas(texts: Sequence[str], terms: Collection[str], is_parameter: Callable[[str], bool]) -> list[Formulas]:
    """Those of each response. `terms` are the names of the addition terms that there are.

    After the first formula, a left side that names no parameter starts another response.
    """
    every: list[Formulas] = []
    others: dict[Name, Node] = {}
    for left, right in (_sides(text, terms) for text in texts):
        if every and isinstance(left, Name) and is_parameter(left.name):
            if left in others:
                raise left.place.error(f"{quote(left.name)} has two formulas. Join their terms in one.")
            others[left] = right
            continue
        additions: dict[str, Call] = {}
        if isinstance(left, Binary) and left.operator == "|":
            additions, left = _additions(left.right, terms), left.left
        left, others = unbracketed(left), {}
        several = isinstance(left, Call) and left.function == "mvbind" and not left.keywords and left.arguments
        every += [Formulas(unbracketed(response), additions, right, others) for response in several or [left]]
    return every


def _sides(text: str, terms: Collection[str]) -> tuple[Node, Node]:
    node = unbracketed(parse(text))
    for call in node.walk():
        if isinstance(call, Call) and call.function in _LACKING and call.function not in terms:
            message = f"`{call.function}()` is not supported. {_LACKING[call.function]}"
            raise call.place.error(message.strip(), code="unsupported")
    match node:
        case Binary("~", Binary("~", dpar, response), right):
            working = f'["{response} ~ {right}", "{dpar} ~ {right}"]'
            raise node.place.error(f"A formula has one `~`. Send a list, the response's first: {working}.")
        case Binary("~", left, right) if not isinstance(left, Unary) or left.operator != "~":
            return left, right
        case Binary("=", left, right):
            raise node.place.error(
                f"A formula has `~` between its sides: {quote(f'{left} ~ {right}')}. "
                "To fix a parameter at a value, give it the prior `constant(value)`."
            )
    raise node.place.error("A formula needs a response, `~` and terms, as in `y ~ x + (1 | g)`.")


def _additions(node: Node, terms: Collection[str]) -> dict[str, Call]:
    additions: dict[str, Call] = {}
    for call in node.operands if isinstance(node, Sum) and "-" not in node.signs else [node]:
        if not isinstance(call, Call):
            raise call.place.error(
                "After the response's `|` come addition terms, joined by `+`: `y | trials(n) + weights(w) ~ x`."
            )
        name = call.function.removeprefix("resp_")
        if name not in terms:
            raise call.place.error(f"There is no addition term {quote(name)}. {suggest(name, terms, 'terms')}")
        if name in additions:
            raise call.place.error(f"`{name}()` is given twice.")
        additions[name] = call
    return additions
