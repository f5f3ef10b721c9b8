"""What a Bayes factor owes to the priors: the same model with narrower or wider ones, and where two models differ."""

from collections.abc import Sequence
from dataclasses import replace

from stanchion.model.distributions import DISTRIBUTIONS, Prior
from stanchion.model.spec import Model


def widened(model: Model, factor: float) -> Model:
    """The model with the scale of every prior that has one multiplied by `factor`."""
    free_ends = {"b": "both", "sd": "upper", "sds": "upper"}
    return model.with_priors(lambda _, class_, prior: _widened(prior, factor, free_ends.get(class_)))


def differing_defaults(models: Sequence[Model]) -> list[str]:
    """Parameters that have a default prior in some model, and another prior or no place in another."""

    def meaning(prior: Prior | None) -> Prior | None:
        return prior and replace(prior, given=True)

    return list(
        dict.fromkeys(
            name
            for model in models
            for name, prior in model.priors.items()
            if not (prior.given or prior.is_constant)
            and any(meaning(other.priors.get(name)) != meaning(prior) for other in models)
        )
    )


def _widened(prior: Prior, factor: float, free_ends: str | None) -> Prior:
    """`free_ends` says which ends of a uniform prior may move without leaving the parameter's own range."""
    if prior.distribution == "uniform" and free_ends and prior.bounds == prior.arguments:
        lower, upper = prior.bounds
        anchor = (lower + upper) / 2 if free_ends == "both" else lower
        lower, upper = anchor + factor * (lower - anchor), anchor + factor * (upper - anchor)
        return replace(prior, arguments=(lower, upper), lower=lower, upper=upper)
    if prior.distribution not in DISTRIBUTIONS:
        return prior
    multipliers = {"scale": factor, "rate": 1 / factor}
    named = zip(DISTRIBUTIONS[prior.distribution].arguments, prior.arguments, strict=True)
    return replace(prior, arguments=tuple(value * multipliers.get(name, 1) for name, value in named))
