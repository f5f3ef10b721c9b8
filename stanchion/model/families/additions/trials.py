"""`trials(n)`: the response counts the successes among so many trials."""

from stanchion.formula.syntax import Node
from stanchion.model.families.additions.base import Addition, Refuse
from stanchion.model.families.support import COUNTS, Support
from stanchion.model.response import Censoring, Response


class Trials(Addition):
    name = "trials"
    sentences = ("The number of trials is {}.",)
    support = COUNTS
    requirement = "a whole number of trials, 0 or more,"
    required = True

    def usage(self, response: Node) -> str:
        return (
            f"the number of trials: write `{response} | trials(n) ~ ...` or `cbind({response}, failures) ~ ...`. "
            "For one trial a row, use the bernoulli family."
        )

    def check(self, response: Response, support: Support, refuse: Refuse) -> None:
        assert response.trials is not None
        y, on_the_right = response.y, response.censoring == Censoring.RIGHT
        refuse(y > response.trials, "is above the number of trials")
        refuse((y == response.trials) & on_the_right, "is censored on the right at its maximum")


TRIALS = Trials()
