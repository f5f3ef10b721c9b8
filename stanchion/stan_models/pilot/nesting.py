"""Which grouping factors are nested in which."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Indices
from stanchion.model.system import System
from stanchion.numerics.nesting import parents


@dataclass(frozen=True)
class Hierarchy:
    """Groupings, by position in the model, each nested in the next. Different hierarchies are treated as crossed."""

    members: tuple[int, ...]
    parents: dict[tuple[int, int], Indices]  # for a member and one above it: the level that holds each of its levels

    def above(self, g: int) -> tuple[int, ...]:
        return self.members[self.members.index(g) + 1 :]


def find_hierarchies(system: System) -> list[Hierarchy]:
    hierarchies: list[Hierarchy] = []
    for g in sorted(range(len(system.groups)), key=lambda g: -len(np.unique(system.groups[g].index))):
        for n, hierarchy in enumerate(hierarchies):
            last = hierarchy.members[-1]
            inner, outer = system.groups[last].index, system.groups[g].index
            if (parent := parents(inner, outer, system.shapes[last][0])) is not None:
                through = {(f, g): parent[hierarchy.parents[f, last]] for f in hierarchy.members[:-1]}
                hierarchies[n] = Hierarchy((*hierarchy.members, g), hierarchy.parents | through | {(last, g): parent})
                break
        else:
            hierarchies.append(Hierarchy((g,), {}))
    return hierarchies
