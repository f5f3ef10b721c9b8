"""`s(x, k)`: a thin-plate regression spline (Wood 2003), as a straight line plus penalised bends.

The basis has the scale that mgcv gives it, so that a prior means what it does in brms.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import eigsh

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.formula.arithmetic import constant
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Call, Node, Text
from stanchion.model.coding import Coder
from stanchion.model.distributions import Prior
from stanchion.model.matrix import Matrix
from stanchion.model.names import squeezed
from stanchion.model.parameters.interval import Interval
from stanchion.model.terms.base import Penalty, Term, TermBuilder
from stanchion.wording import quote

USUAL_K, MOST_K = 10, 200
MOST_KNOTS = 2000  # Of more distinct values, so many are taken, evenly spaced in rank.


@dataclass(frozen=True, kw_only=True)
class Smooth(Term):
    functions = ("s",)
    kind: Literal["smooth"] = "smooth"
    label: str
    centre: float
    unit: float
    knots: Matrix  # (knots,), about the centre and in that unit
    weights: Matrix  # (knots + 2, columns): of each knot's cubic, of 1 and of x
    line: Interval
    bends: Penalty

    @classmethod
    def learn(cls, call: Call, builder: TermBuilder) -> Self:
        variable, k = _arguments(call)
        x, label = builder.coder.frame.numbers(variable), f"s{squeezed(variable.label)}_1"
        if len(distinct := np.unique(x)) < k:
            advice = (
                f"Write {quote(f's({variable}, k = {len(distinct)})')}." if len(distinct) > 2 else "Leave `s()` out."
            )
            raise DataError(
                f"{quote(call)} needs {k} distinct values, and {quote(variable.label)} has {len(distinct)}. {advice}",
                code="invalid_term",
                column=variable.label,
            )
        builder.reserve(k - 1)
        centre, unit = float(x.mean()), float(x.std())
        knots = distinct[np.linspace(0, len(distinct) - 1, min(len(distinct), MOST_KNOTS)).round().astype(int)]
        x, knots = (x - centre) / unit, (knots - centre) / unit
        weights = _thin_plate(x, knots, k)
        line, *bends = _evaluate(x, knots, weights).T
        # The line may have to make up for a slope in the bends, so its prior has heavy tails.
        slope = Prior("student_t", (3, 0, builder.width / builder.spread(line)))
        # The bends' sizes fall steeply, and a curve that is made of the middle ones must be in reach.
        usual_bend = float(np.exp(np.log(np.std(bends, axis=1)).mean()) * np.sqrt(k - 2))
        return cls(
            variables=(str(variable),),
            label=variable.label,
            centre=centre,
            unit=unit,
            knots=Matrix.of(knots),
            weights=Matrix.of(weights),
            line=builder.block(Interval, "bs", label, slope, class_="b"),
            bends=builder.penalty(label, k - 2, builder.width / usual_bend, coef=str(call)),
        )

    @property
    def unpenalised(self) -> int:
        return 1

    def columns(self, coder: Coder) -> Array:
        x = (coder.frame.numbers(parse(self.variables[0])) - self.centre) / self.unit
        return _evaluate(x, self.knots.values, self.weights.values)

    def coefficients(self, *values: Array) -> Array:
        return values[0]

    def stan(self, *blocks: str) -> str:
        return blocks[0]

    def describe(self) -> str:
        return f"a smooth curve in {quote(self.label)}"


def _arguments(call: Call) -> tuple[Node, int]:
    options = dict(call.keywords)
    if len(call.arguments) != 1 or options.keys() - {"k", "bs"} or options.get("bs", Text("tp")) != Text("tp"):
        raise call.place.error("`s()` takes one variable and `k`, and is a thin-plate spline.", code="unsupported")
    k = constant(options["k"]) if "k" in options else USUAL_K
    if not (k == -1 or (3 <= k <= MOST_K and k % 1 == 0)):
        raise options["k"].place.error(f"`k` must be a whole number from 3 to {MOST_K}.")
    return call.arguments[0], USUAL_K if k == -1 else int(k)


def _thin_plate(x: Array, knots: Array, k: int) -> Array:
    """The weights of a line that is 0 on average, and of k - 2 such bends whose penalty is their sum of squares."""
    # The k leading eigenvectors of the full spline, combined so that the curve is straight beyond the knots.
    kernel = np.abs(knots[:, None] - knots) ** 3
    values, vectors = eigsh(kernel, k, v0=np.cos(np.arange(len(knots)))) if len(knots) > 10 * k else linalg.eigh(kernel)
    leading = np.sort(np.argsort(-np.abs(values))[:k])
    values, vectors = values[leading], vectors[:, leading]
    natural = linalg.qr(vectors.T @ np.c_[np.ones(len(knots)), knots])[0][:, :1:-1]
    weights = linalg.block_diag(vectors @ natural, np.eye(2))
    penalty = linalg.block_diag(natural.T * values @ natural, np.zeros((2, 2)))

    # mgcv gives each column a mean square of 1, and the penalty the size of the columns.
    X = _evaluate(x, knots, weights)
    sizes = np.sqrt(np.mean(X**2, axis=0))
    X, weights, penalty = X / sizes, weights / sizes, penalty / np.outer(sizes, sizes)
    penalty *= np.linalg.norm(X, np.inf) ** 2 / np.linalg.norm(penalty, 1)

    # The curve sums to 0 over the rows, and each column is then an eigenvector of the penalty.
    centred = linalg.null_space(X.sum(axis=0)[None])
    stiffness, axes = linalg.eigh(centred.T @ penalty @ centred)
    change = centred @ axes / np.sqrt(np.r_[1, stiffness[1:]])
    line, *bends = (X @ change).T
    if k > 3:  # the line is as large as the average bend, and rises with x
        change[:, 0] *= np.sqrt(np.mean(np.square(bends)) / np.mean(line**2))
    change[:, 0] *= np.sign(line @ x)
    result: Array = weights @ change
    return result


def _evaluate(x: Array, knots: Array, weights: Array) -> Array:
    """Between two knots the curve is one cubic, so the time does not grow with the rows times the knots."""
    pieces = []
    for power, factor in enumerate((1, -3, 3, -1)):  # of (x - knot)^3, where the knots above x count negatively
        below = np.cumsum(np.vstack([np.zeros(weights.shape[1]), factor * knots[:, None] ** power * weights[:-2]]), 0)
        pieces.append(2 * below - below[-1])
    piece, X = np.searchsorted(knots, x), np.zeros((len(x), weights.shape[1]))
    for coefficients in pieces:
        X = X * x[:, None] + coefficients[piece]
    result: Array = X + weights[-2] + x[:, None] * weights[-1]
    return result
