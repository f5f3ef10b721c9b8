"""A grouping factor, and the effects that vary by it."""

from dataclasses import dataclass

from stanchion.model.distributions import Prior
from stanchion.model.recipe import Part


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
        own = self.effects[effect]
        return (
            f"{own.variable}[{self.levels[level]},{own.label}]"
            if own.label
            else f"{own.variable}[{self.levels[level]}]"
        )

    @property
    def effect_names(self) -> list[str]:
        """Of every level, effect after effect."""
        return [self.effect_name(k, level) for k in range(len(self.effects)) for level in range(len(self.levels))]
