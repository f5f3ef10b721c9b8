"""The general fast program: the same posterior, in coordinates where it is close to a standard normal.

The population parameters are swept out, theta = theta0 + B (x - G'u), which leaves each hierarchy's effects u with a
precision of about H - G G', where H = Z'WZ + Sigma^-1 = C C' at the current covariance. The dense part is dealt with by
a few more parameters, m ~ normal(G'u, 1), which change nothing in the posterior of the rest. Given m, the precision of
u is H alone, so for the sampled z

    u = C'^-1 (z + C^-1 (score + G m)),    with the log-Jacobian -log det C.
"""

from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.stan_writer import TRANSFORMED, StanWriter, scope
from stanchion.stan_models.pilot.nesting import can_whiten
from stanchion.stan_models.pilot.quadratic import Sweep
from stanchion.stan_models.pilot.scoring import Pilot
from stanchion.stan_models.programs.elimination import Column, StanCholesky, label
from stanchion.stan_models.programs.likelihood import add_likelihood, levels
from stanchion.stan_models.programs.noncentred import add_tuned_effects
from stanchion.stan_models.programs.spread import Directions, add_spread
from stanchion.stan_models.programs.transforms import StanCovariance, add_covariance, add_penalised, add_population

# Z'WZ is raised by this share of its diagonal, so that rounding cannot make a Cholesky factor fail at a large sd.
RIDGE = 1e-10
# The log-likelihood of a row at the pilot, below which it is an outlier. Eight rows must total -708 to round to 0.
LEAST_LIKELY = -25


def add_whitened(stan: StanWriter, pilot: Pilot) -> None:
    system, quadratic = pilot.system, pilot.quadratic
    stan.add(TRANSFORMED, "real log_weight = 0;")
    for n, sweep in enumerate(quadratic.sweeps, 1):
        members = sweep.solver.hierarchy.members
        if can_whiten(system, members):
            _add_hierarchy(stan, n, pilot, sweep)
        else:
            add_tuned_effects(stan, members[0], pilot, levels(stan, system.model, members[0] + 1))
            _add_swept(stan, n, sweep)
        add_penalised(stan, TRANSFORMED, system, members)
    if P := len(pilot.theta):
        centre = pilot.theta + quadratic.B @ sum((_swept(pilot, sweep) for sweep in quadratic.sweeps), np.zeros(P))
        x = stan.standard(P) + "".join(f" - Gu_{n}" for n in range(1, len(quadratic.sweeps) + 1))
        theta = f"{stan.data('theta0', centre)} + {stan.data('B', quadratic.B)} * ({x})"
        stan.add(TRANSFORMED, "// the population parameters", f"vector[{P}] theta = {theta};")
        stan.constant += float(np.log(np.diag(quadratic.B)).sum())
    add_population(stan, system)
    stan.add("model", "target += log_weight;")
    multiply = bool(row_log_likelihood(system, pilot.eta).min() > LEAST_LIKELY)
    add_likelihood(stan, system.model, system.design, share=True, multiply=multiply)


def _add_hierarchy(stan: StanWriter, n: int, pilot: Pilot, sweep: Sweep) -> None:
    hierarchy, quadratic = sweep.solver.hierarchy, pilot.quadratic
    covariances = {g: add_covariance(stan, g + 1, pilot.covariances[g]) for g in hierarchy.members}
    code = StanCholesky(stan, pilot.system.model, hierarchy)
    stan.add(TRANSFORMED, f"// the effects of grouping factor {' within '.join(str(g + 1) for g in hierarchy.members)}")
    score = _score(pilot, sweep)
    right = {(g, k): stan.data(f"score_{label((g, k))}", score[g][:, k], code.levels[g]) for g, k in code.rows}
    directions = Directions.of(sweep.overlap)
    if r := directions.imitated:  # m is needed only along these directions, and is taken about the pilot's G'u
        T = directions.T[:, :r]
        prior_share = quadratic.prior_precision @ (quadratic.B @ T) ** 2
        y = add_spread(stan, f"m{n}", pilot, covariances, replace(directions, T=T), sweep.solved, prior_share)
        for g, k in code.rows:
            right[g, k] += f" + {stan.data(f'GT_{label((g, k))}', sweep.G[g][:, k] @ T, code.levels[g], r)} * {y}"
    _whiten(stan, code, pilot, covariances, right)
    _add_swept(stan, n, sweep)
    if r:
        lengths = np.linalg.norm(T, axis=0)
        Gu = f"{stan.data(f'axes_{n}', (T / lengths).T)} * (Gu_{n} - {stan.data(f'Gu0_{n}', _swept(pilot, sweep))})"
        stan.add(TRANSFORMED, f"vector[{r}] m_error_{n} = {stan.data(f'lengths_{n}', lengths)} .* {y} - {Gu};")
        stan.add("model", f"target += std_normal{stan.suffix()}(m_error_{n});")
        stan.constant += np.log(lengths).sum()


def _add_swept(stan: StanWriter, n: int, sweep: Sweep) -> None:
    """Define G'u."""
    if P := len(sweep.overlap):
        rows = [((g, k), column) for g, G in sweep.G.items() for k, column in enumerate(G.transpose(1, 2, 0))]
        terms = (f"{stan.data(f'G_{label(row)}', column)} * r_{label(row)}" for row, column in rows)
        stan.add(TRANSFORMED, f"vector[{P}] Gu_{n} = {' + '.join(terms)};")


def _whiten(
    stan: StanWriter, code: StanCholesky, pilot: Pilot, covariances: dict[int, StanCovariance], right: Column
) -> None:
    """Define the effects; their prior and Jacobian go to `log_weight`."""
    members = code.hierarchy.members
    information = {
        (g, a): M * (1 + RIDGE * np.eye(M.shape[1])) if g == a else M
        for (g, a), M in pilot.quadratic.information.items()
    }
    prior = {((g, a), (g, b)): Q for g in members for (a, b), Q in covariances[g].precision.items()}
    log_determinant = code.factor(information, prior)
    s = code.forward("s", right)
    code.backward({row: f"{stan.parameter(f'z_{label(row)}', len(pilot.u[row[0]]))} + {s[row]}" for row in code.rows})
    code.lines.append(f"log_weight -= {log_determinant};")
    for (one, other), Q in prior.items():
        product = (
            f"0.5 * dot_self(r_{label(one)})" if one == other else f"dot_product(r_{label(one)}, r_{label(other)})"
        )
        code.lines.append(f"log_weight -= {Q} * {product};")
    for g in members:
        code.lines.append(f"log_weight -= {code.levels[g]} * ({covariances[g].log_root_determinant});")
        stan.constant -= pilot.u[g].size * np.log(2 * np.pi) / 2
    stan.add(TRANSFORMED, *code.declarations(), scope(code.lines))


def _swept(pilot: Pilot, sweep: Sweep) -> Array:
    """G'u at the pilot's u."""
    total: Array = np.sum([np.einsum("jkp,jk->p", G, pilot.u[g]) for g, G in sweep.G.items()], axis=0)
    return total


def _score(pilot: Pilot, sweep: Sweep) -> dict[int, Array]:
    """H u at the pilot's u, which is therefore where the origin lands."""
    system, quadratic = pilot.system, pilot.quadratic
    own = [u if g in sweep.G else np.zeros_like(u) for g, u in enumerate(pilot.u)]
    eta = system.times(np.zeros(len(quadratic.jacobian)), own)
    products = system.transposed_times(np.einsum("den,en->dn", quadratic.W, eta))[1]
    return {g: products[g] + own[g] @ quadratic.precisions[g] for g in sweep.G}
