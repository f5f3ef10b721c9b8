"""The frozen description of a model. It is stored with each fit as JSON, and holds no row of the data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from stanchion.model.distributions import Prior
from stanchion.model.families import FAMILIES
from stanchion.model.families.base import Family, Options
from stanchion.model.links import LINKS
from stanchion.model.recipe import Factor, Outcome, Part, Source


@dataclass(frozen=True, kw_only=True)
class Coefficient:
    """A population effect: one column of a predictor's design matrix."""

    name: str  # b_sigma_x
    label: str  # x
    prior: Prior
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, kw_only=True)
class JointPrior:
    """Coefficients whose normal priors are correlated. Each one's own prior is its margin."""

    members: tuple[int, ...]  # positions among the predictor's coefficients, rising
    root: tuple[tuple[float, ...], ...]  # the upper triangular root of the correlations, each row from its diagonal


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """The population part of the linear predictor of one parameter of the family.

    With `means`, the prior of the intercept is that of the intercept at the columns' means. The intercept is then the
    first coefficient, whose entry in `means` is 0; in an ordinal model the thresholds stand in for it.
    """

    dpar: str
    link: str
    coefficients: tuple[Coefficient, ...]
    means: tuple[float, ...] | None = None
    offsets: tuple[str, ...] = ()
    joint: JointPrior | None = None


@dataclass(frozen=True, kw_only=True)
class Scalar:
    """A parameter of the family that has no formula, and so one value for all rows."""

    name: str  # sigma, or b_Intercept[1] for a threshold
    dpar: str
    prior: Prior


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A term that varies by group: one column of a grouping's design matrix."""

    dpar: str
    label: str  # Intercept
    sd_name: str  # sd_id__sigma_Intercept
    variable: str  # r_id__sigma
    prior: Prior  # of the sd
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Block:
    """Two or more effects that are correlated. Effects that are in no block are independent.

    With a `basis` T, the priors of the sds and correlations are those of the effects of the columns Z T. The effects
    that are reported are T times those.
    """

    members: tuple[int, ...]  # positions in the grouping's effects, rising
    names: tuple[str, ...]  # of the correlations, in the order of `pairs`
    prior: Prior
    basis: tuple[tuple[float, ...], ...] = ()

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Positions in the grouping's effects, in brms's order: (0, 1), (0, 2), (1, 2), (0, 3)..."""
        return [(a, b) for n, b in enumerate(self.members) for a in self.members[:n]]


@dataclass(frozen=True, kw_only=True)
class Grouping:
    """A grouping factor with every effect that varies by it, from all terms and formulas."""

    name: str  # batch:cask
    levels: tuple[str, ...]  # as shown, and distinct: A_b
    effects: tuple[Effect, ...]
    blocks: tuple[Block, ...] = ()
    variables: tuple[str, ...] = ()  # batch, cask
    keys: tuple[tuple[int, ...], ...] = ()  # for each variable, the position among its levels of each group's label

    def effect_name(self, effect: int, level: int) -> str:
        return f"{self.effects[effect].variable}[{self.levels[level]},{self.effects[effect].label}]"


@dataclass(frozen=True, kw_only=True)
class Model:
    """Each parameter of the family is either a predictor or a scalar; both are in the family's order."""

    family_name: str
    link: str
    categories: tuple[str, ...] = ()  # of a binary, ordinal or categorical response, which is coded 0, 1...
    predictors: tuple[Predictor, ...]
    scalars: tuple[Scalar, ...] = ()
    groupings: tuple[Grouping, ...] = ()
    prior_only: bool = False
    formulas: tuple[str, ...] = ()  # as sent
    outcome: Outcome = field(default_factory=Outcome)
    sources: tuple[Source, ...] = ()
    factors: tuple[Factor, ...] = ()
    constants: tuple[tuple[str, tuple[float, ...]], ...] = ()  # a call such as scale(x), and what it took from the data

    @cached_property
    def family(self) -> Family:
        return FAMILIES[self.family_name](LINKS[self.link], Options(self.categories))

    @cached_property
    def priors(self) -> dict[str, Prior]:
        """Every parameter but the group effects, by name, in the order of the summary and of the stored draws."""
        return {
            **{scalar.name: scalar.prior for scalar in self._thresholds},
            **{b.name: b.prior for predictor in self.predictors for b in predictor.coefficients},
            **{effect.sd_name: effect.prior for grouping in self.groupings for effect in grouping.effects},
            **{name: block.prior for grouping in self.groupings for block in grouping.blocks for name in block.names},
            **{scalar.name: scalar.prior for scalar in self.scalars},
        }

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(self.priors)

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Of each factor and each grouping."""
        return {factor.variable: factor.levels for factor in self.factors} | {g.name: g.levels for g in self.groupings}

    def with_priors(self, change: Callable[[str, Prior, Coefficient | Scalar | Effect], Prior]) -> "Model":
        """With the prior of each coefficient, scalar and sd changed, given its dpar, that prior and the parameter."""

        def changed[T: (Coefficient, Scalar, Effect)](dpar: str, part: T) -> T:
            return replace(part, prior=change(dpar, part.prior, part))

        return replace(
            self,
            predictors=tuple(
                replace(p, coefficients=tuple(changed(p.dpar, b) for b in p.coefficients)) for p in self.predictors
            ),
            scalars=tuple(changed(scalar.dpar, scalar) for scalar in self.scalars),
            groupings=tuple(replace(g, effects=tuple(changed(e.dpar, e) for e in g.effects)) for g in self.groupings),
        )

    def intercepts(self, predictor: Predictor) -> dict[str, int]:
        """The parameters that move when a predictor with `means` is centred, each with the sign of its move."""
        if self._thresholds and self.family.parameter(predictor.dpar).main:
            return {scalar.name: -1 for scalar in self._thresholds}
        return {predictor.coefficients[0].name: 1}

    @cached_property
    def _thresholds(self) -> list[Scalar]:
        return [scalar for scalar in self.scalars if self.family.parameter(scalar.dpar).threshold]
