"""The general fast program: the same posterior, in coordinates where it is close to a standard normal.

The population parameters are swept out, theta = theta0 + B (x - G'u), which leaves each chain's effects u with a
precision of about H - G G', where H = Z'WZ + Sigma^-1 = C C' at the current covariance. The dense part is dealt with by
a few more parameters, m ~ normal(G'u, 1), which change nothing in the posterior of the rest. Given m, the precision of
u is H alone, so for the sampled z

    u = C'^-1 (z + C^-1 (score + G m)),    with the log-Jacobian -log det C.
"""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import row_log_likelihood
from stanchion.stan_models.elimination import Column, Elimination, label
from stanchion.stan_models.likelihood import add_likelihood
from stanchion.stan_models.parameters import TRANSFORMED, StanCovariance, add_covariance, add_population
from stanchion.stan_models.pilot import Pilot
from stanchion.stan_models.priors import add_priors
from stanchion.stan_models.quadratic import Sweep
from stanchion.stan_models.source import Source, scope
from stanchion.stan_models.spread import Directions, add_spread

# Z'WZ is raised by this share of its diagonal, so that rounding cannot make a Cholesky factor fail at a large sd.
RIDGE = 1e-10
# The log-likelihood of a row at the pilot, below which it is an outlier. Eight rows must total -708 to round to 0.
LEAST_LIKELY = -25


def add_whitened(source: Source, pilot: Pilot) -> None:
    system, quadratic = pilot.system, pilot.quadratic
    source.add(TRANSFORMED, "real log_weight = 0;")
    covariances = [add_covariance(source, g, covariance) for g, covariance in enumerate(pilot.covariances, 1)]
    for n, sweep in enumerate(quadratic.sweeps, 1):
        _add_chain(source, n, pilot, sweep, covariances)
    if P := len(pilot.theta):
        centre = pilot.theta + quadratic.B @ sum((_swept(pilot, sweep) for sweep in quadratic.sweeps), np.zeros(P))
        x = source.standard(P) + "".join(f" - Gu_{n}" for n in range(1, len(quadratic.sweeps) + 1))
        theta = f"{source.data('theta0', centre)} + {source.data('B', quadratic.B)} * ({x})"
        source.add(TRANSFORMED, "// the population parameters", f"vector[{P}] theta = {theta};")
        source.constant += float(np.log(np.diag(quadratic.B)).sum())
    add_population(source, system)
    source.add("model", "target += log_weight;")
    add_priors(source, system.model)
    multiply = bool(row_log_likelihood(system, pilot.eta).min() > LEAST_LIKELY)
    add_likelihood(source, system.model, system.design, share=True, multiply=multiply)


def _add_chain(source: Source, n: int, pilot: Pilot, sweep: Sweep, covariances: list[StanCovariance]) -> None:
    chain, quadratic, P = sweep.solver.chain, pilot.quadratic, len(pilot.theta)
    code = Elimination(source, pilot.system.model, chain)
    source.add(TRANSFORMED, f"// the effects of grouping factor {' within '.join(str(g + 1) for g in chain.members)}")
    score = _score(pilot, sweep)
    right = {(g, k): source.data(f"score_{label((g, k))}", score[g][:, k], code.levels[g]) for g, k in code.rows}
    directions = Directions.of(sweep.overlap)
    if r := directions.imitated:  # m is needed only along these directions, and is taken about the pilot's G'u
        T = directions.T[:, :r]
        prior_share = quadratic.prior_precision @ (quadratic.B @ T) ** 2
        y = add_spread(source, f"m{n}", pilot, covariances, replace(directions, T=T), sweep.solved, prior_share)
        for g, k in code.rows:
            right[g, k] += f" + {source.data(f'GT_{label((g, k))}', sweep.G[g][:, k] @ T, code.levels[g], r)} * {y}"
    _whiten(source, code, pilot, covariances, right)
    if P:
        G = {
            row: source.data(f"G_{label(row)}", sweep.G[row[0]][:, row[1]].T, P, code.levels[row[0]])
            for row in code.rows
        }
        source.add(TRANSFORMED, f"vector[{P}] Gu_{n} = {' + '.join(f'{G[row]} * r_{label(row)}' for row in G)};")
    if r:
        lengths = np.linalg.norm(T, axis=0)
        Gu = f"{source.data(f'axes_{n}', (T / lengths).T)} * (Gu_{n} - {source.data(f'Gu0_{n}', _swept(pilot, sweep))})"
        source.add(TRANSFORMED, f"vector[{r}] m_error_{n} = {source.data(f'lengths_{n}', lengths)} .* {y} - {Gu};")
        source.add("model", f"target += std_normal{source.suffix()}(m_error_{n});")
        source.constant += np.log(lengths).sum()


def _whiten(source: Source, code: Elimination, pilot: Pilot, covariances: list[StanCovariance], right: Column) -> None:
    """Define the effects; their prior and Jacobian go to `log_weight`."""
    members = code.chain.members
    information = {
        (g, a): M * (1 + RIDGE * np.eye(M.shape[1])) if g == a else M
        for (g, a), M in pilot.quadratic.information.items()
    }
    prior = {((g, a), (g, b)): Q for g in members for (a, b), Q in covariances[g].precision.items()}
    log_determinant = code.factor(information, prior)
    s = code.forward("s", right)
    code.backward({row: f"{source.parameter(f'z_{label(row)}', len(pilot.u[row[0]]))} + {s[row]}" for row in code.rows})
    code.lines.append(f"log_weight -= {log_determinant};")
    for (one, other), Q in prior.items():
        product = (
            f"0.5 * dot_self(r_{label(one)})" if one == other else f"dot_product(r_{label(one)}, r_{label(other)})"
        )
        code.lines.append(f"log_weight -= {Q} * {product};")
    for g in members:
        code.lines.append(f"log_weight -= {code.levels[g]} * ({covariances[g].log_root_determinant});")
        source.constant -= pilot.u[g].size * np.log(2 * np.pi) / 2
    source.add(TRANSFORMED, *code.declarations(), scope(code.lines))


def _swept(pilot: Pilot, sweep: Sweep) -> Array:
    """G'u at the pilot's u."""
    total: Array = np.sum([np.einsum("jkp,jk->p", G, pilot.u[g]) for g, G in sweep.G.items()], axis=0)
    return total


def _score(pilot: Pilot, sweep: Sweep) -> dict[int, Array]:
    """H u at the pilot's u, which is therefore where the origin lands."""
    system, quadratic = pilot.system, pilot.quadratic
    own = [u if g in sweep.G else np.zeros_like(u) for g, u in enumerate(pilot.u)]
    eta = system.times(np.zeros_like(pilot.theta), own)
    products = system.transposed_times(np.einsum("den,en->dn", quadratic.W, eta))[1]
    return {g: products[g] + own[g] @ quadratic.precisions[g] for g in sweep.G}
