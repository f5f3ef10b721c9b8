"""The population part of a linear predictor: its coefficients and its terms."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.model.distributions import Prior
from stanchion.model.matrix import Matrix
from stanchion.model.recipe import Part
from stanchion.model.terms import AnyTerm
from stanchion.model.terms.base import Penalty, Term

STANDARD_NORMAL = Prior("normal", (0.0, 1.0))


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
    root: Matrix  # the upper triangular root of the correlations


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Of one parameter of a family. Its design matrix has a column for each coefficient, and then its terms' columns.

    With `means`, the prior of the intercept is that of the intercept at the columns' means. The intercept is then the
    first coefficient, whose entry in `means` is 0; in an ordinal model the thresholds stand in for it.
    """

    dpar: str
    link: str
    coefficients: tuple[Coefficient, ...]
    means: tuple[float, ...] | None = None
    offsets: tuple[str, ...] = ()
    joint: JointPrior | None = None
    terms: tuple[AnyTerm, ...] = ()

    @property
    def variables(self) -> list[str]:
        """The expressions that its coefficients and terms read."""
        own = (part.variable for b in self.coefficients for part in b.parts)
        return list(dict.fromkeys([*own, *(variable for term in self.terms for variable in term.variables)]))

    @property
    def pieces(self) -> Iterator[tuple[Term | Penalty, slice]]:
        """Each term with its unpenalised columns of the design matrix, and each penalty with its own."""
        end = len(self.coefficients)
        for term in self.terms:
            yield term, slice(end, end := end + term.unpenalised)
            for penalty in term.penalties:
                yield penalty, slice(end, end := end + penalty.count)

    def centred(self, X: Array) -> Array:
        """The coefficients' columns of its design matrix, about their means if it has those."""
        own = X[:, : len(self.coefficients)]
        return own if self.means is None else own - np.array(self.means)

    @property
    def standard_priors(self) -> tuple[Prior, ...]:
        """The independent priors of z, in which a member of the joint prior is a standard normal."""
        members = set(self.joint.members if self.joint else ())
        return tuple(STANDARD_NORMAL if j in members else b.prior for j, b in enumerate(self.coefficients))

    @property
    def from_standard(self) -> tuple[Array, Array]:
        """The centre and the upper triangular root with which the centred coefficients are `centre + root @ z`."""
        centre, root = np.zeros(len(self.coefficients)), np.eye(len(self.coefficients))
        if self.joint:
            members = list(self.joint.members)
            centre[members], sds = np.array([self.coefficients[j].prior.arguments for j in members]).T
            root[np.ix_(members, members)] = sds[:, None] * self.joint.root.values
        return centre, root
