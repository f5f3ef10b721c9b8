"""The spread of the population parameters as a function of the group-level covariances.

An intercept is only as well known as the mean of its groups' effects, so with few groups the two make a funnel. By the
sandwich formula, the covariance of the estimates is linear in the groupings' covariances and in the noise variance.
Scaling by its Cholesky factor removes the funnel. The formula need only be rough, since the Jacobian is exact.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.stan_writer import TRANSFORMED, StanWriter, stack, vector
from stanchion.stan_models.pilot.scoring import Pilot
from stanchion.stan_models.programs.transforms import StanCovariance

LEAST_OVERLAP = 0.15  # effects that imitate a direction less than this widen its spread by under 9%
MOST_JOINT = 12  # directions whose covariances are followed as well as their variances


@dataclass(frozen=True)
class Directions:
    """Columns along which theta = B T y has a standard normal y at the pilot's covariances, the most imitated first."""

    T: Array
    imitated: int  # how many of them the group effects matter to

    @classmethod
    def of(cls, overlap: Array) -> "Directions":
        shares, columns = np.linalg.eigh(overlap)
        return cls((columns / np.sqrt(np.maximum(1 - shares, 1e-14)))[:, ::-1], int(np.sum(shares > LEAST_OVERLAP)))


def add_spread(
    stan: StanWriter,
    name: str,
    pilot: Pilot,
    covariances: Mapping[int, StanCovariance],
    directions: Directions,
    solved: Mapping[int, Array],
    prior_share: Array,
    noise: str = "1",
) -> str:
    """A Stan vector y with its spread at the current covariances, and at `noise` times the pilot's noise variance.

    `solved` is H^-1 G for the groupings of one hierarchy.
    `prior_share` is the part of each column's precision that is
    owed to the priors of theta, which caps the spread.
    """
    size, joint = directions.T.shape[1], min(directions.imitated, MOST_JOINT)
    prior_share = np.minimum(prior_share, 1 - 1e-9)
    rest, terms = np.eye(size), {}  # what each entry of a covariance adds, and what is left for the noise
    for g, effects in solved.items():
        pull = pilot.quadratic.precisions[g] @ effects @ directions.T / np.sqrt(1 - prior_share)
        at_pilot = np.linalg.inv(pilot.quadratic.precisions[g])
        for (a, b), entry in covariances[g].entries.items():
            product = pull[:, a].T @ pull[:, b]
            terms[entry] = product if a == b else product + product.T
            rest -= at_pilot[a, b] * terms[entry]
    variances, axes = np.linalg.eigh(rest)
    parts = np.dstack([axes * np.maximum(variances, 1e-6) @ axes.T, *terms.values()])
    variance = stan.data(f"variances_{name}", np.einsum("dde->de", parts))
    lines = [
        f"vector[{len(terms) + 1}] sources_{name} = {vector([noise, *terms])};",
        f"vector[{size}] variance_{name} = {variance} * sources_{name};",
    ]
    pieces, log_roots = [], []
    if joint > 1:
        between = stan.data(f"covariances_{name}", parts[np.tril_indices(joint, -1)])
        lines.append(f"vector[{joint * (joint - 1) // 2}] covariance_{name} = {between} * sources_{name};")
        lines += [f"vector[{joint}] x_{name} = {stan.standard(joint)};", *_cholesky(name, joint)]
        rows = range(1, joint + 1)
        pieces.append(vector([" + ".join(f"root_{name}_{i}_{j} * x_{name}[{j}]" for j in rows[:i]) for i in rows]))
        log_roots += [f"log(root_{name}_{i}_{i})" for i in rows]
    if (first := joint if joint > 1 else 0) < size:
        alone = f"variance_{name}[{first + 1}:{size}]"
        pieces.append(f"sqrt({alone}) .* {stan.standard(size - first)}")
        log_roots.append(f"0.5 * sum(log({alone}))")
    prior = stan.data(f"prior_share_{name}", prior_share)
    stan.add(
        TRANSFORMED,
        *lines,
        f"vector[{size}] cap_{name} = inv_sqrt({prior} .* variance_{name} + (1 - {prior}));",
        f"vector[{size}] y_{name} = cap_{name} .* ({stack(pieces)});",
        f"log_weight += sum(log(cap_{name})) + {' + '.join(log_roots)};",
    )
    return f"y_{name}"


def _cholesky(name: str, size: int) -> list[str]:
    """Entry by entry, since matrices are dear in stanli."""
    lines = []
    for i in range(1, size + 1):
        for j in range(1, i + 1):
            done = "".join(f" - root_{name}_{i}_{m} * root_{name}_{j}_{m}" for m in range(1, j))
            below = f"(covariance_{name}[{(i - 1) * (i - 2) // 2 + j}]{done}) / root_{name}_{j}_{j}"
            lines.append(f"real root_{name}_{i}_{j} = {below if j < i else f'sqrt(variance_{name}[{i}]{done})'};")
    return lines
