"""Rows -> a Response, checked against what the family allows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name
from stanchion.model.families.additions.base import Addition
from stanchion.model.families.base import Family
from stanchion.model.frame import Frame
from stanchion.model.jacobian import log_jacobian
from stanchion.model.recipe import Outcome
from stanchion.model.response import Censoring, Response
from stanchion.wording import listing, quote


def read_response(
    frame: Frame, outcome: Outcome, family: Family, observed: bool = True, additions: Collection[str] | None = None
) -> Response:
    """Rows that are not `observed` have no response yet. `additions` names the terms to read, if not all."""
    node = parse(outcome.expression)
    y = family.response_type.read(frame, node) if observed else np.full(frame.rows, np.nan)
    terms = [
        term
        for term in family.additions
        if term.written_in(outcome)
        and (additions is None or term.name in additions)
        and (observed or term.needed_for_new_rows)
    ]
    columns: dict[str, Array] = {}
    for term in terms:
        columns |= term.read(frame, {column: parse(text) for column, text in term.written_in(outcome).items()}, y)
    response = Response.of(y, columns)
    if not observed:
        return response
    if outcome.column is not None and not isinstance(node, Name):
        is_density = ~family.is_mass(y) & (response.censoring is None or response.censoring == Censoring.NONE)
        response = replace(response, log_jacobian=np.where(is_density, log_jacobian(frame, node, outcome.column), 0))
    _check(frame, outcome, family, response, terms)
    return response


def _check(frame: Frame, outcome: Outcome, family: Family, response: Response, terms: Sequence[Addition]) -> None:
    def refuse(wrong: Mask, problem: str, advice: str = "") -> None:
        problem = f"The response {quote(outcome.label)} {problem}"
        frame.refuse(wrong, problem, advice, code="invalid_response", column=outcome.column or outcome.label)

    y, support = response.y, family.support
    advice = f"For the {family.name} family it must be {support.description}. Choose another, or correct those rows."
    if not (inside := support.contains(y)).all():
        refuse(~inside, f"is out of range ({listing(f'{value:.8g}' for value in np.unique(y[~inside])[:3])})", advice)
    for term in terms:
        term.check(response, support, refuse)
