"""How long work reports the share of it that is done."""

from collections.abc import Callable

type Progress = Callable[[float], None]


def part(progress: Progress, start: float, end: float) -> Progress:
    """The reporter for a part of the work, which takes the whole from `start` to `end`."""
    return lambda share: progress(start + (end - start) * share)
