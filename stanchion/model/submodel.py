"""One response of a model, with its family."""

from dataclasses import dataclass, field
from functools import cached_property

from stanchion.model.distributions import Prior
from stanchion.model.families import FAMILIES
from stanchion.model.families.base import Family, Options, Values
from stanchion.model.links import LINKS
from stanchion.model.recipe import Outcome


@dataclass(frozen=True, kw_only=True)
class Scalar:
    """A parameter of a family that has no formula, and so one value for all rows; or one of the residuals."""

    name: str  # sigma, or b_Intercept[1] for a threshold
    dpar: str
    prior: Prior


@dataclass(frozen=True, kw_only=True)
class Submodel:
    name: str = ""  # as in the names of parameters; empty in a model of one response
    family_name: str
    link: str
    categories: tuple[str, ...] = ()  # of a binary, ordinal or categorical response, which is coded 0, 1...
    outcome: Outcome = field(default_factory=Outcome)

    @cached_property
    def family(self) -> Family:
        return FAMILIES[self.family_name](LINKS[self.link], Options(self.categories))

    @cached_property
    def dpars(self) -> dict[str, str]:
        """What the model calls each parameter of the family. As in brms, those of `y` are `y` and `sigma_y`."""
        own = (parameter.name for parameter in self.family.parameters)
        return {dpar: dpar if not self.name else self.name if dpar == "mu" else f"{dpar}_{self.name}" for dpar in own}

    def stan_name(self, name: str, position: int) -> str:
        """Of a parameter of its family, with numbers for a category's label and for this response among the model's."""
        main = [parameter.name for parameter in self.family.parameters if parameter.main]
        return (f"mu{main.index(name) + 1}" if name in main and name != "mu" else name) + self.stan_suffix(position)

    def stan_suffix(self, position: int) -> str:
        return f"_resp{position + 1}" if self.name else ""

    def own(self, values: Values) -> Values:
        """Its family's parameters, from those of the whole model."""
        if not self.name:
            return values
        linear = {own: values.linear[dpar] for own, dpar in self.dpars.items() if dpar in values.linear}
        return Values(linear, {own: values.links[dpar] for own, dpar in self.dpars.items() if dpar in values.links})
