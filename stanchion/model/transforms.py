"""Functions of a whole column. Each learns constants from the fitted rows, and applies them to any rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.arithmetic import constant
from stanchion.formula.syntax import Call, Name, Node
from stanchion.wording import quote

MAX_DEGREE = 20
MAX_KNOTS = 200


@dataclass(frozen=True)
class Options:
    """The arguments of a call that follow its column."""

    call: Call
    given: Mapping[str, Node]

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(constant(self.given[name])) if name in self.given else default

    def whole(self, name: str, default: int, least: int, most: int) -> int:
        value = constant(self.given[name]) if name in self.given else default
        self.require(least <= value <= most and value == int(value), f"a whole `{name}` from {least} to {most}")
        return int(value)

    def numbers(self, name: str) -> Array:
        node = self.given[name]
        items = node.arguments if isinstance(node, Call) and node.function == "c" else (node,)
        return np.sort([constant(item) for item in items])

    def require(self, condition: object, need: str) -> None:
        if not condition:
            raise self.call.place.error(f"{quote(self.call)} needs {need}.")


@dataclass(frozen=True)
class Transform:
    arguments: tuple[str, ...]  # after the column, as R names them
    learn: Callable[[Array, Options], list[float]]
    apply: Callable[[Array, Array, Options], Array]  # gives (rows,) or, for a basis, (rows, columns)


def _learn_scale(x: Array, options: Options) -> list[float]:
    """`center` and `scale` are each TRUE, FALSE or a number. As in R, the default divisor is taken about the centre."""

    def setting(name: str, default: float, off: float) -> float:
        if name in options.given and not isinstance(options.given[name], Name):
            return constant(options.given[name])
        return default if options.flag(name, True) else off

    centre = setting("center", float(np.mean(x)), 0)
    scale = setting("scale", float(np.sqrt(np.sum(np.square(x - centre)) / max(len(x) - 1, 1))), 1)
    options.require(scale > 1e-14 * abs(centre), "a column that varies")
    return [centre, scale]


def learn_polynomials(x: Array, degree: int) -> list[float]:
    """The three-term recurrence of the polynomials orthonormal on x (Stieltjes): a shift and a norm for each degree."""
    constants = [float(np.sqrt(len(x)))]
    before, current = np.zeros(len(x)), np.full(len(x), 1 / constants[0])
    for _ in range(degree):
        shift = float(x @ np.square(current))
        following = (x - shift) * current - constants[-1] * before
        constants += [shift, float(np.linalg.norm(following))]
        before, current = current, following / constants[-1]
    return constants


def polynomials(x: Array, constants: Array) -> Array:
    columns = [np.zeros(len(x)), np.full(len(x), 1 / constants[0])]
    for last_norm, shift, norm in zip(constants[:-1:2], constants[1::2], constants[2::2], strict=True):
        columns.append(((x - shift) * columns[-1] - last_norm * columns[-2]) / norm)
    return np.array(columns[2:]).T


def _learn_poly(x: Array, options: Options) -> list[float]:
    degree = options.whole("degree", 1, 1, MAX_DEGREE)
    options.require(len(np.unique(x)) > degree, f"a column with more than {degree} distinct values")
    return [degree] if options.flag("raw") else learn_polynomials(x, degree)


def _poly(x: Array, constants: Array, options: Options) -> Array:
    return x[:, None] ** np.arange(1, constants[0] + 1) if options.flag("raw") else polynomials(x, constants)


def _learn_knots(x: Array, options: Options, without_knots: int) -> list[float]:
    """All knots, rising, the two at the boundary included. `without_knots` is the df of a basis with no inner knot."""
    ends = options.numbers("Boundary.knots") if "Boundary.knots" in options.given else np.array([x.min(), x.max()])
    inside = x[(x >= ends[0]) & (x <= ends[-1])] if len(ends) == 2 else x[:0]
    options.require(len(inside) and np.isfinite(ends).all(), "two `Boundary.knots` with data between them")
    if "knots" in options.given:
        inner = options.numbers("knots")
    else:
        least = without_knots + options.flag("intercept")
        count = options.whole("df", least, least, MAX_KNOTS) - least
        inner = np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])
    knots = np.concatenate([ends[:1], inner, ends[1:]])
    options.require(
        np.all(np.diff(knots) > 0) and len(inner) <= MAX_KNOTS,
        "distinct knots within the column's range. Lower `df`, or give `knots = c(...)`",
    )
    return [float(knot) for knot in knots]


def _b_splines(knots: Array, degree: int) -> Callable[..., Array]:
    """A function of x and the order of a derivative. Past the boundary, the outer polynomials run on."""
    from scipy.interpolate import BSpline  # slow to import, and few models need it

    padded = np.pad(knots, degree, mode="edge")
    basis: Callable[..., Array] = BSpline(padded, np.eye(len(padded) - degree - 1), degree)
    return basis


def _degree(options: Options) -> int:
    return options.whole("degree", 3, 1, MAX_DEGREE)


def _bs(x: Array, knots: Array, options: Options) -> Array:
    return _b_splines(knots, _degree(options))(x)[:, 0 if options.flag("intercept") else 1 :]


def _ns(x: Array, knots: Array, options: Options) -> Array:
    """Cubic B-splines, combined to have no curvature at the boundary, and straight beyond it."""
    splines, first = _b_splines(knots, 3), 0 if options.flag("intercept") else 1
    inside = np.clip(x, knots[0], knots[-1])
    basis = splines(inside) + splines(inside, 1) * (x - inside)[:, None]
    curvature = splines(knots[[0, -1]], 2)[:, first:]
    natural: Array = basis[:, first:] @ np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return natural


def _statistic(function: Callable[[Array], np.floating]) -> Transform:
    return Transform(("na.rm",), lambda x, _: [float(function(x))], lambda x, value, _: np.full(len(x), value[0]))


TRANSFORMS = {
    "scale": Transform(("center", "scale"), _learn_scale, lambda x, constants, _: (x - constants[0]) / constants[1]),
    "poly": Transform(("degree", "raw"), _learn_poly, _poly),
    "bs": Transform(
        ("df", "knots", "degree", "intercept", "Boundary.knots"),
        lambda x, options: _learn_knots(x, options, _degree(options)),
        _bs,
    ),
    "ns": Transform(
        ("df", "knots", "intercept", "Boundary.knots"), lambda x, options: _learn_knots(x, options, 1), _ns
    ),
    "mean": _statistic(np.mean),
    "median": _statistic(np.median),
    "sd": _statistic(lambda x: np.sqrt(np.var(x) * len(x) / max(len(x) - 1, 1))),
    "min": _statistic(np.min),
    "max": _statistic(np.max),
}


def split_call(call: Call) -> tuple[Node, Options]:
    """A transform's column, and its other arguments."""
    given = call.bind("x", *TRANSFORMS[call.function].arguments)
    return given.pop("x"), Options(call, given)
