"""A response with two outcomes: the failure, and then the success."""

from collections.abc import Callable

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Node
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.base import Learner, invalid_response
from stanchion.model.response_types.categories import Categories
from stanchion.wording import listing, quote


class Binary(Categories):
    """The family's mean is the probability of a success."""

    def find_categories(self, learner: Learner, node: Node, family: str, limits: ModelLimits) -> tuple[str, ...]:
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
            raise invalid_response(node, f"is {quote(labels.levels[0])} in every row that is used. {advice}")
        failure, success = map(quote, labels.levels)
        learner.notice(
            "success_label",
            f"The success is {success}: the model is of the probability that {quote(node.label)} is {success} and not "
            f"{failure}. To swap them, declare its `levels` in `factors`, the success last.",
        )
        return labels.levels

    def probabilities(self, mean: Array) -> Array:
        return np.stack([1 - mean, mean], axis=-1)

    def default_statistics(self) -> list[str]:
        return ["mean", "sd"]

    def axis_label(self, response: str) -> str:
        return f"P({response} = {self.categories[1]})"

    def describe(self, show: Callable[[str], str]) -> list[str]:
        return [f"A success is {show(self.categories[1])}."]
