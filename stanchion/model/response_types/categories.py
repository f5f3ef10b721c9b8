"""What the responses that are labels share."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Call, Node, Text
from stanchion.model.frame import Frame
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.base import Learner, ResponseType, invalid_response
from stanchion.wording import join, listing, quote


class Categories(ResponseType):
    def read(self, frame: Frame, node: Node) -> Array:
        labels = frame.labels(node).observed().aligned(self.categories)
        frame.refuse(
            labels.codes >= len(self.categories),
            f"The response {quote(node.label)} is not one of {listing(self.categories, last='or')}",
            frame.mismatch(node),
            code="invalid_response",
            column=node.label,
        )
        return labels.codes.astype(float)


class SeveralCategories(Categories):
    """Any number of categories. The family's mean is the probability of each."""

    @abstractmethod
    def _levels(self, learner: Learner, node: Node, limits: ModelLimits) -> tuple[str, ...]: ...

    def find_categories(self, learner: Learner, node: Node, family: str, limits: ModelLimits) -> tuple[str, ...]:
        categories = self._levels(learner, node, limits)
        limits.check("categories", len(categories), "categories of response")
        if len(learner.labels_of(node).observed().levels) < 2:
            raise invalid_response(node, "is the same in every row that is used, and needs two categories or more.")
        return categories

    @property
    def mean_categories(self) -> tuple[str, ...]:
        return self.categories

    @property
    def _numbers(self) -> Array:
        """For each category, its label if all are numbers, and else 1, 2..."""
        try:
            return np.array(self.categories, dtype=float)
        except ValueError:
            return np.arange(1.0, len(self.categories) + 1)

    def as_numbers(self, y: Array) -> Array:
        shown: Array = np.append(self._numbers, np.nan)[np.nan_to_num(y, nan=-1).astype(int)]
        return shown

    def scale_note(self, node: Node, label: str) -> str | None:
        shown = tuple(f"{number:g}" for number in self._numbers)
        if shown == self.categories:
            return None
        meanings = join(f"{number} is {quote(name)}" for number, name in zip(shown, self.categories, strict=True))
        return f"Categories are given by number: {meanings}."

    def default_statistics(self) -> list[str]:
        return [str(Call("share", (Text(label),))) for label in self.categories]

    def axis_label(self, response: str) -> str:
        return "Probability"

    def describe(self, show: Callable[[str], str]) -> list[str]:
        return [f"Its categories are, in order, {join(map(show, self.categories), most=20)}."]
