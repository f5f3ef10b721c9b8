"""Rows -> numbers, in the same way for fitting, predicting, scoring and plotting."""

from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.coding import Coder
from stanchion.model.design import Design, GroupDesign
from stanchion.model.frame import Frame
from stanchion.model.grouping import Grouping
from stanchion.model.names import distinct
from stanchion.model.outcomes import read_response
from stanchion.model.predictor import Predictor
from stanchion.model.response import Response
from stanchion.model.spec import Model
from stanchion.tables.table import Table
from stanchion.wording import listing, quote

type NewLevels = Literal["refuse", "number", "all"]

_UNSEEN_ADVICE = "For a new group send `new_levels: draw`, or leave the group effects out with `groups`."


def make_design(
    model: Model,
    table: Table,
    rows: Indices | None = None,
    *,
    response: bool = True,
    additions: Collection[str] | None = None,
    dpars: Collection[str] | None = None,
    groups: Collection[str] | None = None,
    new_levels: NewLevels = "refuse",
) -> Design:
    """The design of these rows of the table, or of all. Only the columns that the options call for need be there.

    Without `response`, y is NaN and weights and censoring are left out. `additions` (the terms' names), `dpars` and
    `groups` narrow what is read. Groups that the fit never saw are refused, or numbered after the fit's levels; with
    "all", the grouping columns are not read and every row is in one new group.
    """
    coder = Coder(Frame(table, rows, model.sources, dict(model.constants)), model.factors)
    observed = [read_response(coder.frame, own.outcome, own.family, response, additions) for own in model.responses]
    return Design(Response.joined(observed), *code_predictors(model, coder, dpars, groups, new_levels))


def code_predictors(
    model: Model,
    coder: Coder,
    dpars: Collection[str] | None = None,
    groups: Collection[str] | None = None,
    new_levels: NewLevels = "refuse",
) -> tuple[dict[str, Array], dict[str, Array], dict[str, GroupDesign]]:
    """The fields of a Design that follow its response."""
    predictors = {p.dpar: p for p in model.predictors if dpars is None or p.dpar in dpars}
    X = {dpar: _design_matrix(predictor, coder) for dpar, predictor in predictors.items()}
    offsets = {dpar: coder.offset(predictor.offsets) for dpar, predictor in predictors.items() if predictor.offsets}
    designs = {}
    for grouping in model.groupings:
        if (groups is None or grouping.name in groups) and any(e.dpar in predictors for e in grouping.effects):
            Z = coder.matrix(effect.parts if effect.dpar in predictors else () for effect in grouping.effects)
            index, unseen = _group_index(grouping, coder, new_levels)
            designs[grouping.name] = GroupDesign(index, Z, unseen)
    return X, offsets, designs


def _design_matrix(predictor: Predictor, coder: Coder) -> Array:
    X = coder.matrix(b.parts for b in predictor.coefficients)
    return np.hstack([X, *(term.columns(coder) for term in predictor.terms)]) if predictor.terms else X


def combinations(codes: Sequence[Indices]) -> tuple[Indices, Indices]:
    """The distinct combinations of some codes, sorted, as (factors, combinations); and each row's among them."""
    index = np.zeros(len(codes[0]), dtype=int)
    for own in codes:
        combined = index * (int(own.max(initial=0)) + 1) + own
        if combined.max(initial=0) < 4 * len(own):  # counting is several times as quick as sorting
            index = (np.cumsum(np.bincount(combined) > 0) - 1)[combined]
        else:
            index = np.unique(combined, return_inverse=True)[1]
    keys = np.empty((len(codes), index.max(initial=-1) + 1), dtype=int)
    for key, own in zip(keys, codes, strict=True):
        key[index] = own
    return keys, index


def group_labels(coder: Coder, variables: Sequence[str], keys: Indices) -> list[str]:
    columns = ([coder.labels(v).levels[k] for k in key] for v, key in zip(variables, keys.tolist(), strict=True))
    return ["_".join(labels) for labels in zip(*columns, strict=True)]


def _group_index(grouping: Grouping, coder: Coder, new_levels: NewLevels) -> tuple[Indices, tuple[str, ...]]:
    known = len(grouping.levels)
    if new_levels == "all":
        return np.full(coder.frame.rows, known), ("new",)
    if new_levels == "refuse":
        codes = [coder.codes(variable, _UNSEEN_ADVICE) for variable in grouping.variables]
    else:
        codes = [coder.labels(variable).codes for variable in grouping.variables]
    if len(codes) == 1:
        return codes[0], coder.labels(grouping.variables[0]).levels[known:]
    # The fit's own keys go in too, so that one pass both finds the combinations and tells which it has seen.
    keys, index = combinations([np.concatenate(pair) for pair in zip(grouping.keys, codes, strict=True)])
    positions = np.full(keys.shape[1], -1)
    positions[index[:known]] = np.arange(known)
    unseen = positions < 0
    positions[unseen] = known + np.arange(unseen.sum())
    index, labels = positions[index[known:]], tuple(distinct(group_labels(coder, grouping.variables, keys[:, unseen])))
    if new_levels == "refuse":
        problem = f"{quote(grouping.name)} has {listing(labels)}, which the fit never saw,"
        fields = {"column": grouping.name, "levels": labels[:100]}
        coder.frame.refuse(index >= known, problem, _UNSEEN_ADVICE, code="unseen_level", **fields)
    return index, labels
