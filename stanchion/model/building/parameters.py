"""Each parameter of a model, with its name and prior."""

from dataclasses import replace

import numpy as np

from stanchion.errors import PriorError
from stanchion.model.building.aliasing import check_rank
from stanchion.model.building.columns import DesignColumn, Layout
from stanchion.model.building.default_priors import Defaults, tidied
from stanchion.model.building.given_priors import GivenPriors, Target
from stanchion.model.building.right_sides import RightSide
from stanchion.model.building.separation import note_separation
from stanchion.model.building.variables import Learner
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Family, Parameter
from stanchion.model.links import Link
from stanchion.model.names import Namer, qualified
from stanchion.model.response import Response
from stanchion.model.spec import Coefficient, Predictor, Scalar
from stanchion.wording import quote


class Parameters:
    """The population coefficients and the scalars; `groupings` draws on the same names, priors and defaults."""

    def __init__(
        self, family: Family, response: Response, learner: Learner, layout: Layout, priors: GivenPriors
    ) -> None:
        self.family, self.response, self.learner, self.layout, self.priors = family, response, learner, layout, priors
        self.name = Namer(learner.notices)
        self.defaults: dict[str, Defaults] = {}
        # A row of no weight says nothing, so it must not set the scale of a prior or hide an aliased column.
        self._counted = slice(None) if response.weights is None or response.weights.all() else response.weights > 0
        self._scales = family.scales(response.take(self._counted))
        self._main_offset = 0.0

    def predictor(self, dpar: str, side: RightSide, link: Link) -> Predictor:
        main = self.family.parameter(dpar).main
        columns = self.layout.columns(side.terms)
        offsets = tuple(map(str, side.terms.offsets))
        offset = sum(float(np.mean(self.learner.frame.numbers(node))) for node in side.terms.offsets)
        self.defaults[dpar] = Defaults.of(self._scales[dpar], link, offset)
        if main:
            self._main_offset = offset
        # The thresholds stand in for the intercept, which still decides the coding and what is aliased.
        implied = columns[:1] if main and any(parameter.threshold for parameter in self.family.parameters) else []
        columns = columns[len(implied) :]
        X = self.learner.matrix(column.parts for column in columns)
        defaults = self.defaults[dpar].coefficients(columns, X, side.centred)
        coefficients = [
            self._coefficient(dpar, column, default, side.centred)
            for column, default in zip(columns, defaults, strict=True)
        ]
        free = implied + [column for column, b in zip(columns, coefficients, strict=True) if not b.prior.is_constant]
        check_rank(self.learner.matrix(column.parts for column in free)[self._counted], free, self.learner, dpar)
        if main and (self.family.kind == "binary" or self.response.trials is not None):
            note_separation(X, columns, self.response, self.learner)
        means = tuple(float(np.mean(x)) if column.parts else 0.0 for column, x in zip(columns, X.T, strict=True))
        return Predictor(
            dpar=dpar,
            link=link.name,
            coefficients=tuple(coefficients),
            means=means if side.centred else None,
            offsets=offsets,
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
        return Scalar(name=dpar, dpar=dpar, prior=self.priors.choose(Target(dpar), tidied(default), lower, upper))

    def _threshold(self, parameter: Parameter, default: Prior) -> Scalar:
        *shape, location, scale = default.arguments
        default = replace(default, arguments=(*shape, location + self._main_offset, scale))
        prior = self.priors.choose(Target("Intercept", "mu"), tidied(default))
        if prior.is_constant or prior.is_bounded:
            raise PriorError(f"Thresholds need a prior on all numbers, with no bounds, which {prior} is not.")
        number = [p for p in self.family.parameters if p.threshold].index(parameter) + 1
        return Scalar(name=self.name(f"b_Intercept[{number}]", "a threshold"), dpar=parameter.name, prior=prior)

    def _coefficient(self, dpar: str, column: DesignColumn, default: Prior, centred: bool) -> Coefficient:
        meaning = (
            f"a coefficient of {quote(':'.join(node.label for node in column.term) or 'Intercept')} on {quote(dpar)}"
        )
        label = self.name(column.label, meaning, scope=dpar)
        target = Target("Intercept", dpar) if centred and not column.parts else Target("b", dpar, coef=label)
        prior = self.priors.choose(target, tidied(default))
        return Coefficient(
            name=self.name(f"b_{qualified(dpar, label)}", meaning), label=label, prior=prior, parts=column.parts
        )
