"""The general fast program: the same posterior, in coordinates where it is close to a standard normal.

The population parameters are swept out, theta = theta0 + B (x - G'u), and each chain's effects u are whitened at the
current covariance, by the Cholesky factor C of H = Z'WZ + Sigma^-1. Their precision is really H - G G', which is put
right in the few directions that matter. With A = C^-1 G, s = C^-1 score and R R' = I - A'A,

    h = R'^-1 (R^-1 A's + (R + I)^-1 A'z),    u = C'^-1 (z + s + A h)

for the sampled z, and the log-Jacobian is -log det C - log det R.
"""

import numpy as np

from stanchion.arrays import Array
from stanchion.stan_models.elimination import Column, Elimination, dot, label
from stanchion.stan_models.likelihood import add_likelihood
from stanchion.stan_models.parameters import TRANSFORMED, Precision, add_covariance, add_population
from stanchion.stan_models.pilot import Pilot
from stanchion.stan_models.priors import add_priors
from stanchion.stan_models.quadratic import Sweep
from stanchion.stan_models.source import Source, scope

LEAST_OVERLAP = 0.15  # a direction that a chain imitates less than this is within 9% of the right scale uncorrected
MOST_DIRECTIONS = 24  # their cost grows with the square
# Z'WZ is raised by this share of its diagonal, so that rounding cannot make a Cholesky factor fail at a large sd.
RIDGE = 1e-9


def add_whitened(source: Source, pilot: Pilot) -> None:
    system, quadratic = pilot.system, pilot.quadratic
    source.add(TRANSFORMED, "real log_weight = 0;")
    precisions = [add_covariance(source, g, covariance) for g, covariance in enumerate(pilot.covariances, 1)]
    for sweep in quadratic.sweeps:
        _add_chain(source, pilot, sweep, precisions)
    if P := len(pilot.theta):
        centre, swept = pilot.theta.copy(), ""
        for g, G in (item for sweep in quadratic.sweeps for item in sweep.G.items()):
            for k in range(G.shape[1]):
                shift = quadratic.B @ G[:, k].T
                centre += shift @ pilot.u[g][:, k]
                swept += f" - {source.data(f'sweep_{label((g, k))}', shift, P, f'J_{g + 1}')} * r_{label((g, k))}"
        x = source.standard(P)
        theta = f"{source.data('theta0', centre)} + {source.data('B', quadratic.B)} * {x}{swept}"
        source.add(TRANSFORMED, "// the population parameters", f"vector[{P}] theta = {theta};")
        source.constant += float(np.log(np.diag(quadratic.B)).sum())
    add_population(source, system)
    source.add("model", "target += log_weight;")
    add_priors(source, system.model)
    add_likelihood(source, system.model, system.design)


def _add_chain(source: Source, pilot: Pilot, sweep: Sweep, precisions: list[Precision]) -> None:
    chain = sweep.solver.chain
    code = Elimination(source, pilot.system.model, chain)
    information = {
        (g, a): M * (1 + RIDGE * np.eye(M.shape[1])) if g == a else M
        for (g, a), M in pilot.quadratic.information.items()
    }
    prior = {((g, a), (g, b)): Q for g in chain.members for (a, b), Q in precisions[g].entries.items()}
    log_determinant = code.factor(information, prior)
    code.lines.append(f"log_weight -= {log_determinant};")

    def solved(name: str, columns: dict[int, Array]) -> Column:
        data = {(g, k): source.data(f"{name}0_{label((g, k))}", columns[g][:, k], code.levels[g]) for g, k in code.rows}
        return code.forward(name, data)

    overlap, directions = np.linalg.eigh(sweep.overlap)
    directions = directions[:, overlap > LEAST_OVERLAP][:, -MOST_DIRECTIONS:]
    G = {g: sweep.G[g] @ directions for g in chain.members}
    s = solved("s", _score(pilot, sweep, G))
    w = {row: f"{source.parameter(f'z_{label(row)}', len(pilot.u[row[0]]))} + {s[row]}" for row in code.rows}
    z = {row: f"z_{label(row)}" for row in code.rows}
    A = [solved(f"A{d + 1}", {g: G[g][:, :, d] for g in G}) for d in range(directions.shape[1])]
    if A:
        code.lines += _correction(A, s, z)
        w = {row: w[row] + "".join(f" + h_{d + 1} * {A[d][row]}" for d in range(len(A))) for row in code.rows}
    code.backward(w)
    for (one, other), Q in prior.items():
        left = {one: f"r_{label(one)}"}
        product = dot(left, left if one == other else {one: f"r_{label(other)}"})
        code.lines.append(f"log_weight -= {'0.5 * ' if one == other else ''}{Q} * {product};")
    for g in chain.members:
        code.lines.append(f"log_weight -= {code.levels[g]} * ({precisions[g].log_root_determinant});")
        source.constant -= pilot.u[g].size * np.log(2 * np.pi) / 2
    source.add(TRANSFORMED, "// group effects, whitened", *code.declarations(), scope(code.lines))


def _score(pilot: Pilot, sweep: Sweep, G: dict[int, Array]) -> dict[int, Array]:
    """(H - G G') u at the pilot's u, which is therefore where z = 0 lands at the pilot's covariance."""
    system, quadratic = pilot.system, pilot.quadratic
    own = [u if g in G else np.zeros_like(u) for g, u in enumerate(pilot.u)]
    eta = system.times(np.zeros_like(pilot.theta), own)
    products = system.transposed_times(np.einsum("den,en->dn", quadratic.W, eta))[1]
    along = np.sum([np.einsum("jkd,jk->d", G[g], own[g]) for g in G], axis=0)
    return {g: products[g] + own[g] @ quadratic.precisions[g] - G[g] @ along for g in G}


def _correction(A: list[Column], s: Column, z: Column) -> list[str]:
    """Statements for R and h, entry by entry."""
    lines, r = [], len(A)

    def define(name: str, value: str, products: list[str], divisor: str = "") -> None:
        value += "".join(f" - {product}" for product in products)
        lines.append(f"real {name} = ({value}) / {divisor};" if divisor else f"real {name} = sqrt({value});")

    for i in range(1, r + 1):
        for j in range(1, i + 1):
            gram = f"{'1 ' if i == j else ''}- ({dot(A[i - 1], A[j - 1])})"
            define(f"R_{i}_{j}", gram, [f"R_{i}_{m} * R_{j}_{m}" for m in range(1, j)], f"R_{j}_{j}" if j < i else "")
        define(f"hs_{i}", dot(A[i - 1], s), [f"R_{i}_{m} * hs_{m}" for m in range(1, i)], f"R_{i}_{i}")
        define(f"hz_{i}", dot(A[i - 1], z), [f"R_{i}_{m} * hz_{m}" for m in range(1, i)], f"(R_{i}_{i} + 1)")
    for i in range(r, 0, -1):
        define(f"h_{i}", f"hs_{i} + hz_{i}", [f"R_{m}_{i} * h_{m}" for m in range(i + 1, r + 1)], f"R_{i}_{i}")
    return [*lines, f"log_weight -= {' + '.join(f'log(R_{i}_{i})' for i in range(1, r + 1))};"]
