"""Rows as numbers: all that fitting, predicting and scoring need of a table."""

from collections.abc import Mapping
from dataclasses import dataclass

from stanchion.arrays import Array, Indices, Mask
from stanchion.model.response import Response


@dataclass(frozen=True)
class GroupDesign:
    """Positions past the fit's levels stand for unseen groups, which are named in order in `new_levels`."""

    index: Indices  # (rows,) each row's level
    Z: Array  # (rows, effects)
    new_levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Design:
    response: Response
    X: Mapping[str, Array]  # for each predictor's dpar: (rows, columns), not centred
    offsets: Mapping[str, Array]  # for each dpar that has one: (rows,)
    groups: Mapping[str, GroupDesign]  # by the grouping's name; one that is left out adds nothing to the predictors

    @property
    def rows(self) -> int:
        return len(self.response.y)

    def take(self, rows: Indices | Mask | slice) -> "Design":
        """These rows, with every level kept: a fit to them gives a level that has no rows its prior."""
        return Design(
            self.response.take(rows),
            {dpar: X[rows] for dpar, X in self.X.items()},
            {dpar: offset[rows] for dpar, offset in self.offsets.items()},
            {name: GroupDesign(g.index[rows], g.Z[rows], g.new_levels) for name, g in self.groups.items()},
        )
