"""Maximum likelihood for any model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stanchion.arrays import Array
from stanchion.classical.estimate import Estimate, GroupEstimate
from stanchion.classical.laplace import Laplace
from stanchion.classical.least_squares import is_linear, least_squares
from stanchion.classical.parameters import ParameterVector, without_bounds
from stanchion.classical.search import Objective, minimise, whiten
from stanchion.classical.starts import mixed_start, off_plateau, orthogonalising_transform
from stanchion.model.cases import counted
from stanchion.model.design import Design
from stanchion.model.group_coefficients import own_coefficients
from stanchion.model.regression import Regression
from stanchion.model.spec import Model
from stanchion.model.submodel import Scalar
from stanchion.model.system import System
from stanchion.schemas.common import Notice
from stanchion.wording import listing

FLAT = 0.01  # A curvature below this leaves a standard error of over ten units.
NEGLIGIBLE = 1e-4  # A loss of log-likelihood below this counts as none.


@dataclass(frozen=True)
class Maximum:
    parameters: ParameterVector
    objective: Objective
    x: Array
    units: Array  # columns of large steps in x
    curvature: Array  # along the units
    converged: bool

    @property
    def basis(self) -> Array:
        return whiten(self.curvature, self.units)

    @cached_property
    def cost(self) -> float:
        return self.objective(self.x)[0]

    @cached_property
    def untransformed(self) -> "Maximum":
        """The same maximum, in the sds and angles of the model's own effects and not of orthogonalised ones."""
        p = self.parameters
        if not p.is_transformed(range(len(p.effects))):
            return self
        parameters = ParameterVector(p.system)
        laplace, start = Laplace(parameters, self.objective.steps), parameters.point(self.x[p.b], p.root(self.x))
        sizes = parameters.point(self.x[p.b], p.transform * np.linalg.norm(self.units[p.sds], axis=1))
        units = parameters.units(np.maximum(start, sizes))
        x, curvature, converged = minimise(laplace, start, units)
        return Maximum(parameters, laplace, x, units, curvature, converged)

    @cached_property
    def estimate(self) -> Estimate:
        p, model = self.parameters, self.parameters.model
        if not model.groupings and is_linear(model, p.system.design):
            return least_squares(model, p.system.design)
        vanished = np.isin(np.arange(len(self.x)), [p.sds.start + k for k in self._zero_sds])
        names, values = np.array(model.parameter_names), p.values(np.where(vanished, 0, self.x))
        errors, flat = self._errors
        se = np.linalg.norm(self._changes(errors), axis=1)
        unknown = np.linalg.norm(self._changes(flat), axis=1) > 0.01 * np.linalg.norm(self._changes(self.units), axis=1)

        zero = np.isin(names, [effect.sd_name for effect in p.effects if not effect.prior.is_constant]) & (values == 0)
        undefined = np.isin(
            names, [name for name, pair in p.pairs.items() if {p.effects[k].sd_name for k in pair} & {*names[zero]}]
        )
        full = np.isin(names, self._bound_correlations()) & ~undefined
        unbounded = np.isin(names, [p.system.free[j].name for j in self._unbounded_scalars])
        unknown &= ~(zero | undefined | full | unbounded)
        of_effects = np.isin(names, [*p.pairs, *(effect.sd_name for effect in p.effects)])
        values[undefined | (unknown & ~of_effects)] = np.nan
        se[zero | undefined | full | unbounded | unknown] = np.nan
        marks = (zero | full | unbounded, unknown & ~of_effects, unknown & of_effects)
        notices = _notices(self.converged, *(names[mark].tolist() for mark in marks))
        return Estimate(
            model=model, values=values, se=se, log_likelihood=-self.cost, converged=self.converged, notices=notices
        )

    def coefficients(self) -> list[GroupEstimate]:
        """The coefficients of each grouping's levels.

        Their errors are of prediction: they include those of the population effects, but take the variances as known.
        """
        if not isinstance(self.objective, Laplace):
            return []
        model, errors = self.parameters.model, self._errors[0]
        places, changes = {name: j for j, name in enumerate(model.parameter_names)}, self._changes(errors)
        results, system = [], self.parameters.system
        dispersions = [isinstance(part, Scalar) and part.prior.is_bounded for part in system.free]
        errors_of_b = errors[self.parameters.b] * np.logical_not(dispersions)[:, None]
        effects = self.objective.effects(self.x)
        for grouping, (modes, variances, derivatives) in zip(model.groupings, effects, strict=True):
            population = np.zeros(len(grouping.effects))
            of_population = np.zeros((len(population), errors.shape[1]))
            for k, multipliers in own_coefficients(model, grouping, system.design).items():
                for name, multiplier in multipliers.items():
                    population[k] += multiplier * self.estimate.values[places[name]]
                    of_population[k] += multiplier * changes[places[name]]
            from_b = np.square(derivatives @ errors_of_b + of_population).sum(axis=2)
            values = modes + population
            results.append(GroupEstimate(values, np.where(np.isnan(values), np.nan, np.sqrt(variances + from_b))))
        return results

    def _bound_correlations(self) -> list[str]:
        """The correlations of any singular covariance matrix.

        It is judged among the orthogonalised effects, since a predictor's far origin alone makes a correlation near 1.
        """
        p, names = self.parameters, list[str]()
        root, zero = p.correlation_root(self.x)[0], set(self._zero_sds)
        for members, _ in p.blocks:
            pairs = {name: pair for name, pair in p.pairs.items() if pair[0] in members}
            full = [name for name, (a, b) in pairs.items() if abs(root[a] @ root[b]) > 0.999 and not zero & {a, b}]
            # Three or more effects may be bound together although no two of them are.
            singular = np.linalg.svdvals(root[members])[-1] ** 2 < 0.001
            if p.is_transformed(members):
                names += pairs if singular or zero & {*members} else []
            else:
                names += full or (pairs if singular and not zero & {*members} else [])
        return names

    @cached_property
    def _zero_sds(self) -> list[int]:
        p = self.parameters
        free = [k for k, effect in enumerate(p.effects) if not effect.prior.is_constant]
        return [k for k in free if self._loss(p.sds.start + k, -self.x[p.sds.start + k]) < NEGLIGIBLE]

    @cached_property
    def _unbounded_scalars(self) -> list[int]:
        """The scalars whose likelihood rises to the end of their range, as a negative binomial's shape may."""
        system = self.parameters.system
        places = enumerate(system.scalars, len(system.free) - len(system.scalars))
        return [
            j
            for j, scalar in places
            if scalar.prior.is_bounded and min(self._loss(j, -1), self._loss(j, 1)) < 10 * NEGLIGIBLE
        ]

    def _loss(self, coordinate: int, change: float) -> float:
        return self.objective(self.x + change * (np.arange(len(self.x)) == coordinate))[0] - self.cost

    @cached_property
    def _errors(self) -> tuple[Array, Array]:
        """Two sets of directions in x: a root of its covariance, and those along which the likelihood is flat."""
        p, curvature = self.parameters, self.curvature.copy()
        if p.model.groupings and is_linear(p.model, p.system.design):
            # The expected information, as in lme4, in which the coefficients are independent of the variances.
            coefficients = p.system.spans[0].stop
            curvature[:coefficients, coefficients:] = curvature[coefficients:, :coefficients] = 0
        kept = np.delete(np.arange(len(curvature)), self._unbounded_scalars)
        values, vectors = np.linalg.eigh(curvature[kept][:, kept])
        steps, curved = self.units[:, kept] @ vectors, values > FLAT
        for k in np.flatnonzero(~curved & (values > 0)):
            curved[k] = self._is_quadratic(steps[:, k] / np.sqrt(values[k]))
        return steps[:, curved] / np.sqrt(values[curved]), steps[:, ~curved]

    def _is_quadratic(self, error: Array) -> bool:
        """Whether the log-likelihood falls by about a half at this standard error on both sides, and so is not flat."""
        return all(0.25 < self.objective(self.x + sign * error)[0] - self.cost < 1 for sign in (-1, 1))

    def _changes(self, steps: Array) -> Array:
        changes: Array = self._jacobian @ steps
        return changes

    @cached_property
    def _jacobian(self) -> Array:
        """The derivatives of the model's parameters in x."""
        values, sizes = self.parameters.values, 1e-6 * np.linalg.norm(self.units, axis=1) + 1e-300
        changes = np.array([values(self.x + step) - values(self.x - step) for step in np.diag(sizes)])
        jacobian: Array = changes.T / (2 * sizes)
        return jacobian


def regress(model: Model, design: Design) -> Estimate:
    """Estimate a model without group effects, by least squares where that applies."""
    return least_squares(model, design) if is_linear(model, design) else maximise(model, design).estimate


def maximise(model: Model, design: Design) -> Maximum:
    design = counted(design)
    model = without_bounds(model, design)
    pooled = ParameterVector(System(replace(model, groupings=()), design))
    regression, units = Regression(pooled.system), pooled.population_units
    b, converged = regression.maximise(pooled.system.start(), units)
    if not model.groupings:
        return Maximum(pooled, regression, b, units, regression.curvature(b, units), converged)

    parameters = ParameterVector(System(model, design), transform=orthogonalising_transform(model, design))
    laplace = Laplace(parameters, regression.steps)
    start = mixed_start(laplace, b, regression.eta(b))
    units = parameters.units(start)
    x, curvature, converged = minimise(laplace, start, units)
    if (better := off_plateau(laplace, x)) is not None:
        x, curvature, converged = minimise(laplace, better, units)
    return Maximum(parameters, laplace, x, units, curvature, converged)


def _notices(converged: bool, boundary: list[str], infinite: list[str], tied: list[str]) -> tuple[Notice, ...]:
    messages = {
        "not_converged": not converged
        and "The search for the maximum of the likelihood did not converge, so these `ml` estimates are only where it "
        "stopped, and there is no bootstrap or profile. The model may be too rich for the data to fit without priors.",
        "boundary": boundary
        and f"Maximum likelihood puts {listing(boundary)} on the boundary of what is possible, where a Wald interval "
        "has no meaning. A likelihood profile or the posterior shows what else the data allow.",
        "no_finite_estimate": infinite
        and f"The likelihood has no finite maximum in {listing(infinite)}, as when a predictor splits the responses "
        "exactly, so there is no `ml` estimate.",
        "not_identified": tied
        and f"The data cannot tell {listing(tied)} apart from the other variances. These `ml` estimates are one of "
        "many choices that are equally likely, and have no interval.",
    }
    return tuple(Notice(code=code, message=text) for code, text in messages.items() if isinstance(text, str))
