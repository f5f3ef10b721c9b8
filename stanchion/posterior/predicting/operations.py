"""Differences and ratios of predictions. A ratio is of the quantities themselves, and never of their logarithms."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import e, log

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.formula.algebra import expand
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Binary, Call, Node, unbracketed
from stanchion.model.links import CLOGLOG, IDENTITY, LOG, LOGIT
from stanchion.model.spec import Model
from stanchion.model.transforms import split_call
from stanchion.posterior.predicting.predictions import Quantity
from stanchion.schemas.common import Notice
from stanchion.schemas.predictions import Operation
from stanchion.wording import quote

_BASES = {"log": e, "log1p": e, "log2": 2, "log10": 10, "logit": e, "qlogis": e}
# A response that passes through one of these is no longer an amount of anything.
_DISTORTING = {*_BASES, "sqrt", "scale", "qnorm", "tanh", "^"}


@dataclass(frozen=True)
class Logarithm:
    """Says that values times `factor` are the natural logarithm of something, apart from a constant."""

    of: str
    factor: float = 1

    @np.errstate(all="ignore")
    def undo(self, values: Array) -> Array:
        return np.exp(self.factor * values)

    @np.errstate(all="ignore")
    def take(self, quantities: Array) -> Array:
        return np.log(quantities) / self.factor


@dataclass(frozen=True)
class Comparer:
    """Takes differences or ratios between values of a quantity."""

    operation: Operation
    logarithm: Logarithm | None = None

    @staticmethod
    def of(quantity: Quantity, operation: Operation) -> "Comparer":
        return Comparer(operation, _logarithm(quantity) if operation == "ratio" else None)

    @property
    def sign(self) -> str:
        return "/" if self.operation == "ratio" else "-"

    @np.errstate(all="ignore")
    def __call__(self, values: Array, others: Array) -> Array:
        if self.logarithm:
            return self.logarithm.undo(values - others)
        return values / others if self.operation == "ratio" else values - others

    def notices(self, of_values: list[Notice]) -> list[Notice]:
        """The notices of the comparison, which replace those of the values that were compared."""
        if not self.logarithm:
            return of_values
        scale = Notice(code="ratio_scale", message=f"Each ratio is one of {self.logarithm.of}.")
        return [*(notice for notice in of_values if notice.code != "response_scale"), scale]


def _logarithm(quantity: Quantity) -> Logarithm | None:
    """None if the values can be divided as they are. Values that have no ratio are refused."""
    model, parameter = quantity.model, quantity.model.family.parameter(quantity.dpars[0])
    steps = [_of_link(model, parameter.name)] if quantity.kind == "linear" else []
    if parameter.main and not quantity.is_of_response:
        steps.append(_of_main_parameter(model, parameter.name))
    if parameter.main and not model.categories:
        steps.append(_of_response(parse(model.outcome.expression), dict(model.constants)))
    if len(logarithms := [step for step in steps if step]) > 1:
        raise _no_ratio("These values are logarithms of logarithms", "Ask for the kind `mean` without `dpar`")
    return logarithms[0] if logarithms else None


def _of_link(model: Model, dpar: str) -> Logarithm | None:
    link = next((predictor.link for predictor in model.predictors if predictor.dpar == dpar), IDENTITY.name)
    known = {
        IDENTITY.name: None,
        LOG.name: Logarithm(f"values of {quote(dpar)}, whose logarithm the linear predictor is"),
        LOGIT.name: Logarithm("odds"),
        CLOGLOG.name: Logarithm("cumulative hazards"),
    }
    if link not in known:
        raise _no_ratio(f"These values are on the scale of the {link} link", "Ask for the kind `mean`")
    return known[link]


def _of_main_parameter(model: Model, dpar: str) -> Logarithm | None:
    if (of := model.family.parameter(dpar).logarithm_of) is None:
        return None
    constants = {name: prior.arguments[0] for name, prior in model.priors.items() if prior.is_constant}
    if (factor := model.family.logarithm_factor(constants)) is None:
        raise _no_ratio("This model's odds are not proportional", "Ask for the kind `mean` without `dpar`")
    return Logarithm(of, factor)


def _of_response(response: Node, constants: Mapping[str, tuple[float, ...]]) -> Logarithm | None:
    if not any(_name(node) in _DISTORTING for node in response.walk()):
        return None
    node, unit = unbracketed(response), 1.0
    if isinstance(node, Call) and node.function == "scale":
        node, unit = split_call(node)[0], constants[str(node)][1]
    terms = [_of_term(factors, weight / unit) for factors, weight in expand(node).items() if factors]
    match terms:
        case [Logarithm(of, factor)]:
            return Logarithm(f"geometric means of {of}", factor)
        case [Logarithm() as a, Logarithm() as b] if a.factor == -b.factor:
            above, below = (a, b) if a.factor > 0 else (b, a)
            return Logarithm(f"geometric means of {above.of} over {below.of}", above.factor)
    raise _no_ratio(f"These values are on the scale of {quote(response.label)}", "Model the response or its logarithm")


def _of_term(factors: tuple[Node, ...], coefficient: float) -> Logarithm | None:
    """Recognise an expression that is a multiple of one logarithm."""
    call, *others = factors
    if others or not isinstance(call, Call) or call.function not in _BASES:
        return None
    given = call.bind("x", "base")
    base = expand(given["base"]) if "base" in given else {(): _BASES[call.function]}
    if list(base) != [()] or any(_name(node) in _BASES for node in given["x"].walk()):
        return None
    prefix = {"log1p": "1 plus ", "logit": "the odds of ", "qlogis": "the odds of "}.get(call.function, "")
    return Logarithm(prefix + quote(given["x"].label), log(base[()]) / coefficient)


def _name(node: Node) -> str | None:
    return node.function if isinstance(node, Call) else node.operator if isinstance(node, Binary) else None


def _no_ratio(reason: str, advice: str) -> InvalidInput:
    return InvalidInput(
        f"{reason}, so their ratio would mean nothing. {advice}, or take a difference.", code="no_ratio"
    )
