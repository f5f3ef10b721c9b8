"""The priors that a request gives, and the parameters to which each applies."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from stanchion.errors import FormulaError, PriorError
from stanchion.formula.arithmetic import constant
from stanchion.formula.parse import parse
from stanchion.formula.syntax import Call, Node
from stanchion.model.distributions import DISTRIBUTIONS, Prior
from stanchion.model.names import brms_spelling, response_name
from stanchion.model.parameters.block import PriorAddress
from stanchion.schemas.model import PriorRequest
from stanchion.wording import join, listing, nearest, quote, suggest

_ARGUMENTS = {name: distribution.arguments for name, distribution in DISTRIBUTIONS.items()}
_ARGUMENTS |= {"lkj": ("shape",), "dirichlet": ("concentration",), "constant": ("value",)}
_OF_ANY_SIGN = ("location", "lower limit", "upper limit", "value")
_OTHER_NAMES = {"lkj_corr": "lkj", "lkj_corr_cholesky": "lkj"}


def parse_prior(text: str) -> Prior:
    """`normal(0, 1)`, whose arguments may be arithmetic: `normal(log(300), 0.5)`."""
    try:
        if not text.strip():
            raise PriorError("A prior cannot be empty or flat. Give a wide one, or leave it out for the default.")
        return _read(parse(text))
    except FormulaError as error:
        raise PriorError(error.detail, code=None, **error.fields) from None


def _read(node: Node) -> Prior:
    if node == Call("std_normal"):
        return Prior("normal", (0.0, 1.0), given=True)
    if not isinstance(node, Call):
        raise node.place.error("A prior is a distribution with its arguments, such as `normal(0, 1)`.")
    name = _OTHER_NAMES.get(node.function, node.function)
    if name not in _ARGUMENTS:
        half = "A prior on a positive parameter is cut at 0 for you. " if name.lower().startswith("half") else ""
        raise node.place.error(f"There is no prior {quote(name)}. {half}{suggest(name, _ARGUMENTS, 'priors')}")
    meanings = _ARGUMENTS[name]
    match node:
        case Call("dirichlet", (Call("c", each),)) if each:
            node, meanings = replace(node, arguments=each), meanings * len(each)
    if node.keywords or len(node.arguments) != len(meanings):
        raise node.place.error(f"Write `{name}({', '.join(meanings)})`: the numbers alone, in that order.")
    values = tuple(map(constant, node.arguments))
    for argument, meaning, value in zip(node.arguments, meanings, values, strict=True):
        if not np.isfinite(value) or (value <= 0 and meaning not in _OF_ANY_SIGN):
            need = "finite" if meaning in _OF_ANY_SIGN else "finite and above 0"
            raise argument.place.error(f"The {meaning} of `{name}` must be {need}.")
    if name == "uniform" and values[0] >= values[1]:
        raise node.place.error("The lower limit of `uniform` must be below its upper limit.")
    return Prior(name, values, given=True)


class GivenPriors:
    """Is asked for each parameter's prior in turn, and at the end knows which of the request's matched none."""

    def __init__(self, requests: Sequence[PriorRequest], main: Sequence[str]) -> None:
        self._main = main
        self._priors: dict[PriorAddress, Prior] = {}
        self._matched: dict[PriorAddress, set[str | None]] = {}  # for each given prior, the coefficients that it met
        self._targets: dict[PriorAddress, None] = {}
        for request in requests:
            dpar = None if request.dpar == "mu" else request.dpar
            target = PriorAddress(
                request.class_,
                dpar or None,
                request.group or None,
                request.coef or None,
                response_name(request.resp or "") or None,
            )
            if target in self._priors:
                raise PriorError(f"Two priors are given for {target}. Keep one.")
            self._priors[target] = _checked(request)

    def choose(
        self, target: PriorAddress, default: Prior, lower: float | None = None, upper: float | None = None
    ) -> Prior:
        """The narrowest prior that was given, or else the default; cut to the range that the parameter can have."""
        self._targets[target] = None
        matches = self._matches(target) if self._priors else []
        for match in matches:
            self._matched.setdefault(match, set()).add(target.coef)
        prior = self._priors[matches[0]] if matches else default
        if (prior.is_joint or default.is_joint) and prior.distribution != default.distribution:
            takes = f"takes `{default.distribution}()`" if default.is_joint else f"takes no `{prior.distribution}()`"
            raise PriorError(f"{prior} cannot serve class {quote(target.class_)}, which {takes}.")
        return _resolved(prior, target, lower, upper)

    def given(self, target: PriorAddress) -> Prior | None:
        return next((self._priors[match] for match in self._matches(target)), None) if self._priors else None

    def check_all_matched(self) -> None:
        for asked, prior in self._priors.items():
            if asked not in self._matched:
                raise self._unmatched(asked, prior)
            if asked.coef is not None and len(coefs := self._matched[asked]) > 1:
                raise PriorError(
                    f"The prior for {asked} could mean {listing(sorted(map(str, coefs)), last='or')}. "
                    "Put the one that you mean in backticks."
                )

    def _matches(self, target: PriorAddress) -> list[PriorAddress]:
        """The narrowest first: a coefficient, then a group, then one of several main parameters, then a response."""
        dpars = [target.dpar, None] if target.dpar in self._main else [target.dpar]
        keys = (
            PriorAddress(target.class_, d, g, c, r)
            for c, g, d, r in product(_spellings(target.coef), _spellings(target.group), dpars, (target.resp, None))
        )
        return [key for key in dict.fromkeys(keys) if key in self._priors]

    def _unmatched(self, asked: PriorAddress, prior: Prior) -> PriorError:
        targets = list(self._targets)
        hint = ""
        for field in ("class_", "resp", "dpar", "group", "coef"):
            if (value := getattr(asked, field)) is not None:
                names = {name for target in targets if (name := getattr(target, field)) is not None}
                if value not in names and (meant := nearest(value, sorted(names))):
                    hint = f" Did you mean {quote(meant)}?"
        if asked.class_ == "cor" and asked.dpar:
            hint = " Class `cor` takes no `dpar`: it covers every block of correlations."
        alike_first = sorted(targets, key=lambda target: target.class_ != asked.class_)
        return PriorError(
            f"The prior {prior} for {asked} matches no parameter.{hint} A prior can name, or take in more widely: "
            f"{join(map(str, alike_first), most=40)}.",
            targets=[str(target) for target in alike_first[:500]],
        )


def _spellings(name: str | None) -> list[str | None]:
    """The ways to address a name, from the most exact to leaving it out."""
    return [None] if name is None else [f"`{name}`", name, name.replace(" ", ""), brms_spelling(name), None]


def _checked(request: PriorRequest) -> Prior:
    prior = replace(parse_prior(request.prior), lower=request.lb, upper=request.ub)
    if prior.is_bounded and prior.distribution not in DISTRIBUTIONS:
        raise PriorError(f"{prior} takes no `lb` or `ub`.")
    return prior


def _resolved(prior: Prior, target: PriorAddress, lower: float | None, upper: float | None) -> Prior:
    low, high = -np.inf if lower is None else lower, np.inf if upper is None else upper
    within = f"{target} lies between {low:.8g} and {high:.8g}"
    if prior.is_constant and prior.given and not low < prior.arguments[0] < high:
        raise PriorError(f"{prior} is out of range: {within}, and not at either end.")
    if prior.distribution not in DISTRIBUTIONS:
        return prior
    support = prior.support if prior.distribution not in ("normal", "student_t") else (low, high)  # SciPy is slow
    lows, highs = zip((low, high), prior.bounds, support, strict=True)
    lower, upper = (float(bound) if np.isfinite(bound) else None for bound in (max(lows), min(highs)))
    resolved = replace(prior, lower=lower, upper=upper)
    if prior.given and resolved.is_bounded and not (max(lows) < min(highs) and resolved.mass > 0):
        bounds = f" with bounds {prior.bounds[0]:.8g} and {prior.bounds[1]:.8g}" if prior.is_bounded else ""
        raise PriorError(f"{prior}{bounds} gives no probability to any possible value: {within}.")
    return resolved
