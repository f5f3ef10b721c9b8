"""Which grouping factors are nested in which."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Indices
from stanchion.model.system import System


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
            if (parent := _parents(system, last, g)) is not None:
                through = {(f, g): parent[hierarchy.parents[f, last]] for f in hierarchy.members[:-1]}
                hierarchies[n] = Hierarchy((*hierarchy.members, g), hierarchy.parents | through | {(last, g): parent})
                break
        else:
            hierarchies.append(Hierarchy((g,), {}))
    return hierarchies


def _parents(system: System, fine: int, coarse: int) -> Indices | None:
    """None unless all rows of each fine level share a coarse level. A level with no rows may have any parent."""
    inner, outer = system.groups[fine].index, system.groups[coarse].index
    parent = np.zeros(system.shapes[fine][0], dtype=int)
    parent[inner] = outer
    return parent if np.array_equal(parent[inner], outer) else None
