"""Whether a default prior is pulling against the data. A prior that was given is the user's to choose."""

from collections.abc import Sequence

import numpy as np

from stanchion.model.draws import Draws
from stanchion.model.parameters.bounds import unconstrain
from stanchion.model.predictor import Coefficient
from stanchion.model.prior_scale import on_prior_scale
from stanchion.schemas.common import Notice
from stanchion.stan_models.pilot.scoring import Pilot, PilotFailed, run_pilot
from stanchion.wording import listing

MOST_PULL = 1  # standard errors
TAIL = 0.005  # of a prior, on either side


def overruled_coefficients(pilot: Pilot, data_led: Pilot) -> list[Notice]:
    """Those that move by over a standard error when the default priors are taken away.

    The draws cannot show this: a prior that has won outright leaves them at its own centre. Under separation the
    standard error grows faster than the estimate, so a prior that only keeps a coefficient finite is no conflict.
    """
    system = pilot.system
    defaults = [p for p, part in enumerate(system.free) if isinstance(part, Coefficient) and not part.prior.given]
    reported = np.eye(len(pilot.theta))
    for predictor in system.model.predictors:
        if block := system.model.coefficient_blocks.get(predictor.dpar):
            place = system.places[block.key]
            reported[place, place] = predictor.from_standard[1][np.ix_(block.free, block.free)]
    reported = reported[defaults]

    def moved(held: Pilot, other: Pilot) -> list[str]:
        pulls = np.abs(reported @ (other.theta - held.theta)) / np.linalg.norm(reported @ other.errors, axis=1)
        return [system.free[defaults[n]].name for n in np.argsort(-pulls) if pulls[n] > MOST_PULL]

    if not moved(pilot, data_led):
        return []
    # That fit lacked the given priors too, and both were rough.
    try:
        held = run_pilot(system, pilot.as_start(), tolerance=0.02)
        other = run_pilot(system, data_led.as_start(), flat=defaults, tolerance=0.02)
    except PilotFailed:
        return []
    return _conflict(moved(held, other)) if other.log_likelihood > held.log_likelihood else []


def strained_scales(draws: Draws) -> list[Notice]:
    """Sds and other bounded parameters that lie far out in their default prior, and would move if it were flat.

    The move is judged by its first derivative, the covariance of the parameter with its log prior. As under
    separation, a prior that only keeps a parameter finite is no conflict.
    """
    names, model = [], draws.model
    limitless = {scalar.name for scalar in model.scalars if model.parameter(scalar.dpar).may_be_infinite}
    for name, values in on_prior_scale(draws).items():
        prior = model.priors[name]
        if prior.given or not prior.is_bounded or prior.distribution in ("uniform", "beta") or not np.ptp(values):
            continue
        lower, upper = prior.quantile(np.array([TAIL, 1 - TAIL]))
        if not lower < np.median(values) < (np.inf if name in limitless else upper):
            x = unconstrain(np.maximum(values, np.nextafter(prior.bounds[0], np.inf)), prior)
            names += [name] * bool(abs(np.cov(x, prior.log_density(values))[0, 1]) > MOST_PULL * x.std())
    return _conflict(names)


def _conflict(names: Sequence[str]) -> list[Notice]:
    message = (
        f"The default prior pulls {listing(names)} against the data, by more than a standard error. Do not rely on the "
        "estimates. Give a wider prior, or transform a column that is very skewed."
    )
    return [Notice(code="prior_conflict", message=message)] if names else []
