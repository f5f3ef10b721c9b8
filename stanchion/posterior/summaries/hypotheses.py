"""Expressions over parameters, worked out in every draw."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.arithmetic import CONSTANTS, evaluate, is_logical
from stanchion.formula.parse import parse_expression
from stanchion.formula.syntax import Binary, Name, Node, unbracketed
from stanchion.model.draws import Draws
from stanchion.model.names import find_name
from stanchion.posterior.limits import require_returnable
from stanchion.posterior.summaries.rows import Answer, posterior_rows
from stanchion.schemas.common import Notice
from stanchion.schemas.hypotheses import HypothesesRequest
from stanchion.wording import count, quote, suggest

_ORDERS = ("<", "<=", ">", ">=")
_EQUALITIES = ("=", "==", "!=")


@dataclass(frozen=True)
class _DrawsByName:
    """Any parameter's draws by its name, as ours or as brms spells it."""

    draws: Draws

    def resolve(self, node: Node) -> Array | None:
        if not isinstance(node, Name):
            return None
        names = self.draws.model.parameter_names
        if node.name in CONSTANTS and node.name not in names:
            return None
        known = self._effects if node.name.startswith("r_") and self._effects else names
        if (name := find_name(node.name, known) or find_name(f"b_{node.name}", names)) is None:
            hint = suggest(node.name, list(known)[:2000], "parameters")
            message = f"There is no parameter {quote(node.name)}. {hint}"
            raise node.place.error(message, code="unknown_parameter", parameter=node.name)
        if name in names:
            return self.draws.population[names.index(name), :]
        grouping, effect, level = self._effects[name]
        return self.draws.effects[grouping][effect, level, :]

    @cached_property
    def _effects(self) -> dict[str, tuple[str, int, int]]:
        return {
            grouping.effect_name(effect, level): (grouping.name, effect, level)
            for grouping in (each.grouping for each in self.draws.model.normal_effects)
            for effect in range(len(grouping.effects))
            for level in range(len(grouping.levels))
        }


@np.errstate(all="ignore")
def hypothesis_rows(draws: Draws, request: HypothesesRequest) -> Answer:
    require_returnable(len(request.expressions), len(request.probs), min(request.draws or 0, draws.count))
    parameters, notices = _DrawsByName(draws), []

    def value(node: Node) -> Array:
        return np.broadcast_to(evaluate(node, parameters.resolve), draws.count).astype(float)

    values = np.empty((len(request.expressions), draws.count))
    probability, in_rope = np.full((2, len(values)), np.nan)
    for i, text in enumerate(request.expressions):
        node = unbracketed(parse_expression(text))
        sides = node.children if isinstance(node, Binary) and node.operator in _ORDERS + _EQUALITIES else None
        values[i] = value(sides[0]) - value(sides[1]) if sides else value(node)
        defined = np.sum(~np.isnan(values[i]))
        if isinstance(node, Binary) and node.operator in _EQUALITIES and not (values[i] == 0).any():
            message = (
                f"{quote(text)} has no probability, since a continuous quantity is never exactly equal to another. "
                "Give a `rope`, or compare fits with and without the parameter."
            )
            notices.append(Notice(code="point_hypothesis", message=message))
        elif is_logical(node):
            probability[i] = np.nansum(value(node)) / defined
        if request.rope and (sides or not is_logical(node)):
            in_rope[i] = np.sum((values[i] >= request.rope[0]) & (values[i] <= request.rope[1])) / defined
        if defined < draws.count:
            message = f"{quote(text)} has no value in {count(draws.count - int(defined), 'draw')}, which are left out."
            notices.append(Notice(code="undefined_draws", message=message))
    after = {"probability": probability, "evidence_ratio": probability / (1 - probability), "rope": in_rope}
    rows = posterior_rows(values, request, {"expression": request.expressions}, after, draws=request.draws)
    return Answer(rows, tuple(notices))
