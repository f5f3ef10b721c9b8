"""Priors in Stan. Every program has `b_<dpar>` or `z_<dpar>`, the family's scalars by name, and `sd_<grouping>`."""

from collections.abc import Sequence
from itertools import groupby
from math import lgamma

import numpy as np

from stanchion.model.distributions import Prior
from stanchion.model.prior_scale import standard_priors
from stanchion.model.spec import Model
from stanchion.model.stan_writer import StanWriter, sampled_name


def add_priors(stan: StanWriter, model: Model) -> None:
    """Of all but the correlations and group effects, whose form differs from program to program."""
    stan.add("model", "// priors")
    for predictor in model.predictors:
        _vector_prior(stan, sampled_name(model, predictor), standard_priors(predictor))
    for scalar in model.scalars:
        _prior(stan, scalar.dpar, scalar.dpar, [scalar.prior])
    for g, grouping in enumerate(model.groupings, 1):
        _vector_prior(stan, f"sd_{g}", [effect.prior for effect in grouping.effects])
    # Thresholds share one prior, and k independent draws of it are in order once in k! times.
    stan.constant += lgamma(1 + sum(parameter.threshold for parameter in model.family.parameters))


def constant(stan: StanWriter, name: str, prior: Prior) -> str:
    return stan.data(f"fixed_{name}", float(prior.arguments[0]))


def bounds(stan: StanWriter, name: str, prior: Prior) -> dict[str, str]:
    """The Stan expressions for whichever of `lower` and `upper` the prior has."""
    limits = {"lower": prior.lower, "upper": prior.upper}
    return {
        side: "0" if limit == 0 else stan.data(f"{side}_{name}", float(limit))
        for side, limit in limits.items()
        if limit is not None
    }


def _vector_prior(stan: StanWriter, name: str, priors: Sequence[Prior]) -> None:
    """One statement for each run of elements that share a distribution."""
    first = 1
    for _, group in groupby(priors, lambda prior: prior.distribution):
        run = list(group)
        elements = f"{first}:{first + len(run) - 1}" if len(run) > 1 else first
        _prior(stan, f"{name}[{elements}]", f"{name}_{first}", run)
        first += len(run)


def _prior(stan: StanWriter, variable: str, name: str, priors: list[Prior]) -> None:
    if priors[0].is_constant:
        return
    table = np.array([prior.arguments for prior in priors], dtype=float).T  # (arguments, priors)
    if len(priors) == 1:
        stan.data(f"prior_{name}", table[:, 0])
        arguments = [f"prior_{name}[{a}]" for a in range(1, len(table) + 1)]
    else:
        arguments = [stan.data(f"prior_{name}_{a}", row) for a, row in enumerate(table, 1)]
    stan.add("model", f"target += {priors[0].distribution}{stan.suffix()}({variable} | {', '.join(arguments)});")
    if stan.normalised:
        stan.constant -= sum(np.log(prior.mass) for prior in priors)
