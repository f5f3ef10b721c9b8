"""The frozen description of a model. It is stored with each fit as JSON, and holds no row of the data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import InvalidInput
from stanchion.model.distributions import Prior
from stanchion.model.families.base import Family, Parameter, Values
from stanchion.model.grouping import Effect, Grouping
from stanchion.model.parameters.block import ParameterBlock, PriorAddress
from stanchion.model.parameters.correlation import Correlation
from stanchion.model.parameters.interval import Interval
from stanchion.model.predictor import Predictor
from stanchion.model.recipe import Factor, Outcome, Source
from stanchion.model.residuals import RESIDUALS
from stanchion.model.residuals.base import Observations, Residuals
from stanchion.model.response import Response
from stanchion.model.submodel import Scalar, Submodel
from stanchion.model.terms.base import Penalty
from stanchion.wording import listing


@dataclass(frozen=True)
class NormalEffects:
    """Effects that are normal about 0, with the blocks of their covariance: a grouping's, or a term's penalised
    coefficients. The sampler takes the latter for a grouping with one effect and a level for each column."""

    grouping: Grouping
    sds: Interval
    correlations: tuple[Correlation, ...] = ()
    penalty: Penalty | None = None
    columns: slice | None = None  # of a penalty, in its predictor's design matrix


@dataclass(frozen=True, kw_only=True)
class Model:
    """Each parameter of each family is either a predictor or a scalar; both are in the families' order."""

    responses: tuple[Submodel, ...]
    predictors: tuple[Predictor, ...]
    scalars: tuple[Scalar, ...] = ()
    groupings: tuple[Grouping, ...] = ()
    residuals_name: str = "independent"
    prior_only: bool = False
    formulas: tuple[str, ...] = ()  # as sent
    sources: tuple[Source, ...] = ()
    factors: tuple[Factor, ...] = ()
    constants: tuple[tuple[str, tuple[float, ...]], ...] = ()  # a call such as scale(x), and what it took from the data

    @property
    def response(self) -> Submodel:
        """The only one. A question about one of several is put to its own view of the model, from `views`."""
        if len(self.responses) > 1:
            names = listing((response.outcome.label for response in self.responses), last="or")
            raise InvalidInput(f"The fit has several responses. Name {names} in `resp`.", code="several_responses")
        return self.responses[0]

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def outcome(self) -> Outcome:
        return self.response.outcome

    @property
    def categories(self) -> tuple[str, ...]:
        return self.response.categories

    @property
    def family_names(self) -> str:
        return ", ".join(response.family_name for response in self.responses)

    @property
    def residuals(self) -> Residuals:
        return RESIDUALS[self.residuals_name]

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each factor and each grouping."""
        return {factor.variable: factor.levels for factor in self.factors} | {g.name: g.levels for g in self.groupings}

    def parameter(self, dpar: str) -> Parameter:
        return self._owners[dpar][1]

    def owner(self, dpar: str) -> Submodel | None:
        """The response whose family has this parameter; None for one of the residuals."""
        return self._owners[dpar][0]

    def thresholds(self, dpar: str) -> list[str]:
        """The names of the thresholds that stand in for this predictor's intercept, if any do."""
        own = (s for s in self.scalars if self.parameter(dpar).main and self.owner(s.dpar) == self.owner(dpar))
        return [scalar.name for scalar in own if self.parameter(scalar.dpar).threshold]

    def link(self, predictor: Predictor) -> str:
        """As the user names it. That of an ordinal response acts on the thresholds too, and so is the family's."""
        response = self.owner(predictor.dpar)
        return response.link if response and self.parameter(predictor.dpar).main else predictor.link

    def stan_name(self, dpar: str) -> str:
        response, parameter = self._owners[dpar]
        return response.stan_name(parameter.name, self.responses.index(response)) if response else dpar

    def stan_suffix(self, response: Submodel) -> str:
        return response.stan_suffix(self.responses.index(response))

    # The likelihood, from values by the model's dpars

    def log_likelihood(self, response: Response, values: Values) -> Array:
        """Of each row, times its weight."""
        return self.residuals.log_likelihood(*self._observations(response, values))

    def simulate(self, response: Response, values: Values, rng: np.random.Generator) -> list[Array]:
        """A new, uncensored value of each response in each row."""
        return self.residuals.simulate(*self._observations(response, values), rng)

    # The parameters

    @cached_property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        """Every parameter but the normal effects, in the order of the summary and of the stored draws."""
        thresholds = [block for block, dpars in self.scalar_blocks if self.parameter(dpars[0]).threshold]
        return (
            *thresholds,
            *self.coefficient_blocks.values(),
            *(block for predictor in self.predictors for term in predictor.terms for block in term.blocks),
            *(effects.sds for effects in self.normal_effects),
            *(block for effects in self.normal_effects for block in effects.correlations),
            *(block for block, _ in self.scalar_blocks if block not in thresholds),
        )

    @cached_property
    def priors(self) -> dict[str, Prior]:
        """By name. Of a coefficient with a joint prior, this is its margin."""
        priors = {name: prior for block in self.blocks for name, prior in zip(block.names, block.priors, strict=True)}
        return priors | {b.name: b.prior for predictor in self.predictors for b in predictor.coefficients}

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(self.priors)

    @cached_property
    def coefficient_blocks(self) -> dict[str, Interval]:
        """By dpar, of the predictors that have coefficients. Under a joint prior they hold its standard normals."""
        return {
            p.dpar: Interval(
                key=f"{'z' if p.joint else 'b'}_{self.stan_name(p.dpar)}",
                meaning=f"the {'standardised ' * bool(p.joint)}coefficients of {self.stan_name(p.dpar)}",
                names=tuple(b.name for b in p.coefficients),
                addresses=tuple(
                    self._address("b", p.dpar, coef=b.label)
                    if p.means is None or b.label != "Intercept"
                    else self._address("Intercept", p.dpar)
                    for b in p.coefficients
                ),
                priors=p.standard_priors,
            )
            for p in self.predictors
            if p.coefficients
        }

    @cached_property
    def scalar_blocks(self) -> list[tuple[ParameterBlock, list[str]]]:
        """Each with its scalars' dpars. A response's neighbouring scalars form one if they name one kind of block."""
        blocks: list[tuple[ParameterBlock, list[str]]] = []
        kinds = {s.dpar: None if s.prior.is_constant else self.parameter(s.dpar).block for s in self.scalars}
        for _, run in groupby(self.scalars, lambda s: (self.owner(s.dpar), kinds[s.dpar] or s.dpar)):
            scalars = list(run)
            response, parameter = self._owners[scalars[0].dpar]
            stem = parameter.stem if kinds[scalars[0].dpar] else parameter.name
            address = PriorAddress(
                "Intercept" if parameter.threshold else stem, resp=(response and response.name) or None
            )
            kind: Callable[..., ParameterBlock] = kinds[scalars[0].dpar] or partial(Interval, is_vector=False)
            block = kind(
                key=stem + (self.stan_suffix(response) if response else ""),
                meaning=f"{stem} of the {response.family_name} family" if response else "of the residuals",
                names=tuple(scalar.name for scalar in scalars),
                addresses=(address,) * len(scalars),
                priors=tuple(scalar.prior for scalar in scalars),
            )
            blocks.append((block, [scalar.dpar for scalar in scalars]))
        return blocks

    @cached_property
    def normal_effects(self) -> tuple[NormalEffects, ...]:
        """The groupings, and after them the terms' penalties."""
        found = [self._group_effects(g, grouping) for g, grouping in enumerate(self.groupings, 1)]
        for predictor in self.predictors:
            for piece, columns in predictor.pieces:
                if isinstance(piece, Penalty):
                    sd, levels = piece.sd, tuple(str(k + 1) for k in range(piece.count))
                    effect = Effect(
                        dpar=predictor.dpar, label="", sd_name=sd.names[0], variable=piece.name, prior=sd.priors[0]
                    )
                    grouping = Grouping(name=piece.name, levels=levels, effects=(effect,))
                    found.append(NormalEffects(grouping, sd, penalty=piece, columns=columns))
        return tuple(found)

    def uncentred(self, values: Mapping[str, Array], *, back: bool = False) -> dict[str, Array]:
        """With each intercept moved from its columns' means to where they are 0, or back."""
        moved = dict(values)
        for predictor in (predictor for predictor in self.predictors if predictor.means):
            shift = np.dot(predictor.means or (), [values[b.name] for b in predictor.coefficients])
            shift = -shift if back else shift
            if thresholds := self.thresholds(predictor.dpar):
                moved |= {name: values[name] + shift for name in thresholds}
            else:
                moved[predictor.coefficients[0].name] = values[predictor.coefficients[0].name] - shift
        return moved

    def with_priors(self, change: Callable[[str, str, Prior], Prior]) -> "Model":
        """With each prior but those of the groups' correlations changed, given its dpar and its class."""
        predictors = tuple(
            replace(
                p,
                coefficients=tuple(replace(b, prior=change(p.dpar, "b", b.prior)) for b in p.coefficients),
                terms=tuple(term.with_priors(partial(change, p.dpar)) for term in p.terms),
            )
            for p in self.predictors
        )
        groupings = tuple(
            replace(g, effects=tuple(replace(e, prior=change(e.dpar, "sd", e.prior)) for e in g.effects))
            for g in self.groupings
        )
        scalars = tuple(
            replace(scalar, prior=change(scalar.dpar, scalar.dpar, scalar.prior)) for scalar in self.scalars
        )
        return replace(self, predictors=predictors, groupings=groupings, scalars=scalars)

    @cached_property
    def _owners(self) -> dict[str, tuple[Submodel | None, Parameter]]:
        owners: dict[str, tuple[Submodel | None, Parameter]] = {p.name: (None, p) for p in self._residual_parameters}
        return owners | {r.dpars[p.name]: (r, p) for r in self.responses for p in r.family.parameters}

    @cached_property
    def _residual_parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(s.dpar, (), block=self.residuals.block)
            for s in self.residuals.scalars([r.name for r in self.responses])
        )

    def _observations(self, response: Response, values: Values) -> tuple[list[Observations], list[Array]]:
        pairs = zip(self.responses, response.each, strict=True)
        parts = [Observations(own.family, rows, own.own(values)) for own, rows in pairs]
        return parts, [values.linear[parameter.name] for parameter in self._residual_parameters]

    def _address(self, class_: str, dpar: str, **fields: str) -> PriorAddress:
        response, parameter = self._owners[dpar]
        return PriorAddress(class_, parameter.name, resp=(response and response.name) or None, **fields)

    def _group_effects(self, g: int, grouping: Grouping) -> NormalEffects:
        sds = Interval(
            key=f"sd_{g}",
            meaning=f"the sds of the effects of grouping factor {g}",
            names=tuple(effect.sd_name for effect in grouping.effects),
            addresses=tuple(self._address("sd", e.dpar, group=grouping.name, coef=e.label) for e in grouping.effects),
            priors=tuple(effect.prior for effect in grouping.effects),
        )
        correlations = tuple(
            Correlation(
                key=f"L_{g}_{n}",
                meaning="the Cholesky factor of their correlations",
                names=block.names,
                addresses=(PriorAddress("cor", group=grouping.name),) * len(block.names),
                priors=(block.prior,) * len(block.names),
            )
            for n, block in enumerate(grouping.blocks, 1)
        )
        return NormalEffects(grouping, sds, correlations)
