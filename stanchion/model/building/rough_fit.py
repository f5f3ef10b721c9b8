"""Widen the default priors where a rough fit shows that the data reach beyond them.

The response alone does not tell how far a linear predictor ranges: a skewed column in a logistic regression may move
the log odds by hundreds, and censored values hide their own spread. So the model is fitted by maximum likelihood,
without its group effects. Only what that fit determines well counts, so that separation widens nothing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.parameters.bounds import constrain
from stanchion.model.regression import Regression
from stanchion.model.spec import Coefficient, Effect, Model, Scalar
from stanchion.model.system import System
from stanchion.schemas.common import Notice

ROOM = 2  # A default prior's scale is at least this many times what the rough fit finds.
DETERMINED = 2  # standard errors from the prior's centre, within which an estimate counts for nothing
UNBOUNDED = 30  # Only an estimate on its way to infinity has a standard error of so many times its size.
MOST_DPARS = 12  # Each step takes a density for every pair of them.
MOST_ROWS, MOST_WORK = 20_000, 1e9  # The fit takes a sample of rows; its work is theirs times the squared coefficients.


@np.errstate(all="ignore")
def with_room(model: Model, design: Design) -> tuple[Model, list[Notice]]:
    """The model with default priors that are wide enough, and a notice if several columns together split the data."""
    size = sum(len(predictor.coefficients) for predictor in model.predictors) + len(model.scalars)
    rows = min(design.rows, MOST_ROWS, int(MOST_WORK / size**2))
    all_given = all(prior.given or prior.is_constant for prior in model.priors.values())
    if all_given or len(model.family.parameters) > MOST_DPARS or rows <= size:
        return model, []
    whole = rows == design.rows
    sample = design if whole else design.take(np.random.default_rng(0).choice(design.rows, rows, replace=False))
    system = System(replace(model, groupings=()), sample)
    if not system.free:
        return model, []
    regression = Regression(system)
    units = np.diag(system.spreads)
    b, _ = regression.maximise(system.start(), units)
    if not np.isfinite(curvature := regression.curvature(b, units)).all():
        return model, []
    information, axes = np.linalg.eigh(curvature)
    errors = units @ axes / np.sqrt(np.maximum(information, 1e-10))
    reaches = list(_reaches(system, b, errors))
    factors = {dpar: ROOM * reach for dpar, reach, _ in reaches if ROOM * reach > 1}
    message = (
        "Several columns together split the response exactly. The prior alone bounds their coefficients, so their size "
        "says more of the prior than of the data."
    )
    split = whole and any(unbounded for _, _, unbounded in reaches)
    return _widened(model, factors), [Notice(code="separation", message=message)] * split


def _reaches(system: System, b: Array, errors: Array) -> Iterator[tuple[str, float, bool]]:
    """For each dpar: how far it is well determined to lie from its default priors' centre, in their scales; and whether
    it is a discrete response's mean that runs off to infinity. The outer products of `errors` sum to b's covariance."""
    family = system.model.family
    for d, (dpar, span) in enumerate(zip(system.dpars, system.spans, strict=True)):
        own = [p for p in range(span.start, span.stop) if _is_scaled(system.free[p].prior)]
        if not own or family.parameter(dpar).threshold:
            continue
        centres, scales = np.array([system.free[p].prior.arguments[-2:] for p in own]).T
        if d >= len(system.model.predictors):  # a scalar such as sigma, on the log scale
            determined = np.linalg.norm(errors[span]) < 1 / DETERMINED
            yield dpar, float(constrain(b[span], system.free[own[0]].prior)[0] / scales[0]) * determined, False
            continue
        axes, se, _ = np.linalg.svd(errors[own] / scales[:, None], full_matrices=False)
        squares = np.square(((b[own] - centres) / scales) @ axes)
        unbounded = (
            family.support.discrete
            and family.parameter(dpar).main
            and bool(np.any(se > UNBOUNDED * np.sqrt(1 + squares)))
        )
        yield dpar, float(np.sqrt(np.maximum(squares - np.square(DETERMINED * se), 0).sum())), unbounded


def _is_scaled(prior: Prior) -> bool:
    return not prior.given and prior.distribution in ("normal", "student_t")


def _widened(model: Model, factors: Mapping[str, float]) -> Model:
    """Thresholds go with the response's formula, and the sds of group effects with the formula that they are in."""

    def widen(dpar: str, prior: Prior, _: Coefficient | Scalar | Effect) -> Prior:
        factor = factors.get("mu" if model.family.parameter(dpar).threshold else dpar)
        if not (factor and _is_scaled(prior)):
            return prior
        *others, scale = prior.arguments
        return replace(prior, arguments=(*others, scale * float(f"{factor:.2g}")))

    return model.with_priors(widen)
