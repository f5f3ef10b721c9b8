"""`weights(w)`: each row counts so many times. With `scale = TRUE`, the weights are divided by their mean."""

from stanchion.formula.syntax import Binary, Call, Node
from stanchion.model.families.additions.base import Addition, enclosed, flag
from stanchion.model.families.support import NON_NEGATIVE


class Weights(Addition):
    name = "weights"
    sentences = ("Each row counts as many times as {} says.",)
    support = NON_NEGATIVE
    needed_for_new_rows = False

    def bind(self, call: Call) -> dict[str, Node]:
        x = call.bind("x", "scale")["x"]
        return {"weights": Binary("/", enclosed(x), Call("mean", (x,))) if flag(call, "scale") else x}


WEIGHTS = Weights()
