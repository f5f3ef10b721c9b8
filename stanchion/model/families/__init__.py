"""The families. To add one, write its file and list it here."""

from stanchion.model.families.base import Family
from stanchion.model.families.gaussian import Gaussian

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Gaussian,)}
