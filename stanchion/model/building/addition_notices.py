"""Say how weights and censoring were read, since a mistake in either changes every answer and shows in no other way."""

from collections.abc import Iterator

import numpy as np

from stanchion.formula.syntax import Name, Node
from stanchion.model.building.left_side import LeftSide
from stanchion.model.cases import NEAR_ONE, counted_rows
from stanchion.model.frame import Frame
from stanchion.model.response import Censoring, Response
from stanchion.schemas.common import Notice
from stanchion.wording import count, join, quote

LARGE_COUNTS = 10  # whole weights of a lower mean are seldom those of a survey
_HOW = {Censoring.RIGHT: "on the right", Censoring.LEFT: "on the left", Censoring.INTERVAL: "by an interval"}


def addition_notices(frame: Frame, left: LeftSide, response: Response) -> Iterator[Notice]:
    response = response.take(counted_rows(response))
    if message := "weights" in left.additions and _weights(left.additions["weights"], response):
        yield Notice(code="weights_as_counts", message=message)
    if "censoring" in left.additions:
        yield Notice(code="censored_rows", message=_censoring(frame, left.additions["censoring"], response))


def _weights(node: Node, response: Response) -> str | None:
    assert response.weights is not None
    mean, whole = response.weights.mean(), not (response.weights % 1).any()
    if 1 / NEAR_ONE < mean < (LARGE_COUNTS if whole else NEAR_ONE):
        return None
    return (
        f"A weight counts its row that many times, so the fit takes {count(len(response.y), 'row')} for "
        f"{_amount(response.weights.sum())} cases. If these are survey or other relative weights, its intervals are "
        f"too {'narrow' if mean > 1 else 'wide'}: write `weights({node}, scale = TRUE)`."
    )


def _censoring(frame: Frame, node: Node, response: Response) -> str:
    assert response.censoring is not None
    weights = np.ones(len(response.y)) if response.weights is None else response.weights
    totals = {how: float(weights[response.censoring == kind].sum()) for kind, how in _HOW.items()}
    found = {how: total for how, total in totals.items() if total}
    ways = (
        f": {join(f'{_amount(total)} {how}' for how, total in found.items())}"
        if len(found) > 1
        else " ".join(["", *found])
    )
    message = (
        f"{_amount(sum(totals.values()))} of the {_amount(weights.sum())} "
        f"{'rows' if response.weights is None else 'cases'} are censored{ways}."
    )
    kind = frame.sources[node.name].type if isinstance(node, Name) and node.name in frame.sources else None
    if kind in ("number", "boolean") and np.isin(response.censoring, (Censoring.NONE, Censoring.RIGHT)).all():
        yes, no = ("1", "0") if kind == "number" else ("TRUE", "FALSE")
        message += (
            f" They are those where {quote(node.label)} is {yes}. If {yes} marks an event, as it does for R's "
            f"`Surv()`, write `cens({node} == {no})`."
        )
    return message


def _amount(total: float | np.floating) -> str:
    return f"{total:,.0f}" if total >= 10 else f"{total:.2g}"
