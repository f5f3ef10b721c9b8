"""The fast program for normal responses: the group effects are integrated out, and drawn exactly afterwards.

With residuals e = y - X b, the Cholesky factor C of Z'Z + sigma^2 Sigma^-1, and s = C^-1 Z'e, the log-likelihood is

    -(N - length(u)) log sigma - (e'e - s's) / (2 sigma^2) - log det C - levels log det Sigma / 2

and u given the rest is C'^-1 (s + sigma z). The rows enter only through Z'Z, Z'[X y] and the QR factor of [X y], so a
gradient costs the same however many there are.
"""

import numpy as np

from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.links import IDENTITY
from stanchion.model.parameters.bounds import derivative
from stanchion.model.stan_writer import TRANSFORMED, StanWriter, scope, stack, vector
from stanchion.stan_models.pilot.nesting import can_whiten
from stanchion.stan_models.pilot.quadratic import HierarchySolver, inner, level_information, root_of_inverse
from stanchion.stan_models.pilot.scoring import Pilot
from stanchion.stan_models.programs.elimination import StanCholesky, label
from stanchion.stan_models.programs.spread import Directions, add_spread
from stanchion.stan_models.programs.transforms import StanCovariance, add_covariance, add_penalised, add_population

# Beyond this ratio of the variance between groups to that within them, e'e - s's would lose too many digits.
MOST_CANCELLATION = 1e7


def can_marginalise(pilot: Pilot) -> bool:
    model, response = pilot.system.model, pilot.system.design.response
    if len(model.predictors) > 1 or model.family.normal_scale is None or len(pilot.hierarchies) > 1:
        return False
    if model.family.main_link is not IDENTITY or not all(
        can_whiten(pilot.system, h.members) for h in pilot.hierarchies
    ):
        return False
    if any(term is not None for term in (response.se, response.censoring, response.lb, response.ub)):
        return False
    explained = pilot.system.times(np.zeros(len(pilot.quadratic.jacobian)), pilot.u)[0]
    return bool(np.mean(explained**2) < MOST_CANCELLATION * _sigma(pilot) ** 2)


def add_marginal(stan: StanWriter, pilot: Pilot) -> None:
    system, model = pilot.system, pilot.system.model
    rows = _Rows(pilot)
    stan.add(TRANSFORMED, "real log_weight = 0;")
    covariances = {g: add_covariance(stan, g + 1, covariance) for g, covariance in enumerate(pilot.covariances)}
    if len(pilot.theta):
        _add_theta(stan, pilot, rows, covariances)
    add_population(stan, system)
    P = system.X[0].shape[1]
    block = model.coefficient_blocks.get("mu")
    parts = [f"{block.key}[{stan.data('free', np.add(block.free, 1))}]"] if block and block.size else []
    parts += [f"({term.stan(*(own.key for own in term.blocks))})" for term in model.predictors[0].terms]
    change = f"{stack(parts)} - {stan.data('b0', rows.b)}" if P else ""
    stan.add(TRANSFORMED, f"vector[{P + 1}] shift = {f'append_row({change}, -1)' if P else vector(['-1'])};")
    stan.add("model", "target += log_weight;")
    stan.add(
        "model",
        "// likelihood, with the group effects integrated out; the residuals are -[X y] * shift",
        f"target += -{stan.data('N', rows.count)} * log(sigma);",
        f"target += -0.5 * dot_self({stan.data('R', rows.R)} * shift) / square(sigma);",
    )
    stan.constant += rows.constant
    if pilot.hierarchies:
        _add_effects(stan, pilot, rows, covariances)


class _Rows:
    """All that the likelihood needs of the rows. The response is taken about the pilot's b, to keep its digits."""

    def __init__(self, pilot: Pilot) -> None:
        system, response = pilot.system, pilot.system.design.response
        scale = system.model.family.normal_scale
        assert scale is not None
        X, b = system.X[0], system.coefficients(pilot.theta[:, None])[:, 0]
        weights = np.ones(len(X)) if response.weights is None else response.weights
        self.b = b[system.spans[0]]
        residual = scale.apply(response.y) - system.offset[0] - X @ self.b
        self.count = float(weights.sum())
        self.R = np.linalg.qr(np.column_stack([X, residual]) * np.sqrt(weights)[:, None], mode="r")
        self.W = np.zeros_like(pilot.quadratic.W)
        self.W[0, 0] = weights
        Zy = system.transposed_times(self.W[0] * residual)[1]
        self.ZXy = [np.dstack([system.ZWX(g, self.W)[:, :, system.spans[0]], part]) for g, part in enumerate(Zy)]
        sigma, eta = _sigma(pilot), system.offset + system.times(b, [np.zeros(shape) for shape in system.shapes])
        kernel = -self.count * np.log(sigma) - weights @ residual**2 / (2 * sigma**2)
        self.constant = float(row_log_likelihood(system, eta).sum() - kernel)


def _sigma(pilot: Pilot) -> float:
    eta = np.zeros((len(pilot.system.dpars), 1))
    eta[1:, 0] = pilot.theta[len(pilot.theta) - len(pilot.system.scalars) :]
    return float(pilot.system.values(eta)["sigma"].item())


def _add_effects(stan: StanWriter, pilot: Pilot, rows: _Rows, covariances: dict[int, StanCovariance]) -> None:
    hierarchy = pilot.hierarchies[0]
    code = StanCholesky(stan, pilot.system.model, hierarchy)
    added = {
        ((g, a), (g, b)): f"square(sigma) * {Q}"
        for g in hierarchy.members
        for (a, b), Q in covariances[g].precision.items()
    }
    log_determinant = code.factor(level_information(pilot.system, hierarchy, rows.W), added)
    width = len(rows.b) + 1
    Ze = {
        (g, k): f"{stan.data(f'ZXy_{label((g, k))}', -rows.ZXy[g][:, k], code.levels[g], width)} * shift"
        for g, k in code.rows
    }
    s = code.forward("s", Ze)
    terms = [f"0.5 * ({' + '.join(f'dot_self({part})' for part in s.values())}) / square(sigma) - ({log_determinant})"]
    for g in hierarchy.members:
        effects = pilot.system.shapes[g][1]
        terms.append(f"{code.levels[g]} * ({effects} * log(sigma) - ({covariances[g].log_root_determinant}))")
    stan.add("model", scope([*code.lines, *(f"target += {term};" for term in terms)]))
    code.backward({row: f"to_vector(normal_rng({s[row]}, sigma))" for row in code.rows})
    stan.add("generated quantities", *code.declarations(), scope(code.lines))
    add_penalised(stan, "generated quantities", pilot.system, hierarchy.members)


def _add_theta(stan: StanWriter, pilot: Pilot, rows: _Rows, covariances: dict[int, StanCovariance]) -> None:
    """The coefficients, whitened at the current covariances and sigma; then sigma's own coordinate."""
    system, quadratic, sigma = pilot.system, pilot.quadratic, _sigma(pilot)
    P, columns = len(pilot.theta) - len(system.scalars), len(rows.b)
    parts, noise = [], "1"
    stan.add(TRANSFORMED, "// the population parameters")
    if system.scalars:
        spent = P + sum(covariance.signal.sum() for covariance in pilot.covariances)
        rate = float(derivative(pilot.theta[P], system.scalars[0].prior)) / sigma  # of log sigma in its theta
        spread = float(2 * max(rows.count - spent, 1) * rate**2 + quadratic.prior_precision[P]) ** -0.5
        x = stan.standard(1)
        parts.append(f"{stan.data('sigma_spread', spread)} * {x}")
        noise = f"exp({stan.data('noise_rate', 2 * rate * spread)} * sum({x}))"
        stan.constant += np.log(spread)
    if P:
        unit, prior = quadratic.jacobian[:columns, :P] / sigma, quadratic.prior_precision[:P]
        root = rows.R[:, :columns] @ unit
        B = root_of_inverse(root.T @ root + np.diag(prior))
        G = {g: ZXy[:, :, :columns] @ (unit / sigma @ B) for g, ZXy in enumerate(rows.ZXy)}
        solved = {}
        for hierarchy in pilot.hierarchies:
            solved = HierarchySolver(
                hierarchy, level_information(system, hierarchy, rows.W / sigma**2), quadratic.precisions
            ).solve(G)
        directions = Directions.of(inner(G, solved) + np.zeros((P, P)))
        T = B @ directions.T
        y = add_spread(stan, "b", pilot, covariances, directions, solved, prior @ T**2, noise)
        parts.insert(0, f"{stan.data('T', T)} * {y}")
        stan.constant += np.linalg.slogdet(T)[1]
    theta = f"{stan.data('theta0', pilot.theta)} + {stack(parts)}"
    stan.add(TRANSFORMED, f"vector[{len(pilot.theta)}] theta = {theta};")
