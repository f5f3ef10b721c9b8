"""A request and a table -> a Model with its Design, or an error that says what to change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Indices
from stanchion.errors import FormulaError
from stanchion.formula.syntax import Node
from stanchion.model.building.addition_notices import addition_notices
from stanchion.model.building.columns import ColumnLayout
from stanchion.model.building.given_priors import GivenPriors
from stanchion.model.building.groupings import build_groupings
from stanchion.model.building.parameters import ParameterBuilder
from stanchion.model.building.responses import Asked, choose_residuals, observe, read_responses
from stanchion.model.building.rough_fit import with_room
from stanchion.model.building.sources import complete_rows, find_sources
from stanchion.model.building.variables import Learner
from stanchion.model.design import Design
from stanchion.model.frame import Frame, names_in
from stanchion.model.limits import ModelLimits
from stanchion.model.recipe import Role
from stanchion.model.residuals import RESIDUALS
from stanchion.model.response import Response
from stanchion.model.rows import code_predictors
from stanchion.model.spec import Model
from stanchion.schemas.common import Notice
from stanchion.schemas.model import ModelRequest
from stanchion.tables.table import Table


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
    asked = read_responses(request, texts, table, limits)
    learner = _learner(request, table, asked)
    observed = observe(asked, request, learner, limits)
    residuals = RESIDUALS[choose_residuals(observed, request.rescor)]
    for own in observed:
        learner.notices.extend(addition_notices(learner.frame, own.left, own.response))

    main = [parameter.name for own in observed for parameter in own.submodel.family.parameters if parameter.main]
    priors = GivenPriors(request.priors, main)
    parameters = ParameterBuilder(observed, learner, ColumnLayout(learner, limits), priors)
    predictors = tuple(parameters.predictor(own, dpar) for own in observed for dpar in own.sides)
    groupings = build_groupings(parameters, limits)
    scalars = (*(scalar for own in observed for scalar in parameters.scalars(own)), *parameters.of_residuals(residuals))
    priors.check_all_matched()

    model = Model(
        responses=tuple(own.submodel for own in observed),
        residuals_name=residuals.name,
        predictors=predictors,
        scalars=scalars,
        groupings=groupings,
        prior_only=request.prior_only,
        formulas=texts,
        sources=tuple(map(learner.described, learner.frame.sources.values())),
        factors=tuple(learner.factors.values()),
        constants=tuple(learner.frame.constants.items()),
    )
    if all(prior.is_constant for prior in model.priors.values()) and not model.normal_effects:
        raise FormulaError("The model has no parameter to estimate. Add a term, or free one that is constant.")
    design = Design(Response.joined([own.response for own in observed]), *code_predictors(model, learner))
    model, notices = with_room(model, design)
    known = {notice.code for notice in learner.notices}
    notices = [*learner.notices, *(notice for notice in notices if notice.code not in known)]
    return Built(model, design, learner.frame.positions, list(dict.fromkeys(notices)))


def _learner(request: ModelRequest, table: Table, asked: Sequence[Asked]) -> Learner:
    uses: list[tuple[Role, Node]] = [("response", own.left.response) for own in asked]
    for left in (own.left for own in asked):
        uses += [("addition", node) for field, node in left.additions.items() if field not in left.with_gaps]
    uses += [use for own in asked for side in (own.main, *own.others.values()) for use in side.uses()]
    needed = {name.name for _, node in uses for name in names_in(node)}
    uses += [("addition", own.left.additions[field]) for own in asked for field in own.left.with_gaps]
    notices: list[Notice] = []
    sources = find_sources(table, uses, request.factors, notices)
    rows = complete_rows(table, [source.name for source in sources if source.name in needed], notices)
    return Learner(Frame(table, None if len(rows) == table.rows else rows, sources), request.factors, notices)
