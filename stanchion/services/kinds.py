"""Every kind of job."""

from typing import Any

from stanchion.services.comparisons import COMPARISON
from stanchion.services.fits import FIT
from stanchion.services.intervals import INTERVALS
from stanchion.services.jobs import JobKind
from stanchion.services.loo import LOO
from stanchion.services.predictions import PREDICTIONS

_KINDS: list[JobKind[Any, Any]] = [
    FIT,
    LOO,
    COMPARISON,
    PREDICTIONS,
    INTERVALS,
]
KINDS = {kind.name: kind for kind in _KINDS}
