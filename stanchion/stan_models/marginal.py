"""The fast program for normal responses: the group effects are integrated out, and drawn exactly afterwards.

With residuals e = y - X b, the Cholesky factor C of Z'Z + sigma^2 Sigma^-1, and s = C^-1 Z'e, the log-likelihood is

    -(N - length(u)) log sigma - (e'e - s's) / (2 sigma^2) - log det C - levels log det Sigma / 2

and u given the rest is C'^-1 (s + sigma z). The rows enter only through Z'Z, Z'[X y] and the QR factor of [X y], so a
gradient costs the same however many there are.
"""

import numpy as np

from stanchion.arrays import Array
from stanchion.model.coordinates import slope
from stanchion.model.derivatives import row_log_likelihood
from stanchion.model.links import IDENTITY
from stanchion.stan_models.elimination import Elimination, dot, label
from stanchion.stan_models.parameters import TRANSFORMED, Precision, add_covariance, add_population
from stanchion.stan_models.pilot import Pilot, coefficients
from stanchion.stan_models.priors import add_priors
from stanchion.stan_models.quadratic import ChainSolver, inner, level_information, root_of_inverse
from stanchion.stan_models.source import Source, scope, stack, vector

# Beyond this ratio of the variance between groups to that within them, e'e - s's would lose too many digits.
MOST_CANCELLATION = 1e7


def can_marginalise(pilot: Pilot) -> bool:
    model, response = pilot.system.model, pilot.system.design.response
    if model.family.normal_scale is None or len(pilot.chains) > 1 or len(model.predictors) > 1:
        return False
    if model.family.main_link is not IDENTITY:
        return False
    if any(term is not None for term in (response.se, response.censoring, response.lb, response.ub)):
        return False
    explained = pilot.system.times(np.zeros_like(pilot.theta), pilot.u)[0]
    return bool(np.mean(explained**2) < MOST_CANCELLATION * _sigma(pilot) ** 2)


def add_marginal(source: Source, pilot: Pilot) -> None:
    system, model = pilot.system, pilot.system.model
    rows = _Rows(pilot)
    source.add(TRANSFORMED, "real log_weight = 0;")
    precisions = [add_covariance(source, g, covariance) for g, covariance in enumerate(pilot.covariances, 1)]
    if len(pilot.theta):
        _add_theta(source, pilot, rows)
    add_population(source, system)
    P = system.X[0].shape[1]
    free = [k for k, b in enumerate(model.predictors[0].coefficients, 1) if not b.prior.is_constant]
    change = f"b_mu[{source.data('free', free)}] - {source.data('b0', rows.b)}" if P else ""
    source.add(TRANSFORMED, f"vector[{P + 1}] shift = {f'append_row({change}, -1)' if P else vector(['-1'])};")
    source.add("model", "target += log_weight;")
    add_priors(source, model)
    source.add(
        "model",
        "// likelihood, with the group effects integrated out; the residuals are -[X y] * shift",
        f"target += -{source.data('N', rows.count)} * log(sigma);",
        f"target += -0.5 * dot_self({source.data('R', rows.R)} * shift) / square(sigma);",
    )
    source.constant += rows.constant
    if pilot.chains:
        _add_effects(source, pilot, rows, precisions)


class _Rows:
    """All that the likelihood needs of the rows. The response is taken about the pilot's b, to keep its digits."""

    def __init__(self, pilot: Pilot) -> None:
        system, response = pilot.system, pilot.system.design.response
        scale = system.model.family.normal_scale
        assert scale is not None
        X, b = system.X[0], coefficients(system, pilot.theta)[0]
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
    eta[1:, 0] = pilot.theta[pilot.system.spans[0].stop :]
    return float(pilot.system.values(eta)["sigma"].item())


def _add_effects(source: Source, pilot: Pilot, rows: _Rows, precisions: list[Precision]) -> None:
    chain = pilot.chains[0]
    code = Elimination(source, pilot.system.model, chain)
    added = {
        ((g, a), (g, b)): f"square(sigma) * {Q}" for g in chain.members for (a, b), Q in precisions[g].entries.items()
    }
    log_determinant = code.factor(level_information(pilot.system, chain, rows.W), added)
    width = len(rows.b) + 1
    Ze = {
        (g, k): f"{source.data(f'ZXy_{label((g, k))}', -rows.ZXy[g][:, k], code.levels[g], width)} * shift"
        for g, k in code.rows
    }
    s = code.forward("s", Ze)
    terms = [f"0.5 * ({dot(s, s)}) / square(sigma) - ({log_determinant})"]
    for g in chain.members:
        effects = len(pilot.system.model.groupings[g].effects)
        terms.append(f"{code.levels[g]} * ({effects} * log(sigma) - ({precisions[g].log_root_determinant}))")
    source.add("model", scope([*code.lines, *(f"target += {term};" for term in terms)]))
    code.backward({row: f"to_vector(normal_rng({s[row]}, sigma))" for row in code.rows})
    source.add("generated quantities", *code.declarations(), scope(code.lines))


def _add_theta(source: Source, pilot: Pilot, rows: _Rows) -> None:
    """theta = theta0 + T (spread .* x). The spread follows the sds and sigma, which removes the funnel between an
    intercept and the sd of a few groups: along each column of T, the variance is about linear in their squares."""
    system, P, sigma = pilot.system, len(rows.b), _sigma(pilot)
    parts, noise = [], "1"
    source.add(TRANSFORMED, "// the population parameters")
    if system.scalars:
        spent = P + sum(covariance.signal.sum() for covariance in pilot.covariances)
        rate = float(slope(pilot.theta[P], system.scalars[0].prior)) / sigma  # of log sigma in its theta
        spread = float(2 * max(rows.count - spent, 1) * rate**2 + pilot.quadratic.prior_precision[P]) ** -0.5
        x = source.standard(1)
        parts.append(f"{source.data('sigma_spread', spread)} * {x}")
        noise = f"exp({source.data('noise_rate', 2 * rate * spread)} * sum({x}))"
        source.constant += np.log(spread)
    if P:
        T, prior_share, shares = _directions(pilot, rows, sigma)
        noise_share = np.maximum(1 - sum((part.sum(axis=1) for part in shares), np.zeros(P)), 1e-6)
        variance = [f"{source.data('noise_share', noise_share)} * {noise}"]
        for g, (part, covariance) in enumerate(zip(shares, pilot.covariances, strict=True), 1):
            variance.append(f"{source.data(f'share_{g}', part / covariance.sd**2)} * square(sd_{g})")
        prior = source.data("prior_share", prior_share)
        source.add(
            TRANSFORMED,
            f"vector[{P}] spread = inv_sqrt({prior} + (1 - {prior}) ./ ({' + '.join(variance)}));",
            "log_weight += sum(log(spread));",
        )
        parts.insert(0, f"{source.data('T', T)} * (spread .* {source.standard(P)})")
        source.constant += np.linalg.slogdet(T)[1]
    source.add(
        TRANSFORMED, f"vector[{len(pilot.theta)}] theta = {source.data('theta0', pilot.theta)} + {stack(parts)};"
    )


def _directions(pilot: Pilot, rows: _Rows, sigma: float) -> tuple[Array, Array, list[Array]]:
    """T, which whitens the coefficients at the pilot's covariance; the prior's share of the precision along each of
    its columns; and, for each grouping, each effect's share (columns, effects) of the data's variance there."""
    P, quadratic = len(rows.b), pilot.quadratic
    unit, prior = quadratic.slope[:P] / sigma, quadratic.prior_precision[:P]
    root = rows.R[:, :P] * unit
    B = root_of_inverse(root.T @ root + np.diag(prior))
    if not pilot.chains:
        return B, prior @ B**2, []
    chain = pilot.chains[0]
    G = {g: rows.ZXy[g][:, :, :P] * (unit / sigma) @ B for g in chain.members}
    solved = ChainSolver(chain, level_information(pilot.system, chain, rows.W / sigma**2), quadratic.precisions).solve(
        G
    )
    overlap, directions = np.linalg.eigh(inner(G, solved))
    directions /= np.sqrt(np.maximum(1 - overlap, 1e-14))
    T = B @ directions
    prior_share = np.minimum(prior @ T**2, 1 - 1e-9)
    shares = []
    for g, Q in enumerate(quadratic.precisions):
        moved = solved[g] @ directions  # how far each effect gives way to a step along each column
        shares.append(np.maximum(np.einsum("jkd,jkd->dk", moved, Q @ moved), 0) / (1 - prior_share[:, None]))
    return T, prior_share, shares
