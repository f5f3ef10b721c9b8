"""Cross-validation: leaving out one row or group at a time, or one fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from stanchion.arrays import Array, Indices, members
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.posterior.blocks import blocks, pointwise, total_log_likelihood
from stanchion.posterior.psis import average, leave_out, log_mean_exp
from stanchion.posterior.repair import Repairer, Scores
from stanchion.schemas.comparisons import ScoreMethod

type Progress = Callable[[float], None]


@dataclass(frozen=True)
class Plain:
    """Importance sampling before any repair, with an entry for each row or group."""

    elpd: Array
    k: Array
    lpd: Array  # the log density under the fit that saw it


def plain_loo(draws: Draws, design: Design, groups: Indices | None, progress: Progress) -> Plain:
    """`groups` numbers each row's group from 0, where the rows of a group are left out together."""
    units = design.rows if groups is None else int(groups.max()) + 1
    results: list[tuple[Array, Array, Array]] = []
    for piece in _log_likelihoods(draws, design, groups):
        progress(len(results) * len(piece) / units)
        results.append((*leave_out(piece), log_mean_exp(piece)))
    return Plain(*map(np.concatenate, zip(*results, strict=True)))


def repaired_loo(draws: Draws, plain: Plain, groups: Indices | None, repairer: Repairer, progress: Progress) -> Scores:
    rows_of = partial(np.array, ndmin=1) if groups is None else members(groups).__getitem__
    return repairer.repair(draws, np.ones(repairer.design.rows, dtype=bool), rows_of, (plain.elpd, plain.k), progress)


def kfold(folds: Indices, repairer: Repairer, progress: Progress) -> Scores:
    """Each row's density under a fit to the other folds. A group that has no rows there has its prior."""
    design, parts = repairer.design, members(folds)
    elpd, k = np.empty((2, design.rows))
    method: list[ScoreMethod] = ["unreliable"] * design.rows
    for fold, rows in enumerate(parts):

        def report(share: float, fold: int = fold) -> None:
            progress((fold + share) / len(parts))

        report(0)
        draws, agree = repairer.refit(design.take(folds != fold))
        results = [average(piece) for piece in _log_likelihoods(draws, design.take(rows), None)]
        elpd[rows], k[rows] = map(np.concatenate, zip(*results, strict=True))
        if agree:
            scores = repairer.repair(draws, folds != fold, rows[:, None].__getitem__, (elpd[rows], k[rows]), report)
            elpd[rows] = scores.elpd
            for row, how in zip(rows.tolist(), scores.method, strict=True):
                method[row] = how
    return Scores(elpd, k, method)


def in_sample(draws: Draws, design: Design) -> float:
    """The log pointwise density of rows that the fit saw, summed."""
    return float(sum(log_mean_exp(piece).sum() for piece in _log_likelihoods(draws, design, None)))


def split(groups: Indices, folds: int, seed: int) -> Indices:
    """Each row's fold, with whole groups dealt out at random."""
    result: Indices = (np.random.default_rng(seed).permutation(int(groups.max()) + 1) % folds)[groups]
    return result


def _log_likelihoods(draws: Draws, design: Design, groups: Indices | None) -> Iterator[Array]:
    if groups is None:
        return (pointwise(draws, design.take(rows)) for rows in blocks(design.rows, draws.count))
    return (total_log_likelihood(draws, design.take(rows))[None] for rows in members(groups))
