"""`trunc(lb, ub)`: only responses within these limits could be observed. A limit may be infinite."""

from collections.abc import Mapping

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Call, Node
from stanchion.model.families.additions.base import Addition, Refuse, require
from stanchion.model.families.support import Support
from stanchion.model.frame import Frame
from stanchion.model.response import Censoring, Response


class Truncation(Addition):
    name = "trunc"
    columns = ("lb", "ub")
    sentences = ("Responses below {} could not be observed.", "Responses above {} could not be observed.")

    def bind(self, call: Call) -> dict[str, Node]:
        if not call.children:
            raise call.place.error("`trunc()` needs `lb`, `ub` or both, as in `trunc(lb = 0)`.")
        return call.bind("lb", "ub", required=0)

    def read(self, frame: Frame, nodes: Mapping[str, Node], y: Array) -> dict[str, Array]:
        limits = {side: frame.single(node) for side, node in nodes.items()}
        for side, node in nodes.items():
            require(frame, node, ~np.isnan(limits[side]), "a number, as `trunc()` needs,")
        if len(limits) == 2:
            frame.refuse(limits["lb"] >= limits["ub"], "`trunc()` has `lb` at or above `ub`", code="invalid_addition")
        return limits

    def check(self, response: Response, support: Support, refuse: Refuse) -> None:
        y, censoring = response.y, response.censoring
        if (lb := response.lb) is not None:
            refuse(y < lb, "is below the `lb` of `trunc()`")
            if not support.discrete:
                refuse((y == lb) & (censoring == Censoring.LEFT), "is censored on the left at `lb`")
        if (ub := response.ub) is not None:
            refuse(np.fmax(y, y if response.y2 is None else response.y2) > ub, "is above the `ub` of `trunc()`")
            refuse((y == ub) & (censoring == Censoring.RIGHT), "is censored on the right at `ub`")


TRUNC = Truncation()
