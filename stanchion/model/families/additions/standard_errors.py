"""`se(s)`: each response has a known standard error, as in a meta-analysis."""

from stanchion.formula.syntax import Call, Node
from stanchion.model.families.additions.base import Addition, flag
from stanchion.model.families.support import NON_NEGATIVE


class StandardErrors(Addition):
    name = "se"
    sentences = ("Each response has a known standard error, {}.",)
    support = NON_NEGATIVE
    moves_mean = False

    def bind(self, call: Call) -> dict[str, Node]:
        return {"se": call.bind("x", "sigma")["x"]}

    def replaces_sigma(self, call: Call) -> bool:
        """Whether the standard errors are all the noise, as they are without `sigma = TRUE`."""
        return not flag(call, "sigma")


SE = StandardErrors()
