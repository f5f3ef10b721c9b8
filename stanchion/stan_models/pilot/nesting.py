"""Which grouping factors are nested in which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Indices
from stanchion.model.loadings import Indexed
from stanchion.model.system import System
from stanchion.numerics.nesting import parents

MOST_EFFECTS = 24  # that are whitened in one hierarchy: the length of a tuned program grows with the cube of this


@dataclass(frozen=True)
class Hierarchy:
    """Groupings, by position in the model, each nested in the next. Different hierarchies are treated as crossed."""

    members: tuple[int, ...]
    parents: dict[tuple[int, int], Indices]  # for a member and one above it: the level that holds each of its levels

    def above(self, g: int) -> tuple[int, ...]:
        return self.members[self.members.index(g) + 1 :]


def find_hierarchies(system: System) -> list[Hierarchy]:
    """A term's penalised coefficients stand alone, and so does a grouping that would bring too many effects."""
    indices = {g: group.index for g, group in enumerate(system.groups) if isinstance(group, Indexed)}
    hierarchies: list[Hierarchy] = []
    for g in sorted(indices, key=lambda g: -len(np.unique(indices[g]))):
        for n, hierarchy in enumerate(hierarchies):
            last, members = hierarchy.members[-1], (*hierarchy.members, g)
            parent = parents(indices[last], indices[g], system.shapes[last][0])
            if parent is not None and can_whiten(system, members):
                through = {(f, g): parent[hierarchy.parents[f, last]] for f in hierarchy.members[:-1]}
                hierarchies[n] = Hierarchy(members, hierarchy.parents | through | {(last, g): parent})
                break
        else:
            hierarchies.append(Hierarchy((g,), {}))
    return hierarchies + [Hierarchy((g,), {}) for g in range(len(indices), len(system.groups))]


def can_whiten(system: System, members: Sequence[int]) -> bool:
    return sum(system.shapes[g][1] for g in members) <= MOST_EFFECTS
