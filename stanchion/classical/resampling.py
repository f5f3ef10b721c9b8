"""New data sets like the one that was fitted: of its rows, of its clusters, or simulated from the estimates."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array, Indices, members
from stanchion.classical.maximum import Maximum
from stanchion.model.cases import Cases, counted
from stanchion.model.censoring import Censor
from stanchion.model.design import Design, GroupDesign
from stanchion.model.replicates import Replicator
from stanchion.model.spec import Model
from stanchion.numerics.nesting import is_nested

type Resampler = Callable[[np.random.Generator], tuple[Model, Design]]


def rows_by_level(index: Indices) -> dict[int, Indices]:
    """The rows of each level that has any."""
    return {level: rows for level, rows in enumerate(members(index)) if len(rows)}


def outermost(design: Design) -> str | None:
    """The grouping within which all others are nested, if there is one."""
    indices = {name: group.index for name, group in design.groups.items()}
    return next((name for name in indices if all(is_nested(inner, indices[name]) for inner in indices.values())), None)


def by_row(model: Model, design: Design) -> Resampler:
    """Resample the cases. A weighted row stands for several, and so comes back with another weight."""
    if design.response.weights is None:
        return lambda rng: (model, design.take(rng.integers(design.rows, size=design.rows)))
    cases = Cases.of(design.response)
    return lambda rng: (model, _with_response(design, design.response.y, cases.resampled(rng)))


def by_cluster(model: Model, design: Design, name: str) -> Resampler:
    """A cluster that is drawn twice becomes two groups, and so does every group within it."""
    clusters = list(rows_by_level(design.groups[name].index).values())
    inner = {other for other, group in design.groups.items() if is_nested(group.index, design.groups[name].index)}

    def resample(rng: np.random.Generator) -> tuple[Model, Design]:
        chosen = [clusters[c] for c in rng.integers(len(clusters), size=len(clusters))]
        copy = np.repeat(np.arange(len(chosen)), [len(rows) for rows in chosen])
        taken = design.take(np.concatenate(chosen))
        groups, groupings = {}, []
        for grouping in model.groupings:
            group = taken.groups[grouping.name]
            keys = group.index + copy * len(grouping.levels) * (grouping.name in inner)
            levels, index = np.unique(keys, return_inverse=True)
            groups[grouping.name] = GroupDesign(index, group.Z)
            groupings.append(replace(grouping, levels=tuple(map(str, levels.tolist()))))
        return replace(model, groupings=tuple(groupings)), replace(taken, groups=groups)

    return resample


def by_simulation(maximum: Maximum) -> Resampler:
    """Simulate from the estimates, with new effects for every group, and censor as the data were censored."""
    parameters, system = maximum.parameters, maximum.parameters.system
    replicator = Replicator.of(system.model.family, system.design.response)
    censor = Censor(system.design.response) if system.design.response.is_censored else None
    root, ends = parameters.root(maximum.x), np.cumsum([effects for _, effects in system.shapes])

    def resample(rng: np.random.Generator) -> tuple[Model, Design]:
        effects = [
            rng.standard_normal((levels, k)) @ root[end - k : end, end - k : end].T
            for (levels, k), end in zip(system.shapes, ends, strict=True)
        ]
        values = system.values((system.offset + system.times(maximum.x[parameters.b], effects))[:, :, None])
        sample = replicator.simulate(values, rng)
        design = system.design.take(sample.rows)
        if censor:
            sample, kinds = censor(sample, rng)
            design = replace(design, response=replace(design.response, censoring=kinds[:, 0], y2=None))
        weights = None if sample.weights is None else sample.weights[:, 0]
        return system.model, _with_response(design, sample.y[:, 0], weights)

    return resample


def _with_response(design: Design, y: Array, weights: Array | None) -> Design:
    return counted(replace(design, response=replace(design.response, y=y, weights=weights)))
