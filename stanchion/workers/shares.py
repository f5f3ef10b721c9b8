"""How a worker shares its cores.

Long jobs divide the cores between them. Short jobs use what is left, and one may always run, so that none waits behind
long ones, and no stream of short ones holds up a long one.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    cores: int
    long: bool


def on_offer(cores: int, running: Sequence[Share], *, long: bool) -> int:
    """The most cores that one more job of this length may have; 0 if it must wait."""
    # A short job may start beside jobs that were thought short and ran long, but only up to a limit.
    if len(running) > 2 * cores + 1:
        return 0
    left = cores - sum(share.cores for share in running if share.long)
    if long:
        return max(0, left)
    short = [share.cores for share in running if not share.long]
    return max(1, left - sum(short)) if len(short) < max(1, left) else 0
