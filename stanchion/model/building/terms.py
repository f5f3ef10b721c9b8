"""What the terms of one linear predictor are given while they learn from the fitted rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stanchion.arrays import Array
from stanchion.errors import DataError, PriorError
from stanchion.formula.syntax import Call, Node
from stanchion.model.building.columns import ColumnLayout
from stanchion.model.building.default_priors import Defaults, tidied
from stanchion.model.building.given_priors import GivenPriors
from stanchion.model.building.variables import Learner
from stanchion.model.distributions import Prior
from stanchion.model.frame import unfactored
from stanchion.model.grouping import Grouping
from stanchion.model.names import Namer, qualified
from stanchion.model.parameters.block import ParameterBlock, PriorAddress
from stanchion.model.parameters.interval import Interval
from stanchion.model.recipe import Factor
from stanchion.model.terms import TERMS
from stanchion.model.terms.base import Penalty, Term
from stanchion.numerics.qr import ALIASED, scaled_triangle
from stanchion.wording import listing, quote


class TermLearner:
    """`dpar` is the predictor's name in the model, `key` its name in Stan, and `X` its columns that have no penalty."""

    def __init__(
        self,
        coder: Learner,
        layout: ColumnLayout,
        priors: GivenPriors,
        namer: Namer,
        defaults: Defaults,
        address: PriorAddress,
        dpar: str,
        key: str,
        X: Array,
    ) -> None:
        self.coder, self.width = coder, defaults.width
        self._layout, self._priors, self._name, self._weights = layout, priors, namer, defaults.weights
        self._address, self._dpar, self._key, self._X = address, dpar, key, X

    def learn(self, calls: Sequence[Call]) -> list[Term]:
        terms = []
        for self._number, self._call in enumerate(calls, 1):
            terms.append(TERMS[self._call.function].learn(self._call, self))
        return terms

    def ordered(self, variable: Node) -> Factor:
        labels = self.coder.labels_of(variable)
        if labels.type == "text" and not self.coder.is_declared(variable):
            raise DataError(
                f"{quote(variable.label)} has no known order of levels, which {quote(self._call)} needs: it has "
                f"{listing(labels.levels)}. Declare its `levels` in `factors`, from the lowest to the highest.",
                code="invalid_term",
                column=variable.label,
            )
        factor = self.coder.predictor(Call("factor", (unfactored(variable),)))
        assert factor is not None
        return factor

    def reserve(self, columns: int) -> None:
        self._layout.count(columns, str(self._call))

    def spread(self, column: Array) -> float:
        self._X = np.column_stack([self._X, column])
        centre = np.average(self._X, axis=0, weights=self._weights)
        varying = np.append(np.ptp(self._X[:, :-1], axis=0) > 0, True)
        R, lengths = scaled_triangle(self._X[:, varying], centre[varying], self._weights)
        # The columns before it may span the constant, so their own triangle may be singular.
        left = np.linalg.norm(R[:, -1] - R[:, :-1] @ np.linalg.lstsq(R[:, :-1], R[:, -1], rcond=ALIASED)[0])
        if left < 100 * ALIASED:
            raise DataError(
                f"{quote(self._call)} holds a trend that other terms have too, so the data cannot tell them apart. "
                "Take its variable out of those.",
                code="aliased_columns",
                columns=[str(self._call)],
            )
        return float(left * lengths[-1] / np.sqrt(len(column) if self._weights is None else self._weights.sum()))

    def block[B: ParameterBlock](
        self, kind: type[B], prefix: str, label: str, default: Prior, *, size: int = 1, class_: str = "", coef: str = ""
    ) -> B:
        address = replace(self._address, class_=class_ or prefix, coef=coef or label)
        prior = self._priors.choose(address, tidied(default), default.lower, default.upper)
        if prior.is_joint and len(prior.arguments) not in (1, size):
            raise PriorError(f"{prior} for {address} needs one number, or {size}: one for each parameter.")
        name = self._name(f"{prefix}_{qualified(self._dpar, label)}", f"a parameter of {quote(self._call)}")
        return kind(
            key=f"{prefix}_{self._key}_{self._number}",
            meaning=f"of `{self._call.function}()`, term {self._number} of {self._key}",
            names=(name,) if size == 1 else tuple(f"{name}[{k + 1}]" for k in range(size)),
            addresses=(address,) * size,
            priors=(prior,) * size,
        )

    def penalty(self, label: str, count: int, scale: float, *, coef: str) -> Penalty:
        sd = self.block(Interval, "sds", label, Prior("student_t", (3, 0, scale), lower=0), coef=coef)
        name = self._name(f"s_{qualified(self._dpar, label)}", f"the bends of {quote(self._call)}", scope=Grouping)
        return Penalty(name=name, key=f"s_{self._key}_{self._number}", count=count, sd=sd)
