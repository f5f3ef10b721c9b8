"""Each parameter of a model, with its name and prior."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import PriorError
from stanchion.model.building.aliasing import check_rank
from stanchion.model.building.columns import ColumnLayout, DesignColumn
from stanchion.model.building.default_priors import Defaults, joint_normal, tidied
from stanchion.model.building.given_priors import GivenPriors, PriorAddress
from stanchion.model.building.right_sides import RightSide
from stanchion.model.building.separation import Separation
from stanchion.model.building.variables import Learner
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Family, Parameter
from stanchion.model.families.scales import average
from stanchion.model.links import Link
from stanchion.model.names import Namer, qualified
from stanchion.model.response import Response
from stanchion.model.spec import Coefficient, Predictor, Scalar
from stanchion.wording import quote


class ParameterBuilder:
    """The population coefficients and the scalars; `groupings` draws on the same names, priors and defaults."""

    def __init__(
        self, family: Family, response: Response, learner: Learner, layout: ColumnLayout, priors: GivenPriors
    ) -> None:
        self.family, self.response, self.learner, self.layout, self.priors = family, response, learner, layout, priors
        self.name = Namer(learner.notices)
        self.defaults: dict[str, Defaults] = {}
        # A row of no weight says nothing, so it must not set the scale of a prior or hide an aliased column.
        self._counted = slice(None) if response.weights is None or response.weights.all() else response.weights > 0
        self._scales = family.scales(response.take(self._counted))

    def predictor(self, dpar: str, side: RightSide, link: Link) -> Predictor:
        parameter, scale, weights = self.family.parameter(dpar), self._scales[dpar], self.response.weights
        offset = sum(average(self.learner.frame.numbers(node), self.response) for node in side.terms.offsets)
        defaults = self.defaults[dpar] = Defaults(scale.on_link(link)[0] - offset, scale.prior_width(link), weights)
        # The thresholds stand in for the intercept, which still decides the coding and what is aliased.
        columns = self.layout.columns(side.terms)
        implied = columns[:1] if parameter.main and any(p.threshold for p in self.family.parameters) else []
        columns = columns[len(implied) :]
        labels = [self.name(column.label, _meaning(dpar, column), scope=dpar) for column in columns]
        intercept = PriorAddress("Intercept", dpar)
        targets = [
            intercept if side.centred and not column.parts else PriorAddress("b", dpar, coef=label)
            for column, label in zip(columns, labels, strict=True)
        ]
        given = [self.priors.given(target) for target in targets]
        free = [j for j, prior in enumerate(given) if not (prior and prior.is_constant)]
        estimated = implied + [columns[j] for j in free]
        check_rank(self._matrix(estimated)[self._counted], estimated, self.learner, dpar)

        X, slopes = self._matrix(columns), [j for j in free if targets[j] != intercept]
        cells: Array = np.empty((0, len(columns)))
        if parameter.main or parameter.upper == 1:  # a mean or a probability
            separation = Separation(self.family, self.response, self._scales, dpar, link)
            cells = separation.unbounded_cells(X, columns, self.learner)
        means = _means(X, columns, weights) if side.centred else None
        priors, joint = [defaults.intercept()] * len(columns), None
        if members := [j for j in slopes if not given[j]]:
            own = slice(slopes[0], None) if slopes == list(range(slopes[0], len(columns))) else slopes  # saves a copy
            mean, root = defaults.coefficients(X[:, own], None if means is None else means[own], cells[:, own])
            kept = np.isin(slopes, members)
            margins, joint = joint_normal(members, mean[kept], root[kept])
            priors = [margins.get(j, prior) for j, prior in enumerate(priors)]
        if means is not None and weights is not None and self.priors.given(intercept):
            means = _means(X, columns, None)  # as brms has them
        coefficients = (
            Coefficient(
                name=self.name(f"b_{qualified(dpar, label)}", _meaning(dpar, column)),
                label=label,
                prior=self.priors.choose(target, prior),
                parts=column.parts,
            )
            for column, label, target, prior in zip(columns, labels, targets, priors, strict=True)
        )
        return Predictor(
            dpar=dpar,
            link=link.name,
            coefficients=tuple(coefficients),
            means=None if means is None else tuple(means.tolist()),
            offsets=tuple(map(str, side.terms.offsets)),
            joint=joint,
        )

    def scalar(self, parameter: Parameter, only_se: bool) -> Scalar:
        dpar = parameter.name
        if only_se and dpar == "sigma":
            return Scalar(name=dpar, dpar=dpar, prior=Prior("constant", (0.0,)))
        default = self.family.default_prior(dpar, self.response.take(self._counted))
        if parameter.threshold:
            return self._threshold(parameter, default)
        lower = max((bound for bound in (parameter.lower, default.lower) if bound is not None), default=None)
        upper = min((bound for bound in (parameter.upper, default.upper) if bound is not None), default=None)
        return Scalar(name=dpar, dpar=dpar, prior=self.priors.choose(PriorAddress(dpar), tidied(default), lower, upper))

    def _threshold(self, parameter: Parameter, default: Prior) -> Scalar:
        *shape, location, scale = default.arguments
        default = replace(default, arguments=(*shape, location - self.defaults["mu"].centre, scale))
        prior = self.priors.choose(PriorAddress("Intercept", "mu"), tidied(default))
        if prior.is_constant or prior.is_bounded:
            raise PriorError(f"Thresholds need a prior on all numbers, with no bounds, which {prior} is not.")
        number = [p for p in self.family.parameters if p.threshold].index(parameter) + 1
        return Scalar(name=self.name(f"b_Intercept[{number}]", "a threshold"), dpar=parameter.name, prior=prior)

    def _matrix(self, columns: Sequence[DesignColumn]) -> Array:
        return self.learner.matrix(column.parts for column in columns)


def _means(X: Array, columns: Sequence[DesignColumn], weights: Array | None) -> Array:
    """With 0 for the intercept."""
    means = X.mean(axis=0) if weights is None else weights @ X / weights.sum()
    return np.where([bool(column.parts) for column in columns], means, 0.0)


def _meaning(dpar: str, column: DesignColumn) -> str:
    return f"a coefficient of {quote(':'.join(node.label for node in column.term) or 'Intercept')} on {quote(dpar)}"
