"""Work on rows by draws in pieces that fit a processor's cache, so that memory does not grow with the data."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.response import Response

BLOCK_CELLS = 2**15


def blocks(length: int, width: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Slices that cover `length` items of `width` cells each."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def as_columns(response: Response) -> Response:
    """The response, in a shape that broadcasts against (rows, draws)."""
    return response.map(lambda array: array[:, None])


def pointwise(draws: Draws, design: Design) -> Array:
    """The log-likelihood, (rows, draws)."""
    result = draws.model.log_likelihood(as_columns(design.response), draws.values(design))
    return np.broadcast_to(result, (design.rows, draws.count))


def total_log_likelihood(draws: Draws, design: Design) -> Array:
    """The log-likelihood of all rows together, in each draw."""
    parts = (pointwise(draws, design.take(rows)).sum(axis=0) for rows in blocks(design.rows, draws.count))
    return sum(parts, np.zeros(draws.count))


def take_draws(draws: Draws, which: slice) -> Draws:
    """A view of some draws, in which the chains are no longer told apart."""
    effects = {name: values[:, :, which] for name, values in draws.effects.items()}
    return replace(draws, chains=1, population=draws.population[:, which], effects=effects, sample_stats={})


def thinned(draws: Draws, most: int) -> Draws:
    return draws if draws.count <= most else take_draws(draws, slice(None, None, -(-draws.count // most)))


def packed(draws: Draws) -> Draws:
    """Copy a view's group effects into contiguous memory, which pays when each is read for many rows."""
    return replace(draws, effects={name: np.ascontiguousarray(values) for name, values in draws.effects.items()})


def even_positions(count: int, wanted: int) -> Indices:
    """The positions of `wanted` draws out of `count`. They are evenly spaced, and so the same in every request."""
    return np.arange(min(wanted, count)) * count // min(wanted, count)
