"""A response in categories that run from the lowest to the highest, as a rating does."""

from decimal import Decimal

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.syntax import Node
from stanchion.model.labels import meaning
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.base import Learner, invalid_response
from stanchion.model.response_types.categories import SeveralCategories
from stanchion.wording import listing, quote


class Ordered(SeveralCategories):
    def _levels(self, learner: Learner, node: Node, limits: ModelLimits) -> tuple[str, ...]:
        """Whole numbers run from 1, or from the least if that is lower, so a value without rows keeps its place."""
        labels = learner.labels_of(node)
        if not learner.is_declared(node) and labels.type != "boolean":
            values = [meaning(level, "number") for level in labels.levels]
            whole = [int(value) for value in values if isinstance(value, Decimal) and value == int(value)]
            scale = range(min(1, *whole), max(whole) + 1) if len(set(whole)) == len(values) else None
            if scale is None or scale.stop - scale.start > limits.categories:
                advice = "Declare its `levels` in `factors`, from the lowest to the highest."
                raise invalid_response(
                    node, f"has no known order of categories: it has {listing(labels.levels)}. {advice}"
                )
            spelt = dict(zip(whole, labels.levels, strict=True))
            labels = labels.aligned([spelt.get(value, str(value)) for value in scale])
        if empty := [level for level, rows in zip(labels.levels, labels.counts, strict=True) if not rows]:
            learner.notice(
                "unused_categories",
                f"No row of {quote(node.label)} is {listing(empty, last='or')}. Such a category keeps its place, and "
                "its thresholds lean on their prior. To leave it out, declare the other `levels` in `factors`.",
            )
        return labels.levels

    def expected_scores(self, mean: Array) -> Array:
        position: Array = mean @ np.arange(len(self.categories))
        return position[..., None]
