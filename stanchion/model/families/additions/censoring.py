"""`cens(kind, y2)`: some responses are known only to lie below, above or between limits."""

from collections.abc import Mapping

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Call, Node, Text
from stanchion.model.families.additions.base import Addition, Refuse
from stanchion.model.families.support import Support
from stanchion.model.frame import Frame
from stanchion.model.labels import Labels
from stanchion.model.response import Censoring, Response
from stanchion.wording import listing, quote

_CENSORING = {
    **{word: code for code in Censoring for word in (code.name.lower(), str(code.value))},
    "false": Censoring.NONE,
    "true": Censoring.RIGHT,
}


class Censored(Addition):
    name = "cens"
    columns = ("censoring", "y2")
    sentences = ("Responses are censored as {} says.",)
    needed_for_new_rows = False
    columns_with_gaps = ("y2",)

    def bind(self, call: Call) -> dict[str, Node]:
        return {"censoring" if name == "x" else name: node for name, node in call.bind("x", "y2").items()}

    def read(self, frame: Frame, nodes: Mapping[str, Node], y: Array) -> dict[str, Array]:
        censoring = _codes(frame, nodes["censoring"])
        if "y2" not in nodes:
            _refuse_status(frame, nodes["censoring"], censoring)
            return {"censoring": censoring}
        return {"censoring": censoring, "y2": np.where(censoring == Censoring.INTERVAL, frame.single(nodes["y2"]), y)}

    def check(self, response: Response, support: Support, refuse: Refuse) -> None:
        end = response.y if response.y2 is None else response.y2
        refuse(
            (response.censoring == Censoring.INTERVAL)
            & ~((end > response.y) & np.isfinite(end) & support.contains(end)),
            "is censored by an interval that has no valid end above it",
            "Write `start | cens(kind, end) ~ ...`.",
        )


CENS = Censored()


def _codes(frame: Frame, node: Node) -> Array:
    same = np.zeros(frame.rows, dtype=int)
    labels = Labels((node.value,), same, "text") if isinstance(node, Text) else frame.labels(node)
    values: Array = np.array([_CENSORING.get(word.lower(), np.nan) for word in labels.levels], dtype=float)[
        labels.codes
    ]
    frame.refuse(
        np.isnan(values),
        f"{quote(node.label)} is not `left`, `none`, `right` or `interval` (or -1, 0, 1, 2), as `cens()` needs,",
        f"It has {listing(labels.levels, most=6)}. Compare it with the value that means censored on the right, as "
        f"in `cens({node} == {Text(labels.levels[0]) if labels.type == 'text' else labels.levels[0]})`.",
        code="invalid_addition",
        column=node.label,
    )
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
