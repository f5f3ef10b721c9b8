"""From unconstrained coordinates to the model's parameters, in Stan, for the programs that the pilot tunes.

Every sampled parameter of such a program is a plain vector whose posterior should be near a standard normal. The
transformed parameter `log_weight` gathers the log-Jacobians, and the priors of correlations and group effects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from scipy import special

from stanchion.model.distributions import Prior
from stanchion.model.spec import Block, Grouping
from stanchion.model.system import System
from stanchion.stan_models.covariance import Covariance
from stanchion.stan_models.priors import bounds, constant
from stanchion.stan_models.source import Source, stan_name, vector
from stanchion.stan_models.warp import Warp, stan_warp

TRANSFORMED: Final = "transformed parameters"


@dataclass(frozen=True)
class Precision:
    """In Stan: the entries (a, b), a <= b, of a grouping's Sigma^-1 that are not 0, and log det Sigma / 2."""

    entries: dict[tuple[int, int], str]
    log_root_determinant: str


def add_population(source: Source, system: System) -> None:
    """Define `b_<dpar>` and the scalars from the vector `theta`."""
    model = system.model
    elements = (f"theta[{p}]" for p in range(1, len(system.free) + 1))
    for predictor, span in zip(model.predictors, system.spans, strict=False):
        name, priors = f"b_{stan_name(model, predictor.dpar)}", [b.prior for b in predictor.coefficients]
        values = [
            constant(source, f"{name}_{k}", prior)
            if prior.is_constant
            else _constrained(source, f"{name}_{k}", next(elements), prior)
            for k, prior in enumerate(priors, 1)
        ]
        simple = not any(prior.is_constant or prior.is_bounded for prior in priors)
        if priors:
            whole = f"theta[{span.start + 1}:{span.stop}]" if simple else vector(values)
            source.add(TRANSFORMED, f"vector[{len(priors)}] {name} = {whole};")
    for scalar in model.scalars:
        if scalar.prior.is_constant:
            source.data(scalar.dpar, float(scalar.prior.arguments[0]))
        elif below := system.threshold_below.get(scalar.dpar):
            x = next(elements)
            source.add(TRANSFORMED, f"real {scalar.dpar} = {below} + exp({x});", f"log_weight += {x};")
        else:
            value = _constrained(source, scalar.dpar, next(elements), scalar.prior)
            source.add(TRANSFORMED, f"real {scalar.dpar} = {value};")


def add_covariance(source: Source, g: int, grouping: Grouping, pilot: Covariance) -> Precision:
    """Define `sd_<g>` and each block's Cholesky factor `L_<g>_<n>`."""
    source.add(TRANSFORMED, f"// the covariance of grouping factor {g}")
    if pilot.quantiles:
        source.parameter(f"x_sd_{g}", len(pilot.quantiles))
    for k, effect in enumerate(grouping.effects):
        name = f"sd_{g}_{k + 1}"
        if k in pilot.quantiles:
            x = f"x_sd_{g}[{list(pilot.quantiles).index(k) + 1}]"
            warped, log_jacobian = stan_warp(source, f"warp_{name}", x, Warp.through(pilot.quantiles[k]))
            source.add(TRANSFORMED, f"real t_{name} = {warped};", f"log_weight += {log_jacobian};")
            value = _constrained(source, name, f"t_{name}", effect.prior)
        else:
            value = constant(source, name, effect.prior)
        source.add(TRANSFORMED, f"real {name} = {value};")
    sds = [f"sd_{g}_{k}" for k in range(1, len(grouping.effects) + 1)]
    source.add(TRANSFORMED, f"vector[{len(sds)}] sd_{g} = {vector(sds)};")
    entries = {(k, k): f"inv_square({sd})" for k, sd in enumerate(sds)}
    log_roots = [f"sum(log(sd_{g}))"]
    for n, block in enumerate(grouping.blocks, 1):
        L = _cholesky_factor(source, f"{g}_{n}", block, pilot)
        entries |= _precision(source, f"{g}_{n}", block, L, [sds[k] for k in block.members])
        log_roots += [f"log({row[-1]})" for row in L[1:]]
    for (a, b), entry in entries.items():
        source.add(TRANSFORMED, f"real Q_{g}_{a + 1}_{b + 1} = {entry};")
    return Precision({(a, b): f"Q_{g}_{a + 1}_{b + 1}" for a, b in entries}, " + ".join(log_roots))


def _constrained(source: Source, name: str, x: str, prior: Prior) -> str:
    """As `model.coordinates.constrain`; its log-Jacobian goes to `log_weight`."""
    match bounds(source, name, prior):
        case {"lower": lower, "upper": upper}:
            source.add(TRANSFORMED, f"log_weight += log_inv_logit({x}) + log1m_inv_logit({x});")
            source.constant += np.log(prior.bounds[1] - prior.bounds[0])
            return f"{lower} + ({upper} - {lower}) * inv_logit({x})"
        case {"lower": lower}:
            value = f"exp({x})" if lower == "0" else f"{lower} + exp({x})"
        case {"upper": upper}:
            value = f"{upper} - exp({x})"
        case _:
            return x
    source.add(TRANSFORMED, f"log_weight += {x};")
    return value


def _cholesky_factor(source: Source, name: str, block: Block, pilot: Covariance) -> list[list[str]]:
    """The rows of L, from partial correlations tanh(y). Under lkj(eta) these are independent, and in column j, from 0,
    y has the density cosh(y)^(-2 beta) / B(beta, 1/2) with beta = eta + (K - 2 - j) / 2 (Lewandowski et al. 2009)."""
    K = len(block.members)
    rows, columns = np.tril_indices(K, -1)
    beta = block.prior.arguments[0] + (K - 2 - columns) / 2
    factor = np.linalg.cholesky(pilot.correlation[np.ix_(block.members, block.members)])
    left = np.sqrt(np.cumsum(factor[:, ::-1] ** 2, axis=1)[:, ::-1])  # of each row's length, from each column on
    signal = pilot.signal[:, block.members]
    information = np.maximum(np.vecdot(signal[:, rows], signal[:, columns], axis=0) - 2, 0)
    spread = (information + 2 / special.polygamma(1, beta)) ** -0.5
    centre = np.arctanh(factor[rows, columns] / left[rows, columns])
    source.parameter(f"x_cor_{name}", len(beta))
    source.constant += np.log(spread).sum() - special.betaln(beta, 0.5).sum()
    y = f"{source.data(f'centre_cor_{name}', centre)} + {source.data(f'spread_cor_{name}', spread)} .* x_cor_{name}"
    source.add(
        TRANSFORMED,
        f"vector[{len(beta)}] y_cor_{name} = {y};",
        f"vector[{len(beta)}] partial_{name} = tanh(y_cor_{name});",
        f"vector[{len(beta)}] rest_{name} = inv(cosh(y_cor_{name}));",
        f"log_weight += 2 * dot_product({source.data(f'prior_cor_{name}', beta)}, log(rest_{name}));",
    )
    L, position = [["1"]], 0
    for i in range(1, K):
        row, rest = list[str](), list[str]()
        for j in range(i + 1):
            position += j < i
            value = " * ".join([*rest, f"partial_{name}[{position}]"] if j < i else rest)
            row.append(f"l_{name}_{i + 1}_{j + 1}")
            source.add(TRANSFORMED, f"real {row[-1]} = {value};")
            rest.append(f"rest_{name}[{position}]")
        L.append(row)
    matrix = ", ".join(f"[{', '.join(row + ['0'] * (K - len(row)))}]" for row in L)
    source.add("generated quantities", f"matrix[{K}, {K}] L_{name} = [{matrix}];")
    return L


def _precision(
    source: Source, name: str, block: Block, L: list[list[str]], sds: Sequence[str]
) -> dict[tuple[int, int], str]:
    """Sigma^-1 = V'V, where V = (diag(sd) L)^-1 is found entry by entry, since matrices are dear in stanli."""
    V: dict[tuple[int, int], str] = {}
    for i, row in enumerate(L):
        for j in range(i + 1):
            done = " + ".join(f"{row[m]} * {V[m, j]}" for m in range(j, i))
            V[i, j] = f"v_{name}_{i + 1}_{j + 1}"
            value = f"-({done}) / {row[i]}" if j < i else f"inv({row[i]} * {sds[i]})"
            source.add(TRANSFORMED, f"real {V[i, j]} = {value};")
    return {
        (block.members[a], block.members[b]): " + ".join(f"{V[i, a]} * {V[i, b]}" for i in range(b, len(L)))
        for b in range(len(L))
        for a in range(b + 1)
    }
