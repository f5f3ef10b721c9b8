"""Which parameters of the family have a formula, with which link and terms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

from stanchion.errors import InvalidInput
from stanchion.formula.syntax import Call, Name, Node
from stanchion.formula.terms import Terms, expand
from stanchion.model.building.families import find_link
from stanchion.model.building.left_side import LeftSide
from stanchion.model.building.sources import columns_in
from stanchion.model.families.base import Family
from stanchion.model.frame import names_in
from stanchion.model.links import Link
from stanchion.model.recipe import Role
from stanchion.model.terms import TERMS
from stanchion.tables.table import Table
from stanchion.wording import quote, suggest

_INTERCEPT = (Name("Intercept"),)


@dataclass(frozen=True)
class RightSide:
    node: Node
    terms: Terms
    centred: bool  # has an intercept whose prior is at the columns' means: not `0 + Intercept`
    calls: tuple[Call, ...] = ()  # of terms that have parameters of their own, such as s(x); `terms` lacks them

    def uses(self) -> Iterator[tuple[Role, Node]]:
        for terms in (self.terms, *(group.effects for group in self.terms.groups)):
            yield from (("predictor", variable) for term in terms.terms for variable in term)
        yield from (("predictor", variable) for call in self.calls for variable in call.arguments)
        yield from (("offset", offset) for offset in self.terms.offsets)
        yield from (("group", variable) for group in self.terms.groups for variable in group.factor)


def read_right_side(node: Node, left: LeftSide, table: Table, responses: Sequence[Node]) -> RightSide:
    on_the_left = {name.name for side in (*responses, *left.additions.values()) for name in names_in(side)}
    terms = expand(node, [name for name in table.names if name not in on_the_left])
    for own in (terms, *(group.effects for group in terms.groups)):
        for variable in own.removed:
            columns_in(variable, table)  # or a misspelt term would stay in the model unnoticed
    centred = terms.intercept
    if "Intercept" not in table or (table["Intercept"].numbers == 1).all():
        groups = tuple(replace(group, effects=_with_named_intercept(group.effects)) for group in terms.groups)
        terms = replace(_with_named_intercept(terms), groups=groups)
    terms, calls = _without_calls(terms)
    side = RightSide(node, terms, centred, calls)
    response = {name.name for name in names_in(left.response)}
    for _, variable in side.uses():
        if variable == left.response or (len(response) == 1 and response == {name.name for name in names_in(variable)}):
            raise variable.place.error(f"The response {quote(left.response.label)} cannot also predict itself.")
    return side


def _without_calls(terms: Terms) -> tuple[Terms, tuple[Call, ...]]:
    calls = tuple(term[0] for term in terms.terms if len(term) == 1 and _is_term(term[0]))
    rest = replace(terms, terms=tuple(term for term in terms.terms if len(term) > 1 or term[0] not in calls))
    products = (*rest.terms, *(term for group in terms.groups for term in (*group.effects.terms, group.factor)))
    for variable in (*(variable for term in products for variable in term), *terms.offsets):
        if inner := next(filter(_is_term, variable.walk()), None):
            raise inner.place.error(f"{quote(inner)} must be a term of its own, joined by `+`.", code="unsupported")
    return rest, calls


def _is_term(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in TERMS


def _with_named_intercept(terms: Terms) -> Terms:
    named = next((term[0] for term in terms.terms if term == _INTERCEPT), None)
    if named is None:
        return terms
    rest = tuple(term for term in terms.terms if term != _INTERCEPT)
    if terms.intercept:
        working = " + ".join(["0 + Intercept", *(":".join(map(str, term)) for term in rest)])
        raise named.place.error(
            f"`Intercept` stands in place of the implied intercept, so write {quote(working)}, or leave it out."
        )
    return replace(terms, intercept=True, terms=rest)


def assign(
    family: Family, main: RightSide, others: Mapping[Name, RightSide], links: Mapping[str, str], only_se: bool
) -> dict[str, tuple[RightSide, Link]]:
    """In the family's order. Where there are several main parameters, each may have a formula in place of the first."""
    several = sum(parameter.main for parameter in family.parameters) > 1
    free = [p.name for p in family.parameters if not p.threshold and (several or not p.main)]
    for name in others:
        if name.name not in free:
            hint = suggest(name.name, free, "parameters that can follow the response's formula")
            problem = f"The {family.name} family has no further parameter {quote(name.name)}."
            raise name.place.error(f"{problem} {hint}", code="unknown_parameter", parameters=free)
        if only_se and name.name == "sigma":
            raise name.place.error("Under `se()` there is no `sigma`, unless you write `se(s, sigma = TRUE)`.")
    sides = {}
    for parameter in family.parameters:
        side = others.get(Name(parameter.name))
        if parameter.main:
            sides[parameter.name] = side or main, family.main_link
        elif side is not None:
            sides[parameter.name] = side, find_link(links.get(parameter.name), parameter.links, quote(parameter.name))
    for dpar in links:
        if dpar not in sides or family.parameter(dpar).main:
            hint = f"Add one, such as `{dpar} ~ 1`." if dpar in free else suggest(dpar, free, "further parameters")
            detail = f"`links` names {quote(dpar)}, which has no formula of its own. The response's link is `link`."
            raise InvalidInput(f"{detail} {hint}", code="unknown_parameter")
    if not main.centred and any(parameter.threshold for parameter in family.parameters):
        raise main.node.place.error(
            "An ordinal model's thresholds are its intercepts, so `0 +` and `- 1` cannot apply."
        )
    return sides
