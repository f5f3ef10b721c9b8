"""Each parameter of a model, with its name and prior."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import PriorError
from stanchion.model.building.aliasing import check_rank
from stanchion.model.building.columns import ColumnLayout, DesignColumn
from stanchion.model.building.default_priors import Defaults, joint_normal, tidied
from stanchion.model.building.given_priors import GivenPriors
from stanchion.model.building.responses import Observed
from stanchion.model.building.separation import Separation
from stanchion.model.building.terms import TermLearner
from stanchion.model.building.variables import Learner
from stanchion.model.cases import counted_rows
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Parameter
from stanchion.model.families.scales import average
from stanchion.model.names import Namer, qualified
from stanchion.model.parameters.block import PriorAddress
from stanchion.model.predictor import Coefficient, JointPrior, Predictor
from stanchion.model.residuals.base import Residuals
from stanchion.model.submodel import Scalar
from stanchion.model.terms import AnyTerm
from stanchion.wording import quote


class ParameterBuilder:
    """The predictors and the scalars; `groupings` draws on the same names, priors and defaults."""

    def __init__(
        self, observed: Sequence[Observed], learner: Learner, layout: ColumnLayout, priors: GivenPriors
    ) -> None:
        self.observed, self.learner, self.layout, self.priors = observed, learner, layout, priors
        self.name = Namer(learner.notices)
        # Both are by the model's name for a parameter that has a formula.
        self.defaults: dict[str, Defaults] = {}
        self.addresses: dict[str, PriorAddress] = {}

    def predictor(self, own: Observed, name: str) -> Predictor:
        """Of the parameter that the response's family calls `name`."""
        family, dpar, (side, link) = own.submodel.family, own.submodel.dpars[name], own.sides[name]
        parameter, scale, weights = family.parameter(name), own.scales[name], own.response.weights
        offset = sum(average(self.learner.frame.numbers(node), own.response) for node in side.terms.offsets)
        defaults = self.defaults[dpar] = Defaults(scale.on_link(link)[0] - offset, scale.prior_width(link), weights)
        slope = self.addresses[dpar] = PriorAddress("b", name, resp=own.submodel.name or None)
        intercept = replace(slope, class_="Intercept")
        # The thresholds stand in for the intercept, which still decides the coding and what is aliased.
        columns = self.layout.columns(side.terms)
        implied = columns[:1] if parameter.main and any(p.threshold for p in family.parameters) else []
        columns = columns[len(implied) :]
        labels = [self.name(column.label, _meaning(dpar, column), scope=dpar) for column in columns]
        addresses = [
            intercept if side.centred and not column.parts else replace(slope, coef=label)
            for column, label in zip(columns, labels, strict=True)
        ]
        given = [self.priors.given(address) for address in addresses]
        free = [j for j, prior in enumerate(given) if not (prior and prior.is_constant)]
        estimated = implied + [columns[j] for j in free]
        counted = slice(None) if own.counted is own.response else counted_rows(own.response)
        check_rank(self._matrix(estimated)[counted], estimated, self.learner, dpar)

        X = self._matrix(columns)
        cells: Array = np.empty((0, len(columns)))
        if parameter.main or parameter.upper == 1:  # a mean or a probability
            cells = Separation(family, own.response, own.scales, name, link).unbounded_cells(X, columns, self.learner)
        means = _means(X, columns, weights) if side.centred else None
        slopes = {j: given[j] is None for j in free if addresses[j] != intercept}
        margins, joint = _default_slopes(defaults, X, means, cells, slopes)
        if means is not None and weights is not None and self.priors.given(intercept):
            means = _means(X, columns, None)  # as brms has them
        coefficients = tuple(
            Coefficient(
                name=self.name(f"b_{qualified(dpar, label)}", _meaning(dpar, column)),
                label=label,
                prior=self.priors.choose(address, margins.get(j) or defaults.intercept()),
                parts=column.parts,
            )
            for j, (column, label, address) in enumerate(zip(columns, labels, addresses, strict=True))
        )
        key = own.submodel.stan_name(name, self.observed.index(own))
        learner = TermLearner(
            self.learner, self.layout, self.priors, self.name, defaults, slope, dpar, key, self._matrix(estimated)
        )
        return Predictor(
            dpar=dpar,
            link=link.name,
            coefficients=coefficients,
            means=None if means is None else tuple(means.tolist()),
            offsets=tuple(map(str, side.terms.offsets)),
            joint=joint,
            terms=tuple(cast("list[AnyTerm]", learner.learn(side.calls))),
        )

    def scalars(self, own: Observed) -> list[Scalar]:
        """Call it once the response's predictors are built."""
        return [self._scalar(own, p) for p in own.submodel.family.parameters if p.name not in own.sides]

    def of_residuals(self, residuals: Residuals) -> list[Scalar]:
        names = [own.submodel.name for own in self.observed]
        return [
            replace(scalar, prior=self.priors.choose(PriorAddress(residuals.name), scalar.prior))
            for scalar in residuals.scalars(names)
        ]

    def _scalar(self, own: Observed, parameter: Parameter) -> Scalar:
        submodel, dpar = own.submodel, own.submodel.dpars[parameter.name]
        address = PriorAddress(parameter.stem, resp=submodel.name or None)
        if own.left.only_se and parameter.name == "sigma":
            return Scalar(name=dpar, dpar=dpar, prior=Prior("constant", (0.0,)))
        default = submodel.family.default_prior(parameter.name, own.counted)
        if parameter.threshold:
            return self._threshold(own, parameter, default)
        lower = max((bound for bound in (parameter.lower, default.lower) if bound is not None), default=None)
        upper = min((bound for bound in (parameter.upper, default.upper) if bound is not None), default=None)
        return Scalar(name=dpar, dpar=dpar, prior=self.priors.choose(address, tidied(default), lower, upper))

    def _threshold(self, own: Observed, parameter: Parameter, default: Prior) -> Scalar:
        mu, (*shape, location, scale) = own.submodel.dpars["mu"], default.arguments
        default = replace(default, arguments=(*shape, location - self.defaults[mu].centre, scale))
        prior = self.priors.choose(replace(self.addresses[mu], class_="Intercept"), tidied(default))
        if prior.is_constant or prior.is_bounded:
            raise PriorError(f"Thresholds need a prior on all numbers, with no bounds, which {prior} is not.")
        number = [p for p in own.submodel.family.parameters if p.threshold].index(parameter) + 1
        name = self.name(f"b_{qualified(mu, 'Intercept')}[{number}]", "a threshold")
        return Scalar(name=name, dpar=own.submodel.dpars[parameter.name], prior=prior)

    def _matrix(self, columns: Sequence[DesignColumn]) -> Array:
        return self.learner.matrix(column.parts for column in columns)


def _default_slopes(
    defaults: Defaults, X: Array, means: Array | None, cells: Array, slopes: dict[int, bool]
) -> tuple[dict[int, Prior], JointPrior | None]:
    """`slopes` says of each column that has a free slope whether its prior is left to us."""
    if not (members := [j for j, is_default in slopes.items() if is_default]):
        return {}, None
    first, kept = min(slopes), list(slopes.values())
    own = slice(first, None) if len(slopes) == X.shape[1] - first else list(slopes)  # a slice saves a copy
    mean, root = defaults.coefficients(X[:, own], None if means is None else means[own], cells[:, own])
    return joint_normal(members, mean[kept], root[kept])


def _means(X: Array, columns: Sequence[DesignColumn], weights: Array | None) -> Array:
    """With 0 for the intercept."""
    means = X.mean(axis=0) if weights is None else weights @ X / weights.sum()
    return np.where([bool(column.parts) for column in columns], means, 0.0)


def _meaning(dpar: str, column: DesignColumn) -> str:
    return f"a coefficient of {quote(':'.join(node.label for node in column.term) or 'Intercept')} on {quote(dpar)}"
