"""The terms that bring parameters of their own to a linear predictor. Each is one file, listed here."""

from typing import get_args

from stanchion.model.terms.base import Term
from stanchion.model.terms.monotonic import Monotonic
from stanchion.model.terms.smooth import Smooth

AnyTerm = Smooth | Monotonic
TERMS: dict[str, type[Term]] = {function: term for term in get_args(AnyTerm) for function in term.functions}
