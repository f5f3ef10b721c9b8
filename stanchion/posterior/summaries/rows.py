"""Draws of any quantities as table rows: their centre, spread and intervals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stanchion.arrays import Array, Indices
from stanchion.posterior.blocks import blocks, even_positions
from stanchion.schemas.common import Notice
from stanchion.schemas.posterior import IntervalOptions, PosteriorRow

type Columns = Mapping[str, pl.Series | Array | Sequence[object]]


@dataclass(frozen=True)
class Answer:
    rows: pl.DataFrame
    notices: tuple[Notice, ...] = ()


def posterior_rows(
    values: Array | Iterable[Array],
    options: IntervalOptions,
    before: Columns,
    after: Columns | None = None,
    *,
    data: Columns | None = None,
    draws: int | None = None,
) -> pl.DataFrame:
    """A row for each quantity and probability, from values of shape (quantities, draws), whole or in pieces.

    The other columns have an entry a quantity. Those of `data` have names of the user's choosing. Draws that are NaN
    are left out of the figures.
    """
    figures, kept = [], []
    for piece in [values] if isinstance(values, np.ndarray) else values:
        for rows in blocks(*piece.shape):
            figures.append(_figures(piece[rows], options))
            if draws:
                kept.append(piece[rows][:, even_positions(piece.shape[1], draws)])
    after = {**(after or {}), **({"draws": _as_lists(np.concatenate(kept))} if kept else {})}
    return figure_rows(figures, options, before, after, data)


def figure_rows(
    figures: list[Array], options: IntervalOptions, before: Columns, after: Columns, data: Columns | None = None
) -> pl.DataFrame:
    """As `posterior_rows`, from figures that have been worked out."""
    posterior = np.concatenate(figures or [np.empty((0, len(PosteriorRow.model_fields)))])
    taken = {*before, *PosteriorRow.model_fields, *after}
    named = {f"data.{name}" if name in taken else name: column for name, column in (data or {}).items()}
    each = np.arange(len(posterior)) // len(options.probs)

    def repeated(columns: Columns) -> dict[str, pl.Series]:
        return {name: pl.Series(column).gather(each) for name, column in columns.items()}

    summaries = dict(zip(PosteriorRow.model_fields, posterior.T, strict=True))
    return pl.DataFrame({**repeated(before), **repeated(named), **summaries, **repeated(after)})


def _quantile(ordered: Array, probability: float, counts: Indices) -> Array:
    """A quantile of the first `counts` values in each sorted row, by linear interpolation (R's type 7)."""
    position = probability * np.maximum(counts - 1, 0)
    rows = np.arange(len(ordered))
    below, above = ordered[rows, np.floor(position).astype(int)], ordered[rows, np.ceil(position).astype(int)]
    return np.where(below == above, below, below + position % 1 * (above - below))


def _as_lists(values: Array) -> pl.Series:
    return pl.Series(values).arr.to_list()


@np.errstate(all="ignore")
def _figures(values: Array, options: IntervalOptions) -> Array:
    """The summaries, with a row for each quantity and probability, and a column for each field of a PosteriorRow."""
    ordered = np.sort(np.asarray(values, dtype=float))
    has_gaps = bool(np.isnan(ordered[:, -1]).any())
    counts = np.sum(~np.isnan(ordered), axis=1) if has_gaps else np.full(len(ordered), ordered.shape[1])
    median = _quantile(ordered, 0.5, counts)
    deviations = ordered - median[:, None]  # moments about the median lose no digits, and give a constant exactly
    if has_gaps:
        deviations[np.isnan(ordered)] = 0
    shift = deviations.sum(axis=1) / counts
    sd = np.sqrt(np.maximum(np.vecdot(deviations, deviations) - counts * shift**2, 0) / (counts - 1))
    interval = _shortest if options.interval == "hdi" else _equal_tailed
    rows = [
        (median + shift, sd, median, np.full(len(ordered), prob), *interval(ordered, prob, counts))
        for prob in options.probs
    ]
    return np.array(rows).transpose(2, 0, 1).reshape(-1, len(rows[0]))


def _equal_tailed(ordered: Array, prob: float, counts: Indices) -> tuple[Array, Array]:
    return _quantile(ordered, (1 - prob) / 2, counts), _quantile(ordered, (1 + prob) / 2, counts)


def _shortest(ordered: Array, prob: float, counts: Indices) -> tuple[Array, Array]:
    lower, upper = np.full((2, len(ordered)), np.nan)
    for count in np.unique(counts[counts > 0]).astype(int):
        rows, span = np.flatnonzero(counts == count), int(prob * count)
        start = np.argmin(ordered[rows, span:count] - ordered[rows, : count - span], axis=1)
        lower[rows], upper[rows] = ordered[rows, start], ordered[rows, start + span]
    return lower, upper
