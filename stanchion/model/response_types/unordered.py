"""A response in categories that have no order."""

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Node
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.base import Learner
from stanchion.model.response_types.categories import SeveralCategories


class Unordered(SeveralCategories):
    has_order = False

    def _levels(self, learner: Learner, node: Node, limits: ModelLimits) -> tuple[str, ...]:
        return learner.observed_labels(node).levels

    @property
    def reference(self) -> str:
        return self.categories[0]

    def scores(self, y: Array) -> Array:
        """The indicator of each category."""
        indicators: Array = (y[..., None] == np.arange(len(self.categories))) * 1.0
        return indicators

    def expected_scores(self, mean: Array) -> Array:
        return mean
