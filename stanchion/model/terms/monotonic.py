"""`mo(x)`: an effect that only rises or only falls along ordered levels (Bürkner and Charpentier 2020).

With D steps from the first level to the last, level k adds `bsp` D (simo[1] + ... + simo[k]). So `bsp` is the mean
step, and `simo` has each step's share of the whole.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.formula.syntax import Call
from stanchion.model.coding import Coder
from stanchion.model.distributions import Prior
from stanchion.model.names import squeezed
from stanchion.model.parameters.interval import Interval
from stanchion.model.parameters.simplex import Simplex
from stanchion.model.terms.base import Term, TermBuilder
from stanchion.wording import quote

MOST_STEPS = 100


@dataclass(frozen=True, kw_only=True)
class Monotonic(Term):
    functions = ("mo",)
    kind: Literal["monotonic"] = "monotonic"
    label: str
    positions: tuple[int, ...]  # the steps from the first level to each
    mean_step: Interval
    shares: Simplex

    @classmethod
    def learn(cls, call: Call, builder: TermBuilder) -> Self:
        x = call.bind("x")["x"]
        factor, label = builder.ordered(x), f"mo{squeezed(x.label)}"
        positions = _positions(factor.levels)
        if not 2 <= (steps := positions[-1]) <= MOST_STEPS:
            raise DataError(
                f"{quote(call)} needs from 3 to {MOST_STEPS + 1} levels, and {quote(x.label)} has {steps + 1:,}. "
                f"Write {quote(x if steps < 2 else f's({x})')} instead.",
                code="invalid_term",
                column=x.label,
            )
        builder.reserve(steps)
        spread = builder.spread(np.array(positions, dtype=float)[builder.coder.codes(factor.variable)])
        return cls(
            variables=(factor.variable,),
            label=x.label,
            positions=positions,
            mean_step=builder.block(Interval, "bsp", label, Prior("normal", (0, builder.width / spread)), class_="b"),
            shares=builder.block(Simplex, "simo", f"{label}1", Prior("dirichlet", (1,)), size=steps),
        )

    @property
    def unpenalised(self) -> int:
        return self.positions[-1]

    def columns(self, coder: Coder) -> Array:
        """Whether a row is past each step."""
        return 1.0 * (np.array(self.positions)[coder.codes(self.variables[0]), None] > np.arange(self.unpenalised))

    def coefficients(self, *values: Array) -> Array:
        mean_step, shares = values
        return self.unpenalised * mean_step * shares

    def stan(self, *blocks: str) -> str:
        mean_step, shares = blocks
        return f"{self.unpenalised} * {mean_step}[1] * {shares}"

    def describe(self) -> str:
        return f"a monotonic effect of {quote(self.label)}"


def _positions(levels: tuple[str, ...]) -> tuple[int, ...]:
    """As in brms, a whole number that has no rows is still a step."""
    whole = [int(level) for level in levels if level.removeprefix("-").isdecimal()]
    if len(whole) == len(levels) and whole == sorted(set(whole)):
        return tuple(value - whole[0] for value in whole)
    return tuple(range(len(levels)))
