"""A request and a table -> a Model with its Design, or an error that says what to change."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Indices
from stanchion.errors import DataError, FormulaError
from stanchion.formula.formulas import read_formulas
from stanchion.formula.syntax import Node
from stanchion.model.building.addition_notices import addition_notices
from stanchion.model.building.columns import ColumnLayout
from stanchion.model.building.families import find_family, find_link
from stanchion.model.building.given_priors import GivenPriors
from stanchion.model.building.groupings import build_groupings
from stanchion.model.building.left_side import LeftSide, addition_names, read_left_side
from stanchion.model.building.parameters import ParameterBuilder
from stanchion.model.building.right_sides import RightSide, assign, read_right_side
from stanchion.model.building.rough_fit import with_room
from stanchion.model.building.sources import complete_rows, find_sources
from stanchion.model.building.variables import Learner
from stanchion.model.cases import counted_rows
from stanchion.model.design import Design
from stanchion.model.families.base import Family, Options
from stanchion.model.frame import Frame, names_in
from stanchion.model.limits import ModelLimits
from stanchion.model.outcomes import read_response
from stanchion.model.recipe import Outcome, Role
from stanchion.model.response import Response
from stanchion.model.rows import code_predictors
from stanchion.model.spec import Model
from stanchion.schemas.common import Notice
from stanchion.schemas.model import ModelRequest
from stanchion.tables.table import Table
from stanchion.wording import quote


@dataclass(frozen=True)
class Built:
    model: Model
    design: Design
    rows: Indices  # the positions in the table of the rows that are used
    notices: list[Notice]


@np.errstate(over="ignore", invalid="ignore")  # data that overflow are refused where their priors are set
def build_model(request: ModelRequest, table: Table, limits: ModelLimits | None = None) -> Built:
    limits = limits or ModelLimits()
    texts = (request.formula,) if isinstance(request.formula, str) else tuple(request.formula)
    formulas = read_formulas(texts, addition_names())
    family_type = find_family(request.family)
    link = find_link(request.link, family_type.links(), f"The {family_type.name} family")
    left = read_left_side(formulas, family_type)
    main = read_right_side(formulas.right, left, table)
    others = {name: read_right_side(node, left, table) for name, node in formulas.others.items()}

    learner = _learner(request, table, left, [main, *others.values()])
    categories = family_type.response_type.find_categories(learner, left.response, family_type.name, limits)
    family = family_type(link, Options(categories))
    sides = assign(family, main, others, request.links, left.only_se)
    outcome = left.outcome(learner.frame, family)
    response = read_response(learner.frame, outcome, family)
    _check_informative(learner.frame, response, outcome, family, left.only_se, request.prior_only)
    learner.notices.extend(addition_notices(learner.frame, left, response))

    priors = GivenPriors(request.priors, [parameter.name for parameter in family.parameters if parameter.main])
    parameters = ParameterBuilder(family, response, learner, ColumnLayout(learner, limits), priors)
    predictors = tuple(parameters.predictor(dpar, *pair) for dpar, pair in sides.items())
    group_terms = [(dpar, term) for dpar, (side, _) in sides.items() for term in side.terms.groups]
    groupings = build_groupings(group_terms, parameters, limits)
    scalars = tuple(parameters.scalar(p, left.only_se) for p in family.parameters if p.name not in sides)
    priors.check_all_matched()

    model = Model(
        family_name=family.name,
        link=link.name,
        categories=family.categories,
        predictors=predictors,
        scalars=scalars,
        groupings=groupings,
        prior_only=request.prior_only,
        formulas=texts,
        outcome=outcome,
        sources=tuple(map(learner.described, learner.frame.sources.values())),
        factors=tuple(learner.factors.values()),
        constants=tuple(learner.frame.constants.items()),
    )
    if all(prior.is_constant for prior in model.priors.values()) and not groupings:
        raise FormulaError("The model has no parameter to estimate. Add a term, or free one that is constant.")
    design = Design(response, *code_predictors(model, learner))
    model, notices = with_room(model, design)
    known = {notice.code for notice in learner.notices}
    return Built(model, design, learner.frame.positions, learner.notices + [n for n in notices if n.code not in known])


def _learner(request: ModelRequest, table: Table, left: LeftSide, sides: list[RightSide]) -> Learner:
    uses: list[tuple[Role, Node]] = [("response", left.response)]
    uses += [("addition", node) for field, node in left.additions.items() if field not in left.with_gaps]
    uses += [use for side in sides for use in side.uses()]
    needed = {name.name for _, node in uses for name in names_in(node)}
    uses += [("addition", left.additions[field]) for field in left.with_gaps]
    notices: list[Notice] = []
    sources = find_sources(table, uses, request.factors, notices)
    rows = complete_rows(table, [source.name for source in sources if source.name in needed], notices)
    return Learner(Frame(table, None if len(rows) == table.rows else rows, sources), request.factors, notices)


def _check_informative(
    frame: Frame, response: Response, outcome: Outcome, family: Family, only_se: bool, prior_only: bool
) -> None:
    if response.weights is not None and not response.weights.any():
        raise DataError("Every weight is 0, so no row counts.", code="invalid_addition")
    if only_se and response.se is not None:
        frame.refuse(response.se == 0, "The standard error is 0", "It must be above 0.", code="invalid_addition")
    exact = not family.support.discrete and response.se is None
    y = response.y[counted_rows(response)]
    if exact and not prior_only and frame.rows > 1 and y.min() == y.max():
        detail = (
            f"The response {quote(outcome.label)} is the same in every row that is used: there is nothing to model."
        )
        raise DataError(detail, code="invalid_response", column=outcome.label)
