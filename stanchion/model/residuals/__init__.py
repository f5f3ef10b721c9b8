"""The residual structures. Each is one file, listed here."""

from stanchion.model.residuals.base import Residuals
from stanchion.model.residuals.independent import Independent
from stanchion.model.residuals.rescor import Rescor

RESIDUALS: dict[str, Residuals] = {structure.name: structure for structure in (Independent(), Rescor())}
