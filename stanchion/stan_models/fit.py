"""Fit a model: sample it, check the draws, and run again with what their symptoms call for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stanchion.model.draws import Draws
from stanchion.schemas.common import Notice
from stanchion.schemas.sampling import Diagnostics


@dataclass(frozen=True)
class Machine:
    """What a fit may use where it runs. None of it changes the draws."""

    cache: Path  # for compiled programs
    cores: int = 1
    progress: Callable[[float], None] = lambda share: None  # from 0 to 1, and never falling


@dataclass(frozen=True)
class Fit:
    draws: Draws
    diagnostics: Diagnostics
    notices: tuple[Notice, ...]
    timing: dict[str, float]  # seconds by stage
