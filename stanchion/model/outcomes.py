"""Rows -> a Response, checked against what the family allows."""

from collections.abc import Collection, Mapping

import numpy as np

from stanchion.arrays import Array, Mask
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Name, Node, Text
from stanchion.model.families.base import Family
from stanchion.model.families.support import COUNTS
from stanchion.model.frame import Frame
from stanchion.model.jacobian import log_jacobian
from stanchion.model.labels import Labels
from stanchion.model.recipe import Outcome
from stanchion.model.response import Censoring, Response
from stanchion.wording import listing, quote

_OF_THE_RESPONSE = ("weights", "censoring", "y2")  # these say nothing of a row whose response is yet to come
_CENSORING = {
    **{word: code for code in Censoring for word in (code.name.lower(), str(code.value))},
    "false": Censoring.NONE,
    "true": Censoring.RIGHT,
}


def read_response(
    frame: Frame, outcome: Outcome, family: Family, observed: bool = True, additions: Collection[str] | None = None
) -> Response:
    nodes = {
        field: parse(expression)
        for field, expression in outcome.additions
        if (additions is None or field in additions) and (observed or field not in _OF_THE_RESPONSE)
    }
    fields = {field: _read_addition(frame, field, node) for field, node in nodes.items()}
    if "lb" in fields and "ub" in fields:
        frame.refuse(fields["lb"] >= fields["ub"], "`trunc()` has `lb` at or above `ub`", code="invalid_addition")
    if not observed:
        return Response(np.full(frame.rows, np.nan), **fields)
    node = parse(outcome.expression)
    y = frame.numbers(node) if family.kind == "number" else _category_codes(frame, node, family)
    censoring = fields.get("censoring", np.zeros(frame.rows))
    if "censoring" in fields and "y2" not in fields:
        _refuse_status(frame, nodes["censoring"], censoring)
    if "y2" in fields:
        fields["y2"] = np.where(censoring == Censoring.INTERVAL, fields["y2"], y)
    if outcome.column is not None and not isinstance(node, Name):
        is_density = (censoring == Censoring.NONE) & ~family.is_mass(y)
        fields["log_jacobian"] = np.where(is_density, log_jacobian(frame, node, outcome.column), 0)
    _check(frame, outcome, family, y, censoring, fields)
    return Response(y, **fields)


def _category_codes(frame: Frame, node: Node, family: Family) -> Array:
    labels = frame.labels(node).observed().aligned(family.categories)
    frame.refuse(
        labels.codes >= len(family.categories),
        f"The response {quote(node.label)} is not one of {listing(family.categories, last='or')}",
        frame.mismatch(node),
        code="invalid_response",
        column=node.label,
    )
    return labels.codes.astype(float)


def _read_addition(frame: Frame, field: str, node: Node) -> Array:
    def require(valid: Mask, what: str) -> None:
        frame.refuse(~valid, f"{quote(node.label)} is not {what}", code="invalid_addition", column=node.label)

    values: Array
    if field == "censoring":
        same = np.zeros(frame.rows, dtype=int)
        labels = Labels((node.value,), same, "text") if isinstance(node, Text) else frame.labels(node)
        values = np.array([_CENSORING.get(word.lower(), np.nan) for word in labels.levels], dtype=float)[labels.codes]
        frame.refuse(
            np.isnan(values),
            f"{quote(node.label)} is not `left`, `none`, `right` or `interval` (or -1, 0, 1, 2), as `cens()` needs,",
            f"It has {listing(labels.levels, most=6)}. Compare it with the value that means censored on the right, as "
            f"in `cens({node} == {Text(labels.levels[0]) if labels.type == 'text' else labels.levels[0]})`.",
            code="invalid_addition",
            column=node.label,
        )
    elif field in ("y2", "lb", "ub"):
        values = frame.single(node)
        if field != "y2":
            require(~np.isnan(values), "a number, as `trunc()` needs,")
    else:
        values = frame.numbers(node)
        if field == "trials":
            require(COUNTS.contains(values), "a whole number of trials, 0 or more,")
        require(values >= 0, f"0 or more, as `{field}()` needs,")
    return values


def _refuse_status(frame: Frame, node: Node, censoring: Array) -> None:
    """A 2 with no end of an interval is more likely a status in another coding."""
    if isinstance(node, Text) or not (twos := censoring == Censoring.INTERVAL).any():
        return
    if (labels := frame.labels(node).observed()).type != "number":
        return
    censored = "0" if "0" in labels.levels else "1"
    frame.refuse(
        twos,
        f"{quote(node.label)} is coded {listing(labels.levels)}, but `cens()` reads 0 as an event, 1 as censored on "
        "the right and 2 as censored by an interval, which has no end",
        f"If {censored} means censored and 2 an event, as for R's `Surv()`, write `cens({node} == {censored})`. For "
        f"intervals, write `start | cens({node}, end) ~ ...`.",
        code="invalid_response",
        column=node.label,
    )


def _check(
    frame: Frame, outcome: Outcome, family: Family, y: Array, censoring: Array, fields: Mapping[str, Array]
) -> None:
    def refuse(wrong: Mask, problem: str, advice: str = "") -> None:
        problem = f"The response {quote(outcome.label)} {problem}"
        frame.refuse(wrong, problem, advice, code="invalid_response", column=outcome.column or outcome.label)

    support = family.support
    advice = f"For the {family.name} family it must be {support.description}. Choose another, or correct those rows."
    if not (inside := support.contains(y)).all():
        refuse(~inside, f"is out of range ({listing(f'{value:.8g}' for value in np.unique(y[~inside])[:3])})", advice)
    if "trials" in fields:
        refuse(y > fields["trials"], "is above the number of trials")
        refuse((y == fields["trials"]) & (censoring == Censoring.RIGHT), "is censored on the right at its maximum")
    if "lb" in fields:
        refuse(y < fields["lb"], "is below the `lb` of `trunc()`")
        if not support.discrete:
            refuse((y == fields["lb"]) & (censoring == Censoring.LEFT), "is censored on the left at `lb`")
    if "ub" in fields:
        refuse(np.fmax(y, fields.get("y2", y)) > fields["ub"], "is above the `ub` of `trunc()`")
        refuse((y == fields["ub"]) & (censoring == Censoring.RIGHT), "is censored on the right at `ub`")
    end = fields.get("y2", y)
    refuse(
        (censoring == Censoring.INTERVAL) & ~((end > y) & np.isfinite(end) & support.contains(end)),
        "is censored by an interval that has no valid end above it",
        "Write `start | cens(kind, end) ~ ...`.",
    )
