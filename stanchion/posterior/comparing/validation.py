"""Cross-validation: leaving out one case or group at a time, or one fold.

A row is one case unless it has a weight. Scores are those of one case, which the row's other cases share.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from stanchion.arrays import Array, Indices, members
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.numerics.logarithms import log_mean_exp
from stanchion.posterior.blocks import blocks, pointwise, total_log_likelihood
from stanchion.posterior.comparing.psis import average, leave_out
from stanchion.posterior.comparing.repair import Repairer, Scores
from stanchion.posterior.weights import design_cases, one_case, weighted
from stanchion.progress import Progress
from stanchion.schemas.comparisons import ScoreMethod

SHUFFLED_CASES = 5_000_000
SMOOTHED_CELLS = 2**17  # more than the usual block, since smoothing takes many small steps


@dataclass(frozen=True)
class PsisLoo:
    """The results of importance sampling before any repair, with an entry for each row or group."""

    elpd: Array
    k: Array
    lpd: Array  # the log density under the fit that saw it


def psis_loo(draws: Draws, design: Design, groups: Indices | None, progress: Progress) -> PsisLoo:
    """`groups` numbers each row's group from 0, where the rows of a group are left out together."""
    units = design.rows if groups is None else int(groups.max()) + 1
    results: list[tuple[Array, Array, Array]] = []
    for piece in _log_likelihoods(draws, one_case(design) if groups is None else design, groups):
        progress(len(results) * len(piece) / units)
        results.append(leave_out(piece, draws.chains))
    return PsisLoo(*map(np.concatenate, zip(*results, strict=True)))


@dataclass(frozen=True)
class Folds:
    """A division into folds, with an entry for each pair of a row and a fold that holds any of its cases."""

    rows: Indices
    folds: Indices
    cases: Indices

    @staticmethod
    def of_groups(design: Design, groups: Indices, count: int, seed: int) -> "Folds":
        """Deal whole groups into folds at random."""
        cases = design_cases(design)[0]
        rows = np.flatnonzero(cases)
        _, index = np.unique(groups[rows], return_inverse=True)
        return Folds(rows, (np.random.default_rng(seed).permutation(index.max() + 1) % count)[index], cases[rows])

    @staticmethod
    def of_cases(design: Design, count: int, seed: int) -> "Folds":
        """Deal cases into folds as if each had its own row.

        Where they are too many to list, each gets an independent random fold.
        """
        cases, rng = design_cases(design)[0], np.random.default_rng(seed)
        if cases.sum() > max(SHUFFLED_CASES, design.rows * count):
            table = rng.multinomial(cases, np.full(count, 1 / count))
            rows, folds = np.nonzero(table)
            return Folds(rows, folds, table[rows, folds])
        cells = np.repeat(np.arange(design.rows), cases) * count + rng.permutation(cases.sum()) % count
        cells, sizes = np.unique(cells, return_counts=True)
        return Folds(cells // count, cells % count, sizes)


def repaired_loo(draws: Draws, psis: PsisLoo, groups: Indices | None, repairer: Repairer, progress: Progress) -> Scores:
    rows_of = partial(np.array, ndmin=1) if groups is None else members(groups).__getitem__
    if groups is None:
        repairer.design = _held_and_rest(repairer.design, np.arange(repairer.design.rows), 1)
    return repairer.repair(draws, np.ones(repairer.design.rows, dtype=bool), rows_of, (psis.elpd, psis.k), progress)


def kfold(dealt: Folds, repairer: Repairer, progress: Progress) -> Scores:
    """For each entry, a case's density under a fit to the other folds. A group that has no rows there has its prior."""
    whole, parts = repairer.design, [entries for entries in members(dealt.folds) if len(entries)]
    elpd, k = np.empty((2, len(dealt.rows)))
    method: list[ScoreMethod] = ["unreliable"] * len(dealt.rows)
    for fold, entries in enumerate(parts):

        def report(share: float, fold: int = fold) -> None:
            progress((fold + share) / len(parts))

        report(0)
        design = repairer.design = _held_and_rest(whole, dealt.rows[entries], dealt.cases[entries])
        kept = np.arange(design.rows) >= len(entries)
        draws, agree = repairer.refit(design.take(kept))
        results = [average(piece, draws.chains) for piece in _log_likelihoods(draws, design.take(~kept), None)]
        elpd[entries], k[entries] = map(np.concatenate, zip(*results, strict=True))
        if agree:
            scores = repairer.repair(draws, kept, partial(np.array, ndmin=1), (elpd[entries], k[entries]), report)
            elpd[entries] = scores.elpd
            for entry, how in zip(entries.tolist(), scores.method, strict=True):
                method[entry] = how
    return Scores(elpd, k, method)


def in_sample(draws: Draws, design: Design) -> float:
    """The log pointwise density of the cases that the fit saw, summed."""
    densities = np.concatenate([log_mean_exp(piece) for piece in _log_likelihoods(draws, one_case(design), None)])
    return float(design_cases(design)[0] @ densities)


def _held_and_rest(design: Design, rows: Indices, taken: Indices | int) -> Design:
    """A design with one case of each held-out row, followed by all rows less the `taken` cases of those."""
    left, each = design_cases(design)
    left[rows] -= taken
    order = np.concatenate([rows, rest := np.flatnonzero(left > 0)])
    if design.response.weights is None:
        return design.take(order) if len(rest) else design
    return weighted(design.take(order), np.concatenate([each[rows], (left * each)[rest]]))


def _log_likelihoods(draws: Draws, design: Design, groups: Indices | None) -> Iterator[Array]:
    if groups is None:
        return (pointwise(draws, design.take(rows)) for rows in blocks(design.rows, draws.count, SMOOTHED_CELLS))
    return (total_log_likelihood(draws, design.take(rows))[None] for rows in members(groups))
