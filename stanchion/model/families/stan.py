"""What a family needs to write its density in Stan."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from stanchion.arrays import Mask
from stanchion.model.links import IDENTITY, Link
from stanchion.model.response import Response


@dataclass(frozen=True)
class StanValues:
    """The counterpart of `Values`, in Stan expressions. It also has `y`, which is an integer for counts, and `y_real`.

    An expression is a vector over rows or a single number, so combine them with `.*` and `./`.
    """

    linear: Mapping[str, str]
    links: Mapping[str, Link]
    suffix: str  # _lpdf, _lpmf, or their forms that drop constants
    # Where a term covers all rows at once: mu's predictor as the arguments `X, alpha, beta` of a fused likelihood.
    regression: str | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.linear

    def __getitem__(self, name: str) -> str:
        return self.link(name).inverse.stan.format(self.linear[name])

    def link(self, name: str) -> Link:
        return self.links.get(name, IDENTITY)

    def log(self, name: str) -> str:
        form = self.link(name).log
        return form.stan.format(self.linear[name]) if form else f"log({self[name]})"

    def log1m(self, name: str) -> str:
        form = self.link(name).log1m
        return form.stan.format(self.linear[name]) if form else f"log1m({self[name]})"

    def density(self, distribution: str, *arguments: str, of: str | None = None) -> str:
        """A call of one of Stan's distributions, at the response unless `of` is given."""
        return f"{distribution}{self.suffix}({of or self['y']} | {', '.join(arguments)})"

    def constants(self, *terms: "DensityTerm") -> list["DensityTerm"]:
        """Terms that no parameter affects, which only a normalised density needs."""
        return list(terms) if self.suffix in ("_lpdf", "_lpmf") else []


@dataclass(frozen=True)
class Rows:
    """The rows whose response passes a test. `name` is a word for them in Stan."""

    name: str
    test: Callable[[Response], Mask]


ZERO = Rows("zero", lambda response: response.y == 0)
NONZERO = Rows("nonzero", lambda response: response.y != 0)


@dataclass(frozen=True)
class DensityTerm:
    """A part of the log density, for all rows or some.

    `code` gives a density call, or an elementwise expression that is then summed over the rows. `chance` is its
    exponential, if that is a probability and cheaper. Rows are then multiplied together, which saves most logarithms.
    Code that is not `vectorised` is given one row at a time, so a family's own Stan function need only take numbers.
    """

    code: Callable[[StanValues], str]
    rows: Rows | None = None
    chance: Callable[[StanValues], str] | None = None
    vectorised: bool = True

    def within(self, rows: Rows) -> "DensityTerm":
        """The same term, for only those of its rows that are also among these."""
        own = self.rows
        if own is None or own == rows:
            return replace(self, rows=rows)
        both = Rows(f"{rows.name}_{own.name}", lambda response: rows.test(response) & own.test(response))
        return replace(self, rows=both)


# The Jacobian of a density that is written in log(y).
LOG_JACOBIAN = DensityTerm(lambda p: f"-log({p['y']})")


def log_sum(first: str, last: str, log_mass: Callable[[str], str]) -> str:
    """The log of the mass of the counts from `first` to `last` in one row. `log_mass` is given a vector of them."""
    return f"log_sum_exp({log_mass(f'linspaced_vector({last} - ({first}) + 1, {first}, {last})')})"
