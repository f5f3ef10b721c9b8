"""Maximum likelihood on resamples."""

from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.classical import resampling
from stanchion.classical.laplace import Laplace
from stanchion.classical.maximum import Maximum, regress
from stanchion.classical.parameters import ParameterVector, without_bounds
from stanchion.classical.search import descend
from stanchion.model.censoring import is_inspected
from stanchion.model.design import Design
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.numerics.qr import independent_columns
from stanchion.progress import Progress
from stanchion.schemas.common import Notice
from stanchion.wording import quote

FEW_CLUSTERS = 10


@dataclass(frozen=True)
class Bootstrap:
    draws: Array  # (parameters, resamples), NaN where a resample gave no estimate
    notices: tuple[Notice, ...]


def bootstrap(maximum: Maximum, resamples: int, seed: int, cluster: str | None, progress: Progress) -> Bootstrap:
    resample, notices = _scheme(maximum, cluster)
    rng, basis = np.random.default_rng(seed), maximum.basis
    draws = np.full((len(maximum.parameters.model.parameter_names), resamples), np.nan)
    for n in range(resamples):
        model, design = resample(rng)
        if _is_fittable(model, design):
            draws[:, n] = _refit(model, design, maximum, basis)
        progress((n + 1) / resamples)
    if failed := int(np.isnan(draws).any(axis=0).sum()):
        message = (
            f"{failed:,} of {resamples:,} resamples gave no estimate of some parameter, as when one lacks a category "
            "or a predictor splits its responses exactly. The intervals are from the others, and may be too narrow."
        )
        notices.append(Notice(code="resamples_failed", message=message))
    return Bootstrap(draws, tuple(notices))


def _scheme(maximum: Maximum, cluster: str | None) -> tuple[resampling.Resampler, list[Notice]]:
    model, design = maximum.parameters.model, maximum.parameters.system.design
    if not model.groupings:
        return resampling.by_row(model, design), []
    levels = {name: len(np.unique(group.index)) for name, group in design.groups.items()}
    outermost = resampling.outermost(design)
    if not (cluster or outermost) and not is_inspected(design.response):
        message = (
            "The grouping factors are crossed, so no clusters of rows are independent. The bootstrap's data sets were "
            "simulated from the `ml` estimates instead. Set `cluster` to resample the levels of one factor."
        )
        return resampling.by_simulation(maximum), [Notice(code="parametric_bootstrap", message=message)]

    cluster = cluster or outermost or min(levels, key=levels.__getitem__)
    message = f"The bootstrap resampled the {levels[cluster]:,} levels of {quote(cluster)}, each with all its rows."
    if cluster != outermost:
        message += " The intervals leave out the uncertainty from factors that are not nested within it."
    if levels[cluster] < FEW_CLUSTERS:
        message += " So few clusters give intervals that are too narrow."
    return resampling.by_cluster(model, design, cluster), [Notice(code="cluster_bootstrap", message=message)]


def _is_fittable(model: Model, design: Design) -> bool:
    matrices = (design.X[p.dpar][:, [not b.prior.is_constant for b in p.coefficients]] for p in model.predictors)
    return bool(np.isfinite(design.response.y).all()) and all(independent_columns(X).all() for X in matrices)


def _refit(model: Model, design: Design, maximum: Maximum, basis: Array) -> Array | float:
    if not model.groupings:
        estimate = regress(model, design)
        return estimate.values if estimate.converged else np.nan
    parameters = ParameterVector(System(without_bounds(model, design), design), transform=maximum.parameters.transform)
    # On a boundary the gradient is 0 by symmetry whatever the data, so the search starts a little way off.
    laplace = Laplace(parameters, maximum.objective.steps)
    end, _, converged = descend(laplace, maximum.x + basis.sum(axis=1) / 3, basis, 1e-5)
    return parameters.values(end) if converged else np.nan
