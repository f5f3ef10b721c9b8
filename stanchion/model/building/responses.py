"""Each response that a request names, from its formulas to its family and its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from stanchion.errors import DataError, InvalidInput
from stanchion.formula.formulas import Formulas, read_formulas
from stanchion.formula.syntax import Name
from stanchion.model.building.families import find_family, find_link
from stanchion.model.building.left_side import LeftSide, addition_names, read_left_side
from stanchion.model.building.right_sides import RightSide, assign, read_right_side
from stanchion.model.building.variables import Learner
from stanchion.model.cases import counted_rows
from stanchion.model.families.base import Family, Options
from stanchion.model.families.scales import Scale
from stanchion.model.limits import ModelLimits
from stanchion.model.links import IDENTITY, Link
from stanchion.model.names import response_name
from stanchion.model.outcomes import read_response
from stanchion.model.response import Response
from stanchion.model.submodel import Submodel
from stanchion.schemas.model import ModelRequest
from stanchion.tables.table import Table
from stanchion.wording import listing, quote, suggest


@dataclass(frozen=True)
class Asked:
    """A response as the request has it, before any row is read."""

    name: str  # empty if it is the only one
    family: type[Family]
    link: Link
    left: LeftSide
    main: RightSide
    others: Mapping[Name, RightSide]


@dataclass(frozen=True)
class Observed:
    """A response with its rows, and with the right side and the link of each parameter that has a formula."""

    submodel: Submodel
    left: LeftSide
    response: Response
    sides: Mapping[str, tuple[RightSide, Link]]

    @cached_property
    def counted(self) -> Response:
        """A row of no weight says nothing, so it must not set the scale of a prior."""
        rows = counted_rows(self.response)
        return self.response if len(rows) == len(self.response.y) else self.response.take(rows)

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return self.submodel.family.scales(self.counted)


def read_responses(request: ModelRequest, texts: Sequence[str], table: Table, limits: ModelLimits) -> list[Asked]:
    named = request.family if isinstance(request.family, dict) else {"": request.family}
    families = {response_name(name): find_family(family) for name, family in named.items()}
    parameters = {parameter.name for family in families.values() for parameter in getattr(family, "parameters", ())}
    every = read_formulas(texts, addition_names(), lambda name: name in parameters or name not in table)
    limits.check("responses", len(every), "responses")
    names = [response_name(formulas.response.label) for formulas in every]
    for n, (name, formulas) in enumerate(zip(names, every, strict=True)):
        if len(names) > 1 and (not name or name in names[:n]):
            raise formulas.response.place.error(
                f"The response {quote(formulas.response.label)} needs a name of its own in its letters and digits. "
                "Give each response one formula, or rename a column."
            )
    if isinstance(request.family, dict) and (odd := families.keys() ^ set(names)):
        name = min(odd)
        hint = "Name it too." if name in names else suggest(name, names, "responses")
        raise InvalidInput(
            f"`family` must name each response, and differs in {quote(name)}. {hint}", code="unknown_family"
        )
    left_sides = [formulas.response for formulas in every]

    def asked(name: str, formulas: Formulas) -> Asked:
        family = families.get(name) or families[""]
        link = find_link(request.link, family.links(), f"The {family.name} family")
        left = read_left_side(formulas, family)
        main = read_right_side(formulas.right, left, table, left_sides)
        others = {dpar: read_right_side(node, left, table, left_sides) for dpar, node in formulas.others.items()}
        return Asked(name if len(names) > 1 else "", family, link, left, main, others)

    return [asked(*pair) for pair in zip(names, every, strict=True)]


def observe(asked: Sequence[Asked], request: ModelRequest, learner: Learner, limits: ModelLimits) -> list[Observed]:
    if len({own.left.additions.get("weights") for own in asked}) > 1:
        raise InvalidInput("A weight belongs to a whole row, so give every response the same `weights()`.")
    with_formulas = {dpar.name for own in asked for dpar in own.others}
    observed = []
    for own in asked:
        categories = own.family.response_type.find_categories(learner, own.left.response, own.family.name, limits)
        family = own.family(own.link, Options(categories))
        links = {
            dpar: link for dpar, link in request.links.items() if Name(dpar) in own.others or dpar not in with_formulas
        }
        sides = assign(family, own.main, own.others, links, own.left.only_se)
        outcome = own.left.outcome(learner.frame, family)
        submodel = Submodel(
            name=own.name, family_name=family.name, link=own.link.name, categories=categories, outcome=outcome
        )
        observed.append(Observed(submodel, own.left, read_response(learner.frame, outcome, family), sides))
        _check_informative(observed[-1], learner, request.prior_only)
    return observed


def choose_residuals(observed: Sequence[Observed], rescor: bool | None) -> str:
    """As in brms, several normal responses have correlated residuals unless the request says not."""
    unfit = [
        own.submodel.outcome.label
        for own in observed
        if own.submodel.family.normal_scale is not IDENTITY or own.left.additions.keys() - {"weights"}
    ]
    if rescor and (unfit or len(observed) < 2):
        cause = f"{listing(unfit)} {'is' if len(unfit) == 1 else 'are'} not" if unfit else "there is only one"
        detail = f"`rescor` needs gaussian responses with no addition term but `weights()`, and {cause}. Leave it out."
        raise InvalidInput(detail, code="unsupported")
    return "rescor" if len(observed) > 1 and not unfit and rescor is not False else "independent"


def _check_informative(own: Observed, learner: Learner, prior_only: bool) -> None:
    response, label = own.response, own.submodel.outcome.label
    if response.weights is not None and not response.weights.any():
        raise DataError("Every weight is 0, so no row counts.", code="invalid_addition")
    if own.left.only_se and response.se is not None:
        learner.frame.refuse(
            response.se == 0, "The standard error is 0", "It must be above 0.", code="invalid_addition"
        )
    exact = not own.submodel.family.support.discrete and response.se is None
    if exact and not prior_only and len(response.y) > 1 and own.counted.y.min() == own.counted.y.max():
        detail = f"The response {quote(label)} is the same in every row that is used: there is nothing to model."
        raise DataError(detail, code="invalid_response", column=label)
