"""The left side of the response's formula: its addition terms and its categories."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from stanchion.errors import DataError
from stanchion.formula.arithmetic import constant
from stanchion.formula.formulas import Formulas
from stanchion.formula.syntax import Binary, Brackets, Call, Name, Node, Sum
from stanchion.model.building.variables import Learner
from stanchion.model.families import FAMILIES
from stanchion.model.families.base import Family
from stanchion.model.frame import Frame
from stanchion.model.jacobian import underlying_column
from stanchion.model.labels import meaning
from stanchion.model.limits import ModelLimits
from stanchion.model.recipe import Outcome
from stanchion.tables.spellings import LIKE_A_NUMBER
from stanchion.wording import listing, quote


@dataclass(frozen=True)
class LeftSide:
    response: Node
    additions: Mapping[str, Node]  # by the field of Response
    only_se: bool  # the standard errors are all the noise, and sigma is 0

    def outcome(self, frame: Frame, family: Family) -> Outcome:
        is_density = family.kind == "number" and not family.support.discrete
        column = underlying_column(frame, self.response) if is_density or isinstance(self.response, Name) else None
        additions = tuple((field, str(node)) for field, node in self.additions.items())
        return Outcome(expression=str(self.response), label=self.response.label, column=column, additions=additions)


def read_left_side(formulas: Formulas, family: type[Family]) -> LeftSide:
    response, calls = formulas.response, dict(formulas.additions)
    if isinstance(response, Call) and response.function == "cbind":
        if "trials" in calls or "trials" not in family.additions:
            raise response.place.error(
                "`cbind(successes, failures)` is the response of a binomial family, in place of `trials()`. "
                f"The families that take it are {_takers('trials')}."
            )
        bound = response.bind("successes", "failures", required=2)
        response = bound["successes"]
        calls["trials"] = Call("trials", (Sum(("+", "+"), (_enclosed(response), _enclosed(bound["failures"]))),))
    for name, call in calls.items():
        if name not in family.additions:
            raise call.place.error(f"The {family.name} family takes no `{name}()`. Those that do: {_takers(name)}.")
    if "trials" in family.additions and "trials" not in calls:
        raise response.place.error(
            f"The {family.name} family needs the number of trials: write `{response} | trials(n) ~ ...` or "
            f"`cbind({response}, failures) ~ ...`. For one trial a row, use the bernoulli family."
        )
    additions = {field: node for name, call in calls.items() for field, node in _fields(name, call).items()}
    return LeftSide(response, additions, "se" in calls and not _flag(calls["se"], "sigma"))


def _takers(addition: str) -> str:
    return listing((name for name, family in FAMILIES.items() if addition in family.additions), most=30)


def _enclosed(node: Node) -> Node:
    return node if isinstance(node, Name | Call) else Brackets(node, place=node.place)


def _flag(call: Call, name: str) -> bool:
    bound = call.bind("x", name)
    return name in bound and bool(constant(bound[name]))


def _fields(name: str, call: Call) -> dict[str, Node]:
    if name == "trunc":
        if not call.children:
            raise call.place.error("`trunc()` needs `lb`, `ub` or both, as in `trunc(lb = 0)`.")
        return call.bind("lb", "ub", required=0)
    if name == "cens":
        return {"censoring" if field == "x" else field: node for field, node in call.bind("x", "y2").items()}
    x = call.bind("x", *{"weights": ["scale"], "se": ["sigma"]}.get(name, []))["x"]
    if name == "weights" and _flag(call, "scale"):
        x = Binary("/", _enclosed(x), Call("mean", (x,)))
    return {name: x}


def find_categories(learner: Learner, node: Node, family: type[Family], limits: ModelLimits) -> tuple[str, ...]:
    if family.kind == "number":
        _refuse_categories(learner.frame, node, family)
        return ()
    if family.kind == "binary":
        return _binary(learner, node)
    categories = _ordinal(learner, node, limits) if family.kind == "ordinal" else learner.observed_labels(node).levels
    limits.check("categories", len(categories), "categories of response")
    if len(learner.labels_of(node).observed().levels) < 2:
        raise _invalid(node, "is the same in every row that is used, and needs two categories or more.")
    return categories


def _refuse_categories(frame: Frame, node: Node, family: type[Family]) -> None:
    """A response of words needs another family, where one with a few words among its numbers needs correcting."""
    try:
        frame.values(node)
    except DataError as error:
        if error.code != "not_numeric" or not isinstance(node, Name):
            raise
        labels = frame.labels(node).observed()
        if labels.counts[[bool(LIKE_A_NUMBER.fullmatch(level)) for level in labels.levels]].sum() > frame.rows / 2:
            raise
        choice = (
            "`bernoulli`, for two outcomes"
            if len(labels.levels) <= 2
            else "`cumulative` if they have an order, which `levels` in `factors` declares, or else `categorical`"
        )
        raise DataError(
            f"The response {quote(node.label)} holds categories ({listing(labels.levels, most=6)}), and the "
            f"{family.name} family needs numbers. Choose another `family`: {choice}.",
            code="not_numeric",
            column=node.label,
            rows=error.fields["rows"],
        ) from error


def _invalid(node: Node, problem: str) -> DataError:
    return DataError(f"The response {quote(node.label)} {problem}", code="invalid_response", column=node.label)


def _binary(learner: Learner, node: Node) -> tuple[str, ...]:
    labels = learner.labels_of(node)
    if len(labels.levels) > 2:
        labels = labels.observed()
    usual = {"boolean": ("FALSE", "TRUE"), "number": ("0", "1")}.get(labels.type, ())
    if not learner.is_declared(node) and len(labels.aligned(usual).levels) == len(usual):
        return usual
    if len(labels.levels) > 2:
        commonest = np.argsort(-labels.counts, kind="stable")[:2]
        pair = usual if set(usual) & set(labels.levels) else [labels.levels[k] for k in sorted(commonest)]
        learner.frame.refuse(
            labels.aligned(pair).codes >= 2,
            f"A binary response has two values, but {quote(node.label)} has {len(labels.levels):,} "
            f"({listing(labels.levels, most=6)}). It is not {listing(pair, last='or')}",
            "Correct those rows, `merge` its labels, or choose another family.",
            code="invalid_response",
            column=node.label,
        )
    if len(labels.levels) < 2:
        advice = "Declare both of its `levels` in `factors`, the success last."
        raise _invalid(node, f"is {quote(labels.levels[0])} in every row that is used. {advice}")
    failure, success = map(quote, labels.levels)
    learner.notice(
        "success_label",
        f"The success is {success}: the model is of the probability that {quote(node.label)} is {success} and not "
        f"{failure}. To swap them, declare its `levels` in `factors`, the success last.",
    )
    return labels.levels


def _ordinal(learner: Learner, node: Node, limits: ModelLimits) -> tuple[str, ...]:
    """Whole numbers run from 1, or from the least if that is lower, so that a value without rows keeps its place."""
    labels = learner.labels_of(node)
    if not learner.is_declared(node) and labels.type != "boolean":
        values = [meaning(level, "number") for level in labels.levels]
        whole = [int(value) for value in values if isinstance(value, Decimal) and value == int(value)]
        scale = range(min(1, *whole), max(whole) + 1) if len(set(whole)) == len(values) else None
        if scale is None or scale.stop - scale.start > limits.categories:
            advice = "Declare its `levels` in `factors`, from the lowest to the highest."
            raise _invalid(node, f"has no known order of categories: it has {listing(labels.levels)}. {advice}")
        spelt = dict(zip(whole, labels.levels, strict=True))
        labels = labels.aligned([spelt.get(value, str(value)) for value in scale])
    if empty := [level for level, rows in zip(labels.levels, labels.counts, strict=True) if not rows]:
        learner.notice(
            "unused_categories",
            f"No row of {quote(node.label)} is {listing(empty, last='or')}. Such a category keeps its place, and its "
            "thresholds lean on their prior. To leave it out, declare the other `levels` in `factors`.",
        )
    return labels.levels
