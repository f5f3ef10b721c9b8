"""Likelihood profiles: the greatest likelihood with one parameter held, as that parameter moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import interpolate

from stanchion.arrays import Array
from stanchion.classical.estimate import critical_value
from stanchion.classical.laplace import Laplace
from stanchion.classical.maximum import Maximum
from stanchion.classical.parameters import ParameterVector
from stanchion.classical.search import Constraint, Objective, descend, whiten
from stanchion.model.parameters.bounds import constrain

SPACING = 0.3  # of the points, in the root of the deviance, which is a standard error where Wald's interval is right
MOST_POINTS, MOST_FAILURES = 30, 3  # on each side


@dataclass(frozen=True)
class Profile:
    """Each side is (2, points), outwards from the estimate: the values, and the deviances."""

    sides: tuple[Array, Array]
    range: tuple[float, float]

    @property
    def points(self) -> Array:
        return np.unique(np.hstack(self.sides), axis=1)

    def limits(self, prob: float) -> Array:
        """Where the deviance reaches its critical value; else the end of the range, if the profile got there."""
        target, limits = float(critical_value(prob)), []
        for (values, deviances), end in zip(self.sides, self.range, strict=True):
            roots, first = np.unique(np.sqrt(np.maximum.accumulate(deviances)), return_index=True)
            if roots[-1] >= target:
                limits.append(float(interpolate.PchipInterpolator(roots, values[first])(target)))
            else:
                limits.append(end if np.isfinite(end) and np.isclose(values[-1], end, rtol=1e-6) else np.nan)
        return np.array(limits)


@dataclass(frozen=True)
class _Path:
    """The profile's coordinate: `position` is a smooth function of x that determines the parameter."""

    objective: Objective
    x: Array
    basis: Array
    position: Callable[[Array], float]
    value: Callable[[float], float] = float  # the parameter at a position
    ends: tuple[float, float] = (-np.inf, np.inf)  # the positions of its least and greatest values
    range: tuple[float, float] = (-np.inf, np.inf)
    constraints: tuple[Constraint, ...] = ()


def profile(maximum: Maximum, name: str, prob: float) -> Profile:
    """Profile a parameter far enough for an interval of this probability, and at least for one of 99%."""
    if name in maximum.parameters.pairs or any(effect.sd_name == name for effect in maximum.parameters.effects):
        maximum = maximum.untransformed
    path, reach = _path(maximum, name), float(critical_value(max(prob, 0.99)))
    lower, upper = (_walk(path, end, maximum.cost, reach) for end in path.ends)
    return Profile((lower, upper), path.range)


def _path(maximum: Maximum, name: str) -> _Path:
    p, model = maximum.parameters, maximum.parameters.model
    x, objective, basis = maximum.x, maximum.objective, maximum.basis
    if name in (sds := [effect.sd_name for effect in p.effects]):
        k = p.sds.start + sds.index(name)
        sign = np.copysign(1, x[k])
        return _Path(objective, x, basis, lambda x: sign * x[k], ends=(0, np.inf), range=(0, np.inf))
    if name in p.pairs:
        turned = ParameterVector(p.system, leading=name)
        objective, x = Laplace(turned, objective.steps), turned.point(x[p.b], p.root(x))
        basis = whiten(objective.curvature(x, maximum.units / 10) * 100, maximum.units)
        angle = next(span.start for members, span in turned.blocks if tuple(members[:2]) == p.pairs[name])
        a, b = (p.sds.start + k for k in p.pairs[name])
        sizes = np.linalg.norm(maximum.units, axis=1) + 1e-300
        # A negative sd would turn the correlation round.
        signs: tuple[Constraint, ...] = (("ineq", lambda x: x[a] / sizes[a]), ("ineq", lambda x: x[b] / sizes[b]))
        signs = tuple(sign for sign, k in zip(signs, p.pairs[name], strict=True) if not p.effects[k].prior.is_constant)
        return _Path(objective, x, basis, lambda x: x[angle], np.cos, (np.pi, 0), (-1, 1), signs)
    j = model.parameter_names.index(name)
    if name in {scalar.name for scalar in model.scalars} and (prior := model.priors[name]).is_bounded:
        k = [part.name for part in p.system.free].index(name)
        return _Path(
            objective, x, basis, lambda x: x[k], lambda t: float(constrain(np.array(t), prior)), range=prior.bounds
        )
    return _Path(objective, x, basis, lambda x: p.values(x)[j])


def _walk(path: _Path, end: float, least: float, reach: float) -> Array:
    x, position = path.x, path.position(path.x)
    se = float(np.linalg.norm([path.position(x + step / 1000) - position for step in path.basis.T])) * 1000
    longest = np.pi / 20 if np.isfinite(path.ends).all() else np.inf
    step, root, points = min(SPACING * se, longest), 0.0, [(path.value(position), 0.0)]
    failures = 0
    for _ in range(MOST_POINTS):
        if position == end or root > reach or failures > MOST_FAILURES:
            break
        target = end if abs(end - position) < 1.2 * step else position + np.copysign(step, end - position)
        held: Constraint = ("eq", lambda x, target=target: (path.position(x) - target) / se)  # type: ignore[misc]
        # Set off from any boundary, where the gradient is 0 by symmetry.
        start = x + path.basis.sum(axis=1) / 20
        found, cost, converged = descend(path.objective, start, path.basis, 1e-6, [held, *path.constraints])
        deviance = max(2 * (cost - least), 0.0)
        if not converged or np.sqrt(deviance) > root + 4 * SPACING:
            step, failures = step / 3, failures + 1
            continue
        step = min(step * np.clip(SPACING / max(np.sqrt(deviance) - root, 1e-9), 0.5, 2), longest)
        x, position, root = found, target, np.sqrt(deviance)
        points.append((path.value(position), deviance))
    return np.array(points).T
