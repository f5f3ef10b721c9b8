"""From unconstrained coordinates to the model's parameters, in Stan, for the programs that the pilot tunes.

Every sampled parameter of such a program is a plain vector whose posterior should be near a standard normal. The
transformed parameter `log_weight` gathers the log-Jacobians, and the priors of correlations and group effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy import special

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.parameters.correlation import lkj_shapes
from stanchion.model.spec import Block
from stanchion.model.stan_writer import StanWriter, sampled_name, vector
from stanchion.model.system import System
from stanchion.stan_models.pilot.covariance import Covariance
from stanchion.stan_models.programs.priors import bounds, constant
from stanchion.stan_models.programs.warp import fit_warp, stan_warp

TRANSFORMED: Final = "transformed parameters"


@dataclass(frozen=True)
class StanCovariance:
    """A grouping's Sigma in Stan: the entries (a, b), a <= b, of it and its inverse that are not 0."""

    entries: dict[tuple[int, int], str]
    precision: dict[tuple[int, int], str]
    log_root_determinant: str


def add_population(stan: StanWriter, system: System) -> None:
    """Define each predictor's sampled coefficients, and the scalars, from the vector `theta`."""
    model = system.model
    elements = (f"theta[{p}]" for p in range(1, len(system.free) + 1))
    for predictor, span in zip(model.predictors, system.spans, strict=False):
        name, priors = sampled_name(model, predictor), [b.prior for b in predictor.coefficients]
        values = [
            constant(stan, f"{name}_{k}", prior)
            if prior.is_constant
            else _constrained(stan, f"{name}_{k}", next(elements), prior)
            for k, prior in enumerate(priors, 1)
        ]
        simple = not any(prior.is_constant or prior.is_bounded for prior in priors)
        if priors:
            whole = f"theta[{span.start + 1}:{span.stop}]" if simple else vector(values)
            stan.add(TRANSFORMED, f"vector[{len(priors)}] {name} = {whole};")
    for scalar in model.scalars:
        if scalar.prior.is_constant:
            stan.data(scalar.dpar, float(scalar.prior.arguments[0]))
        elif below := system.threshold_below.get(scalar.dpar):
            x = next(elements)
            stan.add(TRANSFORMED, f"real {scalar.dpar} = {below} + exp({x});", f"log_weight += {x};")
        else:
            value = _constrained(stan, scalar.dpar, next(elements), scalar.prior)
            stan.add(TRANSFORMED, f"real {scalar.dpar} = {value};")


def add_covariance(stan: StanWriter, g: int, pilot: Covariance) -> StanCovariance:
    """Define `sd_<g>` and each block's Cholesky factor `L_<g>_<n>`."""
    grouping, free = pilot.grouping, list(pilot.sd_quantiles)
    stan.add(TRANSFORMED, f"// the covariance of grouping factor {g}")
    warped = _warped(stan, f"sd_{g}", np.array(list(pilot.sd_quantiles.values()))) if free else ""
    for k, effect in enumerate(grouping.effects):
        name = f"sd_{g}_{k + 1}"
        if k in free:
            value = _constrained(stan, name, f"{warped}[{free.index(k) + 1}]", effect.prior)
        else:
            value = constant(stan, name, effect.prior)
        stan.add(TRANSFORMED, f"real {name} = {value};")
    sds = [f"sd_{g}_{k}" for k in range(1, len(grouping.effects) + 1)]
    stan.add(TRANSFORMED, f"vector[{len(sds)}] sd_{g} = {vector(sds)};")
    entries = {(k, k): f"square({sd})" for k, sd in enumerate(sds)}
    precision = {(k, k): f"inv_square({sd})" for k, sd in enumerate(sds)}
    log_roots = [f"sum(log(sd_{g}))"]
    for n, block in enumerate(grouping.blocks, 1):
        L = _cholesky_factor(stan, f"{g}_{n}", block, pilot.partial_quantiles[n - 1])
        rows = dict(zip(block.members, L, strict=True))
        for a, b in block.pairs:
            correlation = " + ".join(f"{one} * {other}" for one, other in zip(rows[a], rows[b], strict=False))
            entries[a, b] = f"{sds[a]} * {sds[b]} * ({correlation})"
        precision |= _precision(stan, f"{g}_{n}", block, L, [sds[k] for k in block.members])
        log_roots += [f"log({row[-1]})" for row in L[1:]]
    for (a, b), entry in precision.items():
        stan.add(TRANSFORMED, f"real Q_{g}_{a + 1}_{b + 1} = {entry};")
    return StanCovariance(entries, {(a, b): f"Q_{g}_{a + 1}_{b + 1}" for a, b in precision}, " + ".join(log_roots))


def _warped(stan: StanWriter, name: str, quantiles: Array) -> str:
    """A vector of unconstrained values that has about these quantiles, (elements, probabilities)."""
    x = stan.standard(len(quantiles))
    warped, log_jacobian = stan_warp(stan, f"warp_{name}", x, np.array([fit_warp(row) for row in quantiles]))
    stan.add(TRANSFORMED, f"vector[{len(quantiles)}] t_{name} = {warped};", f"log_weight += {log_jacobian};")
    return f"t_{name}"


def _constrained(stan: StanWriter, name: str, x: str, prior: Prior) -> str:
    """As `model.coordinates.constrain`; its log-Jacobian goes to `log_weight`."""
    match bounds(stan, name, prior):
        case {"lower": lower, "upper": upper}:
            stan.add(TRANSFORMED, f"log_weight += log_inv_logit({x}) + log1m_inv_logit({x});")
            stan.constant += np.log(prior.bounds[1] - prior.bounds[0])
            return f"{lower} + ({upper} - {lower}) * inv_logit({x})"
        case {"lower": lower}:
            value = f"exp({x})" if lower == "0" else f"{lower} + exp({x})"
        case {"upper": upper}:
            value = f"{upper} - exp({x})"
        case _:
            return x
    stan.add(TRANSFORMED, f"log_weight += {x};")
    return value


def _cholesky_factor(stan: StanWriter, name: str, block: Block, quantiles: Array) -> list[list[str]]:
    """The rows of L, as in `correlation.cholesky_factor`. The prior of the correlations goes to `log_weight`."""
    K = len(block.members)
    shapes = lkj_shapes(K, block.prior.arguments[0])
    y = _warped(stan, f"cor_{name}", quantiles)
    stan.constant -= special.betaln(shapes, 0.5).sum()
    stan.add(
        TRANSFORMED,
        f"vector[{len(shapes)}] partial_{name} = tanh({y});",
        f"vector[{len(shapes)}] rest_{name} = inv(cosh({y}));",
        f"log_weight += 2 * dot_product({stan.data(f'prior_cor_{name}', shapes)}, log(rest_{name}));",
    )
    L, position = [["1"]], 0
    for i in range(1, K):
        row, rest = list[str](), list[str]()
        for j in range(i + 1):
            position += j < i
            value = " * ".join([*rest, f"partial_{name}[{position}]"] if j < i else rest)
            row.append(f"l_{name}_{i + 1}_{j + 1}")
            stan.add(TRANSFORMED, f"real {row[-1]} = {value};")
            rest.append(f"rest_{name}[{position}]")
        L.append(row)
    matrix = ", ".join(f"[{', '.join(row + ['0'] * (K - len(row)))}]" for row in L)
    stan.add("generated quantities", f"matrix[{K}, {K}] L_{name} = [{matrix}];")
    return L


def _precision(
    stan: StanWriter, name: str, block: Block, L: list[list[str]], sds: Sequence[str]
) -> dict[tuple[int, int], str]:
    """Sigma^-1 = V'V, where V = (diag(sd) L)^-1 is found entry by entry, since matrices are dear in stanli."""
    V: dict[tuple[int, int], str] = {}
    for i, row in enumerate(L):
        for j in range(i + 1):
            done = " + ".join(f"{row[m]} * {V[m, j]}" for m in range(j, i))
            V[i, j] = f"v_{name}_{i + 1}_{j + 1}"
            value = f"-({done}) / {row[i]}" if j < i else f"inv({row[i]} * {sds[i]})"
            stan.add(TRANSFORMED, f"real {V[i, j]} = {value};")
    return {
        (block.members[a], block.members[b]): " + ".join(f"{V[i, a]} * {V[i, b]}" for i in range(b, len(L)))
        for b in range(len(L))
        for a in range(b + 1)
    }
