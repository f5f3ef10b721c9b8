"""What is refused at once, because it would not fit in memory."""

import numpy as np

from stanchion.classical.elimination import clusters
from stanchion.classical.laplace import EffectLayout
from stanchion.errors import require_within
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.schemas.intervals import IntervalsRequest

MOST_ROWS = 500_000  # of the reply
MOST_DRAWS = 5_000_000  # resamples times parameters
MOST_NUMBERS = 200_000_000  # in any one array of Laplace's approximation


def require_affordable(model: Model, design: Design, request: IntervalsRequest) -> None:
    methods, parameters = set(request.methods), len(model.parameter_names)
    effects = sum(len(grouping.levels) * len(grouping.effects) for grouping in model.groupings)
    rows = len(request.probs) * (len(methods) * parameters + len(methods - {"bootstrap"}) * effects)
    require_within(rows, MOST_ROWS, "rows in the reply", "Ask for fewer methods or probabilities.")
    if "bootstrap" in methods:
        require_within(request.resamples * parameters, MOST_DRAWS, "bootstrap estimates", "Ask for fewer resamples.")
    if model.groupings and (methods != {"bayes"} or request.profile):
        layout = EffectLayout.of(System(model, design))
        size, first = layout.starts[-1], layout.starts[1]
        widest = np.bincount(clusters(layout.positions, size)[first:], minlength=1).max()
        numbers = max(len(layout.order) ** 2 * design.rows, size * widest)
        require_within(
            int(numbers), MOST_NUMBERS, "numbers in one matrix", "Only the `bayes` method can serve this model."
        )
