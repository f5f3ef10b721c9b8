"""Parameters with independent priors, each of which may have bounds or be a constant."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior, log_kernels
from stanchion.model.parameters.block import ParameterBlock
from stanchion.model.parameters.bounds import constrain, log_derivative, unconstrain
from stanchion.model.stan_writer import TRANSFORMED, Point, Span, StanWriter, vector

MOST_SPELT_OUT = 12  # different priors in a block, beyond which their constants are data


@dataclass(frozen=True, kw_only=True)
class Interval(ParameterBlock):
    is_vector: bool = True  # in Stan; or else it is one real

    @cached_property
    def free(self) -> list[int]:
        return [k for k, prior in enumerate(self.priors) if not prior.is_constant]

    def constrain(self, x: Array) -> Array:
        if len(self.names) == len(x) == 1:  # as the pilot asks of a scalar thousands of times
            return constrain(x, self.priors[0])
        values = np.empty((len(self.names), *x.shape[1:]))
        values.T[:] = [prior.arguments[0] for prior in self.priors]
        values[self.free] = x
        for row, prior in self._bounded:
            values[self.free[row]] = constrain(x[row], prior)
        return values

    def start(self, guess: Array) -> Array:
        x = np.empty(self.size)
        for row, k in enumerate(self.free):
            prior = self.priors[k]
            inside = prior.bounds[0] < guess[k] < prior.bounds[1]
            x[row] = unconstrain(guess[k] if inside else prior.quantile(np.array(0.5)), prior)
        return x

    def log_priors(self, x: Array) -> Array:
        terms = log_kernels([self.priors[k] for k in self.free], self.constrain(x)[self.free].T).T
        for (row, prior), log_mass in zip(self._bounded, self._log_masses, strict=True):
            terms[row] += log_derivative(x[row], prior) - log_mass
        return terms

    def log_density(self, values: Array) -> Array:
        inside = [np.clip(values[k], *self.priors[k].bounds) for k in self.free]
        total: Array = log_kernels(
            [self.priors[k] for k in self.free], np.reshape(inside, (-1, values.shape[1])).T
        ).sum(1)
        return total

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        rows = (np.full(count, p.arguments[0]) if p.is_constant else p.quantile(rng.random(count)) for p in self.priors)
        return np.array(list(rows), dtype=float)

    def declare(self, stan: StanWriter) -> None:
        if self._is_uniform:
            limits = _limits(stan, self.key, self.priors[0])
            kind = f"vector{limits}[{len(self.names)}]" if self.is_vector else f"real{limits}"
            stan.add("parameters", f"{kind} {self.key};  // {self.meaning}")
        else:
            for k in self.free:
                stan.add("parameters", f"real{_limits(stan, self._name(k), self.priors[k])} {self._name(k)};")
            self._define(stan, {k: self._name(k) for k in self.free})
        add_priors(stan, self.key, self.priors, is_vector=self.is_vector)

    def transform(self, stan: StanWriter, x: Span) -> None:
        if self._is_uniform and self.is_vector:
            value = _constrained(stan, self.key, str(x), self.priors[0], self.size)
            stan.add(TRANSFORMED, f"vector[{self.size}] {self.key} = {value};")
        else:
            rows = enumerate(self.free)
            self._define(stan, {k: _constrained(stan, self._name(k), x.element(n), self.priors[k]) for n, k in rows})
        add_priors(stan, self.key, self.priors, is_vector=self.is_vector)

    def element(self, position: int) -> str:
        return super().element(position) if self.is_vector else self.key

    def read(self, variable: Array) -> Array:
        return variable if self.is_vector else variable[None]

    def point(self, x: Array) -> Point:
        values = self.constrain(x)
        if self._is_uniform:
            return {self.key: values if self.is_vector else values[0]}
        return {self._name(k): values[k] for k in self.free}

    @cached_property
    def _bounded(self) -> list[tuple[int, Prior]]:
        """By their rows in x."""
        return [(row, self.priors[k]) for row, k in enumerate(self.free) if self.priors[k].is_bounded]

    @cached_property
    def _log_masses(self) -> list[float]:
        return [float(np.log(prior.mass)) for _, prior in self._bounded]

    @property
    def _is_uniform(self) -> bool:
        """Whether one declaration serves all the values."""
        return self.size == len(self.names) and len({prior.bounds for prior in self.priors}) == 1

    def _name(self, position: int) -> str:
        return f"{self.key}_{position + 1}"

    def _define(self, stan: StanWriter, free: dict[int, str]) -> None:
        if not free:  # as data, through which no gradient is taken
            fixed = self.constrain(np.zeros(0))
            stan.data(self.key, fixed if self.is_vector else fixed[0], note=f"{self.meaning}, held constant")
            return
        values = [
            free.get(k) or stan.number(f"fixed_{self._name(k)}", p.arguments[0]) for k, p in enumerate(self.priors)
        ]
        kind, value = (f"vector[{len(values)}]", vector(values)) if self.is_vector else ("real", values[0])
        stan.add(TRANSFORMED, f"{kind} {self.key} = {value};  // {self.meaning}")


def add_priors(stan: StanWriter, name: str, priors: Sequence[Prior], *, is_vector: bool = True) -> None:
    """One statement for each run of elements that share a prior, or a distribution if its constants are data."""
    spelt_out, first = stan.readable and len(set(priors)) <= MOST_SPELT_OUT, 1
    for _, group in groupby(priors, lambda prior: (prior.distribution, prior.arguments if spelt_out else None)):
        run = list(group)
        span = f"{first}:{first + len(run) - 1}" if len(run) > 1 else first
        elements = f"{name}[{span}]" if is_vector and len(run) < len(priors) else name
        if not run[0].is_constant:
            table = np.array([prior.arguments for prior in run], dtype=float).T
            keys = (f"prior_{name}_{first}_{a}" for a in range(1, len(table) + 1))
            arguments = (
                stan.number(key, row[0]) if spelt_out or len(run) == 1 else stan.data(key, row)
                for key, row in zip(keys, table, strict=True)
            )
            stan.add("model", f"target += {run[0].distribution}{stan.suffix()}({elements} | {', '.join(arguments)});")
            stan.constant -= sum(np.log(prior.mass) for prior in run if stan.normalised and prior.is_bounded)
        first += len(run)


def _bounds(stan: StanWriter, name: str, prior: Prior) -> dict[str, str]:
    """The Stan expressions for whichever of `lower` and `upper` the prior has."""
    limits = {"lower": prior.lower, "upper": prior.upper}
    return {side: stan.number(f"{side}_{name}", end) if end else "0" for side, end in limits.items() if end is not None}


def _limits(stan: StanWriter, name: str, prior: Prior) -> str:
    limits = ", ".join(f"{side}={limit}" for side, limit in _bounds(stan, name, prior).items())
    return limits and f"<{limits}>"


def _constrained(stan: StanWriter, name: str, x: str, prior: Prior, size: int = 0) -> str:
    """As `bounds.constrain`, of a real or of a vector of this size. Its log-Jacobian goes to `log_weight`."""
    match _bounds(stan, name, prior):
        case {"lower": lower, "upper": upper}:
            value = f"{lower} + ({upper} - {lower}) * inv_logit({x})"
            jacobian = f"log_inv_logit({x}) + log1m_inv_logit({x})"
            stan.constant += max(size, 1) * np.log(prior.bounds[1] - prior.bounds[0])
        case {"lower": lower}:
            value, jacobian = f"exp({x})" if lower == "0" else f"{lower} + exp({x})", x
        case {"upper": upper}:
            value, jacobian = f"{upper} - exp({x})", x
        case _:
            return x
    stan.add(TRANSFORMED, f"log_weight += {f'sum({jacobian})' if size else jacobian};")
    return value
