"""The mean response that a fit expects if some rows all had certain values of a few predictors, and kept the rest.

This is the standardisation of epidemiology. Unlike a prediction at the mean of the other predictors in a typical group,
it is on the footing of a raw mean whatever the link.
"""

from dataclasses import dataclass, replace

import numpy as np

from stanchion.arrays import Array, Indices
from stanchion.model.cases import spread_rows
from stanchion.model.design import Design, GroupDesign
from stanchion.model.draws import Draws
from stanchion.model.families.additions.truncation import TRUNC
from stanchion.model.families.support import REALS
from stanchion.model.likelihood import expected
from stanchion.model.links import IDENTITY
from stanchion.model.rows import make_design
from stanchion.model.spec import Model
from stanchion.posterior.blocks import as_columns, blocks, thinned
from stanchion.tables.table import Table

RANKING_DRAWS = 40


def is_additive(model: Model) -> bool:
    """Whether the expected response is the linear predictor, so that averaging over rows or groups is trivial."""
    return model.family.support is REALS and model.family.link is IDENTITY and not TRUNC.written_in(model.outcome)


@np.errstate(all="ignore")
def fitted_values(draws: Draws, design: Design, dpar: str | None = None) -> Array:
    """The expected response, or a parameter of the family: (rows, categories or 1, draws)."""
    values = draws.values(design)
    result = values[dpar] if dpar else expected(draws.model.family, as_columns(design.response), values)
    if result.ndim == 3:
        return result.swapaxes(1, 2)
    return np.broadcast_to(result, (design.rows, draws.count))[:, None]


@np.errstate(all="ignore")
def mean_fitted(draws: Draws, design: Design, weights: Array, dpar: str | None = None) -> Array:
    """Weighted means of the fitted values, ignoring NaN: (runs, categories or 1, draws).

    The rows come in consecutive runs, each as long as the weights.
    """
    runs, means = np.arange(design.rows).reshape(-1, len(weights)), []
    for some in blocks(len(runs), len(weights) * draws.count):
        total = known = np.zeros(())
        for rows in blocks(len(weights), draws.count):
            values = fitted_values(draws, design.take(runs[some, rows].ravel()), dpar)
            values = values.reshape(len(runs[some]), len(weights[rows]), -1)
            if (gaps := np.isnan(values)).any():
                values, known = np.where(gaps, 0, values), known - weights[rows] @ gaps
            total, known = total + weights[rows] @ values, known + weights[rows].sum()
        means.append(np.where(known > 1e-9 * weights.sum(), total / known, np.nan))
    return np.concatenate(means).reshape(len(runs), -1, draws.count)


@dataclass(frozen=True)
class Standardised:
    """A subsample of the rows, repeated at each point of a grid, that stands for all of them."""

    design: Design  # point after point
    shares: Array  # of each of the few rows
    dpar: str | None
    # By grouping: the mean effects (effects,) of all the rows, if the few are to stand for the population.
    centres: dict[str, Array]

    @staticmethod
    def of(
        draws: Draws,
        grid: Table,
        table: Table,
        groups: dict[str, Indices],
        weights: Array,
        dpar: str | None,
        *,
        most: int,
        population: bool,
    ) -> "Standardised":
        """Each row keeps its level of `groups`. At most so many are kept, evenly spaced in their predictions."""
        model, points, rows = draws.model, grid.rows, table.rows
        # The grid's labels are already merged, and a new label may spell an old one.
        model = replace(model, sources=tuple(replace(s, merge=()) if s.name in grid else s for s in model.sources))
        point, row = np.divmod(np.arange(points * rows), rows)
        crossed = table.take(row).with_columns(grid.take(point))
        design = make_design(model, crossed, response=False, groups=groups, new_levels="all")
        design = replace(
            design, groups={name: GroupDesign(groups[name][row], g.Z) for name, g in design.groups.items()}
        )
        shares, few = weights / weights.sum(), thinned(draws, RANKING_DRAWS)

        first, last = (
            np.nan_to_num(fitted_values(few, design.take(slice(k * rows, (k + 1) * rows)), dpar)).mean(axis=2)[:, -1]
            for k in (0, points - 1)
        )
        # Rows that agree at both ends of the grid are taken as one.
        _, distinct, index = np.unique(first + np.sqrt(2) * last, return_index=True, return_inverse=True)
        picked, own = spread_rows(np.bincount(index, shares), most)
        kept = design.take((np.arange(points)[:, None] * rows + distinct[picked]).ravel())

        def recentred(whole: Array, part: Array) -> Array:
            """Shift the subsample, so that it has the same mean linear predictor as all the rows."""
            whole, part = whole.reshape(points, rows, -1), part.reshape(points, len(own), -1)
            result: Array = part + (shares @ whole - own @ part)[:, None]
            return result.reshape(kept.rows, part.shape[2])

        kept = replace(
            kept,
            X={name: recentred(X, kept.X[name]) if X.size else kept.X[name] for name, X in design.X.items()},
            offsets={name: recentred(offset, kept.offsets[name])[:, 0] for name, offset in design.offsets.items()},
        )
        centres = {name: _mean_effects(draws, name, index, shares) for name, index in groups.items() if population}
        return Standardised(kept, own, dpar, centres)

    def means(self, draws: Draws) -> Array:
        """(points, categories or 1, draws)

        For the population, the mean effect of these groups is held at its posterior mean. The means then vary as much
        as the population effects do, and do not have the greater certainty of the groups at hand.
        """
        effects, groups, rows = dict(draws.effects), dict(self.design.groups), len(self.shares)
        for name, centre in self.centres.items():
            own = effects[name][:, groups[name].index[:rows]]
            effects[name] = own - (self.shares @ own - centre[:, None])[:, None]
            groups[name] = GroupDesign(np.arange(self.design.rows) % rows, groups[name].Z)
        return mean_fitted(replace(draws, effects=effects), replace(self.design, groups=groups), self.shares, self.dpar)


def _mean_effects(draws: Draws, grouping: str, index: Indices, shares: Array) -> Array:
    levels, index = np.unique(index, return_inverse=True)
    effects = thinned(draws, max(RANKING_DRAWS, 2**20 // len(levels))).effects[grouping][:, levels]
    result: Array = effects.mean(axis=2) @ np.bincount(index, shares)
    return result
