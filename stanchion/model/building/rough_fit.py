"""Widen the default priors where a rough fit shows that the data reach beyond them.

The response alone does not tell how far a linear predictor ranges: a skewed column in a logistic regression may move
the log odds by hundreds, and censored values hide their own spread. So each response is fitted by maximum likelihood,
without its group effects and terms. Only what that fit determines well counts, so that separation widens nothing.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.model.design import Design
from stanchion.model.distributions import Prior
from stanchion.model.families.scales import cases
from stanchion.model.families.support import REALS
from stanchion.model.links import LINKS
from stanchion.model.parameters.bounds import constrain
from stanchion.model.regression import Regression
from stanchion.model.spec import Model
from stanchion.model.system import System
from stanchion.model.views import design_of, model_of
from stanchion.numerics.qr import leverages
from stanchion.schemas.common import Notice

ROOM = 2  # A default prior's scale is at least this many times what the rough fit finds.
DETERMINED = 2  # standard errors from the prior's centre, within which an estimate counts for nothing
UNBOUNDED = 30  # Only an estimate on its way to infinity has a standard error of so many times its size.
NARROW = 0.2  # The half of least leverage has about 0.27 of a normal column's length, and less if the rest are wild.
MOST_DPARS = 12  # Each step takes a density for every pair of them.
MOST_ROWS, MOST_WORK = 20_000, 1e9  # The fit takes a sample of rows; its work is theirs times the squared coefficients.

_SPLIT = Notice(
    code="separation",
    message="Several columns together split the response exactly. The prior alone bounds their coefficients, so their "
    "size says more of the prior than of the data.",
)


@np.errstate(all="ignore")
def with_room(model: Model, design: Design) -> tuple[Model, list[Notice]]:
    """The model with default priors that are wide enough, and a notice if several columns together split the data."""
    factors, notices = dict[str, float](), list[Notice]()
    for response in model.responses:
        for system, has_all_rows in _systems(model_of(model, response), design_of(model, design, response)):
            for name, reach, unbounded in _reaches(system):
                factors[response.dpars[name]] = max(factors.get(response.dpars[name], 1), ROOM * reach)
                notices += [_SPLIT] * (unbounded and has_all_rows)

    def widen(dpar: str, _: str, prior: Prior) -> Prior:
        """Thresholds go with the response's formula, and terms and sds with the formula that they are in."""
        owner = model.owner(dpar)
        factor = factors.get(owner.dpars["mu"] if owner and model.parameter(dpar).threshold else dpar, 1)
        if factor == 1 or not _is_scaled(prior):
            return prior
        *others, scale = prior.arguments
        return replace(prior, arguments=(*others, scale * float(f"{factor:.2g}")))

    return model.with_priors(widen), notices


def _systems(model: Model, design: Design) -> Iterator[tuple[System, bool]]:
    """Of the rows or a sample of them, and whether that is all. If the family can disbelieve a row, then also of the
    half with least leverage, whose slopes a wild value in a column would otherwise hide."""
    size = sum(len(predictor.coefficients) for predictor in model.predictors) + len(model.scalars)
    rows = min(design.rows, MOST_ROWS, int(MOST_WORK / max(size, 1) ** 2))
    if not any(map(_is_scaled, model.priors.values())) or len(model.family.parameters) > MOST_DPARS or rows <= size:
        return
    pooled = replace(model, groupings=(), predictors=tuple(replace(p, terms=()) for p in model.predictors))
    whole = rows == design.rows
    sample = design if whole else design.take(np.random.default_rng(0).choice(design.rows, rows, replace=False))
    if (system := System(pooled, sample)).free:
        yield system, whole
        if model.family.discounts_rows and rows > 4 * size:
            X = system.X[0]
            half = np.argsort(leverages(X), kind="stable")[: rows // 2]
            if np.linalg.svd(np.linalg.qr(X)[0][half], compute_uv=False).min(initial=1) < NARROW:
                yield System(pooled, sample.take(half)), False


def _reaches(system: System) -> Iterator[tuple[str, float, bool]]:
    """For each dpar: how far it is well determined to lie from its default priors' centre, in their scales; and whether
    it is a discrete response's mean that runs off to infinity."""
    family, regression, units = system.model.family, Regression(system), np.diag(system.spreads)
    b, _ = regression.maximise(system.start(), units)
    if not np.isfinite(curvature := regression.curvature(b, units)).all():
        return
    scalars = np.arange(len(b) - len(system.scalars), len(b))
    curvature[scalars, scalars] += 0.1  # or a `nu` on its way to infinity would lend its boundless error to the rest
    information, directions = np.linalg.eigh(curvature)
    errors = units @ directions / np.sqrt(np.maximum(information, 1e-14))  # whose outer products sum to b's covariance
    for d, (dpar, span) in enumerate(zip(system.dpars, system.spans, strict=True)):
        own, parameter = (
            [p for p in range(span.start, span.stop) if _is_scaled(system.free[p].prior)],
            family.parameter(dpar),
        )
        if not own or parameter.threshold:
            continue
        centres, scales = np.array([system.free[p].prior.arguments[-2:] for p in own]).T
        if d >= len(system.model.predictors):  # a scalar such as sigma, on the log scale
            determined = np.linalg.norm(errors[span]) < 1 / DETERMINED
            yield dpar, float(constrain(b[span], system.free[own[0]].prior)[0] / scales[0]) * determined, False
            continue
        axes, se, _ = np.linalg.svd(errors[own] / scales[:, None], full_matrices=False)
        squares = np.square(((b[own] - centres) / scales) @ axes)
        reach = float(np.sqrt(np.maximum(squares - np.square(DETERMINED * se), 0).sum()))
        if family.normal_scale or family.support is REALS:
            reach = max(reach, _noise(system, d, se))
        yield (
            dpar,
            reach,
            family.support.discrete and parameter.main and bool(np.any(se > UNBOUNDED * np.sqrt(1 + squares))),
        )


def _noise(system: System, d: int, se: Array) -> float:
    """The sd of one case about a mean that has units. Without an intercept or with an offset, it may be far above the
    response's own."""
    has_units = system.model.parameter(system.dpars[d]).main and not LINKS[system.model.predictors[d].link].unitless
    return float(se.min() * np.sqrt(cases(system.design.response))) * has_units


def _is_scaled(prior: Prior) -> bool:
    return not prior.given and prior.distribution in ("normal", "student_t")
