"""A row's responses are multivariate normal. With L the Cholesky factor of the correlations, the standardised residuals
are L w for independent standard normals w."""

from collections.abc import Sequence

import numpy as np

from stanchion.arrays import Array
from stanchion.model.parameters.correlation import LKJ, Correlation, correlation_matrix
from stanchion.model.residuals.base import Observations, Residuals, StanObservations
from stanchion.model.stan_writer import scope
from stanchion.model.submodel import Scalar
from stanchion.numerics.cholesky import cholesky


class Rescor(Residuals):
    name = "rescor"
    sentence = "The responses' residuals may be correlated within a row."
    block = Correlation

    def scalars(self, responses: Sequence[str]) -> list[Scalar]:
        pairs = [f"{a}__{b}" for n, b in enumerate(responses) for a in responses[:n]]
        return [Scalar(name=f"rescor__{pair}", dpar=f"rescor_{n}", prior=LKJ) for n, pair in enumerate(pairs, 1)]

    @np.errstate(all="ignore")
    def log_likelihood(self, parts: Sequence[Observations], own: Sequence[Array]) -> Array:
        L, white, total = _cholesky(own), list[Array](), np.zeros(())
        for r, part in enumerate(parts):
            residual = (part.response.y - part.values["mu"]) / part.values["sigma"]
            white.append((residual - sum(L[r, j] * w for j, w in enumerate(white))) / L[r, r])
            total = total - white[r] ** 2 / 2 - part.values.log("sigma") - np.log(np.sqrt(2 * np.pi) * L[r, r])
        total, weights = np.where(np.isnan(total), -np.inf, total), parts[0].response.weights
        return total if weights is None else np.where(weights > 0, total * weights, 0.0)

    def simulate(self, parts: Sequence[Observations], own: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        shape = np.broadcast_shapes(*(part.values.shape for part in parts))
        L, white = _cholesky(own), rng.standard_normal((len(parts), *shape))
        return [
            part.values["mu"] + part.values["sigma"] * sum(L[r, j] * white[j] for j in range(r + 1))
            for r, part in enumerate(parts)
        ]

    def stan(self, parts: Sequence[StanObservations], own: str, *, normalised: bool) -> list[str]:
        lines = []
        for r, p in enumerate((part.values for part in parts), 1):
            earlier = "".join(f" - {own}[{r}, {j}] * w_{j}" for j in range(1, r))
            density = f"-0.5 * square(w_{r}) - ({p.log('sigma')} + log({own}[{r}, {r}]))"
            density += " - 0.5 * log(2 * pi())" if normalised else ""
            lines += [
                f"vector[N] w_{r} = (({p['y']} - {p['mu']}) ./ {p['sigma']}{earlier}) / {own}[{r}, {r}];",
                f"target += dot_product({p['weights']}, {density});" if "weights" in p else f"target += {density};",
            ]
        return [scope(["// each residual, given the earlier ones, as a standard normal", *lines])]


def _cholesky(correlations: Sequence[Array]) -> Array:
    return cholesky(correlation_matrix(np.array(np.broadcast_arrays(*correlations))))
