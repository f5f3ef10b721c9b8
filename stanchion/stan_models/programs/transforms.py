"""From unconstrained coordinates to the model's parameters, in Stan, for the programs that the pilot tunes.

Every sampled parameter of such a program is a plain vector whose posterior should be near a standard normal. The
transformed parameter `log_weight` gathers the log-Jacobians, and the priors of correlations and group effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.grouping import Block
from stanchion.model.loadings import Dense
from stanchion.model.stan_writer import TRANSFORMED, BlockName, Span, StanWriter
from stanchion.model.system import System
from stanchion.stan_models.pilot.covariance import Covariance
from stanchion.stan_models.programs.warp import fit_warp, stan_warp


@dataclass(frozen=True)
class StanCovariance:
    """A grouping's Sigma in Stan: the entries (a, b), a <= b, of it and its inverse that are not 0."""

    entries: dict[tuple[int, int], str]
    precision: dict[tuple[int, int], str]
    log_root_determinant: str


def add_population(stan: StanWriter, system: System) -> None:
    """Define each of the system's blocks from the vector `theta`."""
    for block in system.blocks:
        block.transform(stan, Span("theta", system.places[block.key].start, block.size))


def add_sds(stan: StanWriter, g: int, pilot: Covariance) -> None:
    stan.add(TRANSFORMED, f"// the covariance of grouping factor {g}")
    sds = pilot.effects.sds
    sds.transform(stan, warped(stan, sds.key, np.array(list(pilot.sd_quantiles.values()))))


def add_covariance(stan: StanWriter, g: int, pilot: Covariance) -> StanCovariance:
    """Define the sds and each block's Cholesky factor, entry by entry, since matrices are dear in stanli."""
    add_sds(stan, g, pilot)
    own = pilot.effects
    sds = [f"sd{g}_{k + 1}" for k in range(len(own.sds.names))]
    stan.add(TRANSFORMED, *(f"real {sd} = {own.sds.element(k)};" for k, sd in enumerate(sds)))
    entries = {(k, k): f"square({sd})" for k, sd in enumerate(sds)}
    precision = {(k, k): f"inv_square({sd})" for k, sd in enumerate(sds)}
    log_roots = [f"sum(log({own.sds.key}))"]
    for block, correlations, quantiles in zip(
        own.grouping.blocks, own.correlations, pilot.partial_quantiles, strict=True
    ):
        L = correlations.add_factor(stan, warped(stan, correlations.key, quantiles), "generated quantities")
        rows = dict(zip(block.members, L, strict=True))
        for a, b in block.pairs:
            correlation = " + ".join(f"{one} * {other}" for one, other in zip(rows[a], rows[b], strict=False))
            entries[a, b] = f"{sds[a]} * {sds[b]} * ({correlation})"
        precision |= _precision(stan, correlations.key, block, L, [sds[k] for k in block.members])
        log_roots += [f"log({row[-1]})" for row in L[1:]]
    for (a, b), entry in precision.items():
        stan.add(TRANSFORMED, f"real Q_{g}_{a + 1}_{b + 1} = {entry};")
    return StanCovariance(entries, {(a, b): f"Q_{g}_{a + 1}_{b + 1}" for a, b in precision}, " + ".join(log_roots))


def add_penalised(stan: StanWriter, where: BlockName, system: System, members: Sequence[int]) -> None:
    """Define the penalised coefficients among these groupings, from their rotated effects."""
    for g in members:
        if isinstance(loadings := system.groups[g], Dense) and (penalty := system.model.normal_effects[g].penalty):
            rotation = stan.data(f"rotation_{g + 1}", loadings.rotation)
            stan.add(where, f"vector[{penalty.count}] {penalty.key} = {rotation} * r_{g + 1}_1;")


def warped(stan: StanWriter, name: str, quantiles: Array) -> Span:
    """A vector of unconstrained values that has about these quantiles, (elements, probabilities)."""
    if size := len(quantiles):
        warps = np.array([fit_warp(row) for row in quantiles])
        value, log_jacobian = stan_warp(stan, f"warp_{name}", stan.standard(size), warps)
        stan.add(TRANSFORMED, f"vector[{size}] t_{name} = {value};", f"log_weight += {log_jacobian};")
    return Span(f"t_{name}", 0, size, is_whole=True)


def _precision(
    stan: StanWriter, name: str, block: Block, L: list[list[str]], sds: Sequence[str]
) -> dict[tuple[int, int], str]:
    """Sigma^-1 = V'V, where V = (diag(sd) L)^-1."""
    V: dict[tuple[int, int], str] = {}
    for i, row in enumerate(L):
        for j in range(i + 1):
            done = " + ".join(f"{row[m]} * {V[m, j]}" for m in range(j, i))
            V[i, j] = f"inverse_{name}_{i + 1}_{j + 1}"
            value = f"-({done}) / {row[i]}" if j < i else f"inv({row[i]} * {sds[i]})"
            stan.add(TRANSFORMED, f"real {V[i, j]} = {value};")
    return {
        (block.members[a], block.members[b]): " + ".join(f"{V[i, a]} * {V[i, b]}" for i in range(b, len(L)))
        for b in range(len(L))
        for a in range(b + 1)
    }
