"""Work out the predictive density of held-out rows where importance sampling fails, within a budget of work.

First their groups' effects are integrated out. If the Pareto k is still too high, the model is fitted again. The
density is the ratio of the normalising constants of the posteriors with and without the rows, and a bridge between the
two fits' draws finds it (Bennett 1976) even where either fit alone is far off. If the two hardly overlap, fits that
give the rows a part of their weight go between them.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array, Indices, Mask
from stanchion.errors import SamplingError
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.numerics.logarithms import EXTREME
from stanchion.posterior.blocks import total_log_likelihood
from stanchion.posterior.comparing.bridge import bridge
from stanchion.posterior.comparing.integration import Neighbourhood, neighbourhoods, reweighted
from stanchion.posterior.comparing.psis import average, k_limit, leave_out
from stanchion.schemas.comparisons import ScoreMethod

INTEGRATION_WORK = 10**10  # in densities; a few minutes of one core
DOUBTFUL_WORK = 10**8
DOUBTFUL_K = 0.5
BRIDGE_ERROR = 0.1

# Draws for other rows or weights, and whether their chains agree.
type Refit = Callable[[Design], tuple[Draws, bool]]


@dataclass(frozen=True)
class Scores:
    """Cross-validation results, with an entry for each unit: a row, or the rows of a group taken jointly."""

    elpd: Array
    k: Array  # before any repair
    method: list[ScoreMethod]

    @staticmethod
    def of(elpd: Array, k: Array, draws: int) -> "Scores":
        return Scores(elpd, k, ["unreliable" if high else "sampled" for high in (k > k_limit(draws)).tolist()])


@dataclass(frozen=True)
class _Case:
    """`draws` are of a fit to the kept rows, with the held rows at `weight`."""

    draws: Draws
    weight: float
    kept: Mask
    rows: Indices

    @property
    def held(self) -> Mask:
        held = np.zeros(len(self.kept), dtype=bool)
        held[self.rows] = True
        return held


@dataclass
class Repairer:
    design: Design
    refit: Refit
    most_refits: int
    rng: np.random.Generator
    refits: int = 0
    work: int = 0
    gave_up: bool = False

    def repair(
        self,
        draws: Draws,
        fitted: Mask,
        rows_of: Callable[[int], Indices],
        plain: tuple[Array, Array],
        progress: Callable[[float], None],
    ) -> Scores:
        """Improve the PSIS estimates and Pareto k of some units, from the draws of a fit to the `fitted` rows."""
        elpd, k = plain[0].copy(), plain[1].copy()
        limit, method = k_limit(draws.count), Scores.of(elpd, k, draws.count).method
        worst_first, high = np.argsort(-k, kind="stable").tolist(), int(np.sum(k > limit))
        # Where some units fail, others that pass are often just those whose tail the draws happened to miss. Their
        # errors all have one sign, so they are mended too while that is cheap; and all are if many fail.
        widespread = fitted.all() and high > len(k) / 4
        aim = min(DOUBTFUL_K, limit) if widespread else limit
        doubtful = len(k) if widespread else int(np.sum(k > min(DOUBTFUL_K, limit))) if high else 0

        def case(unit: int) -> _Case:
            return _Case(draws, float(fitted[rows_of(unit)[0]]), fitted, rows_of(unit))

        allowance, around = INTEGRATION_WORK, dict[int, Neighbourhood | None]()
        for done, unit in enumerate(worst_first[:doubtful]):
            progress(0.3 * done / doubtful)
            if done == high:
                allowance = min(self.work + DOUBTFUL_WORK, allowance)
            value, new_k, best = self._integrate(case(unit), aim, allowance)
            if new_k <= limit:
                method[unit] = "integrated"
            if new_k <= limit or new_k < k[unit]:
                elpd[unit], k[unit] = value, new_k
            if k[unit] > aim:
                around[unit] = best

        # Refits that cannot make the whole reliable would only keep the user waiting.
        self.gave_up |= int(np.sum(k > limit)) > self.most_refits - self.refits
        for done, unit in enumerate(sorted(around, key=lambda unit: -k[unit])):
            progress(0.3 + 0.7 * done / len(around))
            if self.gave_up or (k[unit] <= limit and self.refits >= self.most_refits // 4):
                break
            if (bridged := self._bridge(case(unit), around[unit])) is not None:
                elpd[unit], method[unit] = bridged, "bridged"
        return Scores(elpd, plain[1], method)

    def _integrate(self, case: _Case, enough: float, allowance: int) -> tuple[float, float, Neighbourhood | None]:
        """The estimate with the least k, from as few groupings as bring k down to `enough`."""
        best: tuple[float, float, Neighbourhood | None] = (np.nan, np.inf, None)
        if self.work >= allowance:
            return best
        self.work += self.design.rows * len(self.design.groups)  # finding the rows that share a group
        for around in neighbourhoods(case.draws, self.design, case.kept, case.held):
            if self.work + around.work > allowance:
                break
            self.work += around.work
            ratio = around.log_ratio(case.draws, case.weight, 1 - case.weight, self.rng)[None]
            chains = case.draws.chains
            (value,), (k,) = leave_out(-ratio, chains)[:2] if case.weight else average(ratio, chains)
            if k <= best[1]:
                best = value, k, around
            if k <= enough:
                break
        return best

    def _bridge(self, case: _Case, around: Neighbourhood | None) -> float | None:
        held, fits = case.held, {case.weight: case.draws}

        def log_ratio(own: float, other: float) -> Array:
            if around:
                return around.log_ratio(fits[own], own, other, self.rng)
            return (other - own) * np.maximum(total_log_likelihood(fits[own], self.design.take(case.rows)), -EXTREME)

        def fit_at(weight: float) -> bool:
            agree = False
            if self.refits < self.most_refits:
                self.refits += 1
                design = self.design if weight in (0, 1) else reweighted(self.design, held, weight)
                with suppress(SamplingError):
                    fits[weight], agree = self.refit(design.take(case.kept | held if weight else case.kept & ~held))
            self.gave_up = not agree
            return agree

        total, gaps = 0.0, [(0.0, 1.0)]
        while gaps:
            low, high = gaps.pop()
            if not all(weight in fits or fit_at(weight) for weight in (low, high)):
                return None
            value, error = bridge(log_ratio(low, high), -log_ratio(high, low))
            if error <= max(BRIDGE_ERROR, 5 / np.sqrt(case.draws.count)):  # few draws cannot reach the usual limit
                total += value
            else:
                # The posterior changes fastest near a weight of 0.
                middle = float(np.sqrt(low * high)) or high / 4
                gaps += [(low, middle), (middle, high)]
        return total
