"""The left side of the response's formula: the response and its addition terms."""

from collections.abc import Mapping
from dataclasses import dataclass

from stanchion.formula.formulas import Formulas
from stanchion.formula.syntax import Call, Name, Node, Sum
from stanchion.model.families import FAMILIES
from stanchion.model.families.additions.base import enclosed
from stanchion.model.families.additions.standard_errors import SE
from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.base import Family
from stanchion.model.frame import Frame
from stanchion.model.jacobian import underlying_column
from stanchion.model.recipe import Outcome
from stanchion.wording import listing


@dataclass(frozen=True)
class LeftSide:
    response: Node
    additions: Mapping[str, Node]  # by the name of the column that each gives
    with_gaps: tuple[str, ...]  # those of the columns whose gaps drop no row
    only_se: bool  # the standard errors are all the noise, and sigma is 0

    def outcome(self, frame: Frame, family: Family) -> Outcome:
        is_density = not family.support.discrete
        column = underlying_column(frame, self.response) if is_density or isinstance(self.response, Name) else None
        additions = tuple((name, str(node)) for name, node in self.additions.items())
        return Outcome(expression=str(self.response), label=self.response.label, column=column, additions=additions)


def addition_names() -> list[str]:
    """Of the terms that any family takes."""
    return list(dict.fromkeys(term.name for family in FAMILIES.values() for term in family.additions))


def read_left_side(formulas: Formulas, family: type[Family]) -> LeftSide:
    response, calls = formulas.response, dict(formulas.additions)
    terms = {term.name: term for term in family.additions}
    if isinstance(response, Call) and response.function == "cbind":
        if TRIALS.name in calls or TRIALS.name not in terms:
            raise response.place.error(
                "`cbind(successes, failures)` is the response of a binomial family, in place of `trials()`. "
                f"The families that take it are {_takers(TRIALS.name)}."
            )
        bound = response.bind("successes", "failures", required=2)
        response = bound["successes"]
        calls[TRIALS.name] = Call(TRIALS.name, (Sum(("+", "+"), (enclosed(response), enclosed(bound["failures"]))),))
    for name, call in calls.items():
        if name not in terms:
            raise call.place.error(f"The {family.name} family takes no `{name}()`. Those that do: {_takers(name)}.")
    for name, term in terms.items():
        if term.required and name not in calls:
            raise response.place.error(f"The {family.name} family needs {term.usage(response)}")
    additions = {column: node for name, call in calls.items() for column, node in terms[name].bind(call).items()}
    with_gaps = tuple(column for name in calls for column in terms[name].columns_with_gaps if column in additions)
    return LeftSide(response, additions, with_gaps, SE.name in calls and SE.replaces_sigma(calls[SE.name]))


def _takers(addition: str) -> str:
    takers = (name for name, family in FAMILIES.items() if any(term.name == addition for term in family.additions))
    return listing(takers, most=30)
