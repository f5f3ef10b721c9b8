"""The slope of a transformed response, by which its density is carried back to the scale of its column."""

import numpy as np

from stanchion.arrays import Array
from stanchion.formula.arithmetic import evaluate
from stanchion.formula.syntax import Binary, Call, Name, Node, Unary
from stanchion.model.frame import Frame, names_in
from stanchion.model.transforms import TRANSFORMS, split_call

_ANALYTIC = {"I", "log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "tanh", "+", "-", "*", "/", "^"}
_LOGITS = {"logit", "qlogis"}


def underlying_column(frame: Frame, node: Node) -> str | None:
    """The first column in a response, if the response rises or falls smoothly with it in every row."""
    column = next(name.name for name in names_in(node) if name.name in frame.sources)
    if isinstance(node, Name):
        return column
    slope, coarser = _slope(frame, node, column, 1e-30), _slope(frame, node, column, 1e-20)
    smooth = np.isfinite(slope).all() and np.allclose(slope, coarser, atol=0)  # sqrt(y) has no slope at 0
    return column if smooth and ((slope > 0).all() or (slope < 0).all()) else None


def log_jacobian(frame: Frame, node: Node, column: str) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(np.abs(_slope(frame, node, column, 1e-30)))


def _slope(frame: Frame, response: Node, column: str, step: float) -> Array:
    """By the complex step, Im f(y + ih) / h, which loses no digits (Squire and Trapp 1998). NaN unless analytic."""

    def resolve(node: Node) -> Array | None:
        if Name(column) not in names_in(node):
            return frame.single(node)
        match node:
            case Name():
                stepped: Array = frame.single(node) + 1j * step
                return stepped
            case Call(function) if function in TRANSFORMS:
                variable, options = split_call(node)
                constants = np.array(frame.constants[str(node)])
                return TRANSFORMS[function].apply(evaluate(variable, resolve), constants, options)
            case Call(function, (argument,)) if function in _LOGITS:
                p = evaluate(argument, resolve)
                log_odds: Array = np.log(p / (1 - p))
                return log_odds
            case Call(name) | Binary(name) | Unary(name) if name not in _ANALYTIC:
                return np.full(frame.rows, np.nan)
        return None

    frame.numbers(response)
    value = evaluate(response, resolve)
    return np.where(np.isnan(value), np.nan, np.imag(value) / step)
