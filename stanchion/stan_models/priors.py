"""Priors in Stan. Every program has `b_<dpar>` or `z_<dpar>`, the family's scalars by name, and `sd_<grouping>`."""

from collections.abc import Sequence
from itertools import groupby
from math import lgamma

import numpy as np

from stanchion.model.distributions import Prior
from stanchion.model.prior_scale import standard_priors
from stanchion.model.spec import Model
from stanchion.stan_models.source import Source, sampled_name


def add_priors(source: Source, model: Model) -> None:
    """Of all but the correlations and group effects, whose form differs from program to program."""
    source.add("model", "// priors")
    for predictor in model.predictors:
        _vector_prior(source, sampled_name(model, predictor), standard_priors(predictor))
    for scalar in model.scalars:
        _prior(source, scalar.dpar, scalar.dpar, [scalar.prior])
    for g, grouping in enumerate(model.groupings, 1):
        _vector_prior(source, f"sd_{g}", [effect.prior for effect in grouping.effects])
    # Thresholds share one prior, and k independent draws of it are in order once in k! times.
    source.constant += lgamma(1 + sum(parameter.threshold for parameter in model.family.parameters))


def constant(source: Source, name: str, prior: Prior) -> str:
    return source.data(f"fixed_{name}", float(prior.arguments[0]))


def bounds(source: Source, name: str, prior: Prior) -> dict[str, str]:
    """The Stan expressions for whichever of `lower` and `upper` the prior has."""
    limits = {"lower": prior.lower, "upper": prior.upper}
    return {
        side: "0" if limit == 0 else source.data(f"{side}_{name}", float(limit))
        for side, limit in limits.items()
        if limit is not None
    }


def _vector_prior(source: Source, name: str, priors: Sequence[Prior]) -> None:
    """One statement for each run of elements that share a distribution."""
    first = 1
    for _, group in groupby(priors, lambda prior: prior.distribution):
        run = list(group)
        elements = f"{first}:{first + len(run) - 1}" if len(run) > 1 else first
        _prior(source, f"{name}[{elements}]", f"{name}_{first}", run)
        first += len(run)


def _prior(source: Source, variable: str, name: str, priors: list[Prior]) -> None:
    if priors[0].is_constant:
        return
    table = np.array([prior.arguments for prior in priors], dtype=float).T  # (arguments, priors)
    if len(priors) == 1:
        source.data(f"prior_{name}", table[:, 0])
        arguments = [f"prior_{name}[{a}]" for a in range(1, len(table) + 1)]
    else:
        arguments = [source.data(f"prior_{name}_{a}", row) for a, row in enumerate(table, 1)]
    source.add("model", f"target += {priors[0].distribution}{source.suffix()}({variable} | {', '.join(arguments)});")
    if source.normalised:
        source.constant -= sum(np.log(prior.mass) for prior in priors)
