"""Warm-up for tuned programs: its short rounds, and the size and number of steps that the last one points to.

NUTS doubles its path until it turns back, which on a standard normal is after a length of pi to 2 pi. A path of about
pi gives as many effective draws of quantiles, so with many parameters it is cut there.
"""

from dataclasses import replace
from math import ceil

import numpy as np

from stanchion.stan_models.engines.base import Run, Sample

ROUNDS = (100, 100, 150, 150)  # iterations
LEAST_PATH, PATH = 2.5, 3.5
STRETCH = 1.5  # the most by which a step is lengthened; that lowers the acceptance rate from 0.8 to about 0.6
MANY = 100  # parameters, from which it is their number that holds the step down, far below where it would diverge


def rounds(run: Run) -> list[Run]:
    """Each round adapts a step size and then draws. If the warm-up is left open, these are the most it gets."""
    count = min(ceil(run.warmup / 200), len(ROUNDS))
    lengths = np.diff(np.linspace(0, run.warmup, count + 1).round()) if run.warmup else ROUNDS
    return [
        replace(run, warmup=int(n) - int(n) // 2, draws=int(n) // 2, thin=1, seed=(run.seed + 7919 * r) % 2**31)
        for r, n in enumerate(lengths, 1)
    ]


def pooled_step_size(sample: Sample) -> float:
    return float(np.exp(np.log(sample.statistics["step_size"][:, -1]).mean()))


def normal_step_size(size: int) -> float:
    """The step at which 80% of moves are accepted on so many standard normals."""
    return float(1.65 * size**-0.25)


def is_normal(sample: Sample, size: int) -> bool:
    """Whether these many parameters allow about the step that standard normals would."""
    return not sample.statistics["diverging"].any() and pooled_step_size(sample) > 0.7 * normal_step_size(size)


def short_path(step: float) -> tuple[float, int]:
    """The step and the depth of tree that cover about `PATH` in the fewest steps."""
    depth = max(ceil(np.log2(1 + LEAST_PATH / (STRETCH * step))), 3)
    return float(np.clip(PATH / (2**depth - 1), step, STRETCH * step)), depth
