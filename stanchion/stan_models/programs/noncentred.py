"""Normal effects as their sds and correlations times standard normals.

The plain program has all effects so. A tuned one falls back on it for a grouping that has too many to whiten.
"""

import numpy as np

from stanchion.model.spec import NormalEffects
from stanchion.model.stan_writer import TRANSFORMED, StanWriter
from stanchion.stan_models.pilot.scoring import Pilot
from stanchion.stan_models.programs.transforms import add_sds, warped


def add_effects(stan: StanWriter, g: int, own: NormalEffects, levels: str, z: list[str]) -> None:
    """Define `r_<g>_<effect>` from a vector of standard normals for each effect."""
    values = {k: f"{own.sds.element(k)} * {column}" for k, column in enumerate(z)}
    for n, (block, correlations) in enumerate(zip(own.grouping.blocks, own.correlations, strict=True), 1):
        rows, name = ", ".join(f"{z[k]}'" for k in block.members), f"correlated_{g}_{n}"
        stan.add(TRANSFORMED, f"matrix[{len(block.members)}, {levels}] {name} = {correlations.key} * [{rows}];")
        values |= {k: f"{own.sds.element(k)} * {name}[{row}]'" for row, k in enumerate(block.members, 1)}
    for k, value in values.items():
        stan.add(TRANSFORMED, f"vector[{levels}] r_{g}_{k + 1} = {value};  // effect {k + 1} of grouping factor {g}")


def add_tuned_effects(stan: StanWriter, g: int, pilot: Pilot, levels: str) -> None:
    """Each standard normal is sampled about its place in the pilot, in units of its spread there. g counts from 0."""
    covariance = pilot.covariances[g]
    add_sds(stan, g + 1, covariance)
    for block, quantiles in zip(covariance.effects.correlations, covariance.partial_quantiles, strict=True):
        block.transform(stan, warped(stan, block.key, quantiles))
    variance = next(s.solver.variance[g] for s in pilot.quadratic.sweeps if g in s.solver.variance)
    to_standard = np.linalg.inv(np.linalg.cholesky(covariance.correlation)) / covariance.sd
    centres, spreads = pilot.u[g] @ to_standard.T, np.sqrt(np.einsum("jkk->jk", to_standard @ variance @ to_standard.T))
    names = [f"normals_{g + 1}_{k + 1}" for k in range(len(to_standard))]
    for name, centre, spread in zip(names, centres.T, spreads.T, strict=True):
        place, unit = stan.data(f"centre_{name}", centre, levels), stan.data(f"spread_{name}", spread, levels)
        stan.add(
            TRANSFORMED, f"vector[{levels}] {name} = {place} + {unit} .* {stan.parameter(f'z_{name}', len(centre))};"
        )
        stan.add("model", f"target += std_normal{stan.suffix()}({name});")
    stan.constant += np.log(spreads).sum()
    add_effects(stan, g + 1, covariance.effects, levels, names)
