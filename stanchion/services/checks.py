"""Hold a fit's predictions against its data."""

from dataclasses import replace
from typing import Literal

import numpy as np

from stanchion.arrays import Array, members
from stanchion.errors import require_within
from stanchion.model.draws import Draws
from stanchion.posterior.blocks import thinned
from stanchion.posterior.checks import check, default_statistics, read_statistic, replicate
from stanchion.posterior.limits import CHECKED_VALUES, require_returnable
from stanchion.posterior.overlap import overlap_rows
from stanchion.posterior.parts import partition
from stanchion.posterior.predictions import scale_notices
from stanchion.posterior.rows import Answer, posterior_rows
from stanchion.posterior.streams import stream
from stanchion.schemas.checks import ChecksRequest, OverlapRequest
from stanchion.schemas.common import Notice
from stanchion.services.estimates import affordable_draws
from stanchion.services.fitted import Fitted
from stanchion.services.predictions import seed_of
from stanchion.stan_models.prior_draws import prior_draws

type Source = Literal["posterior", "prior"]


def checks(fitted: Fitted, request: ChecksRequest) -> Answer:
    model, design = fitted.model, fitted.design
    texts = request.statistics or default_statistics(model)
    statistics = [read_statistic(text, model, fitted.used) for text in texts]
    parts = partition(request.by, model, fitted.used)
    entries = parts.count * len(texts)
    draws, notices = affordable_draws(fitted.draws, max(design.rows, entries), least=200)
    require_within(entries * draws.count, CHECKED_VALUES, "values of statistics", "Ask for fewer, or by fewer groups.")
    require_returnable(entries, len(request.probs), min(request.draws or 0, draws.count))
    rng = stream(seed_of(fitted, request.seed), "replicates")
    if design.response.censoring is not None and design.response.censoring.any():
        if request.source == "prior" or model.prior_only:  # the priors would fill the data with wild values
            design = replace(design, response=replace(design.response, censoring=None))
            how = "`observed` takes each censored response at the value where it was censored."
        else:
            how = "In each draw the data's censored responses are filled in, and `observed` is a mean over draws."
        notices.append(Notice(code="censored_rows", message=f"Replicates are not censored. {how}"))
    found = check(_from(request.source, draws, rng), design, statistics, members(parts.index), rng)
    if gaps := int(np.isnan(found.replicated).sum()):
        message = (
            f"{gaps:,} of the {found.replicated.size:,} replicated statistics are left out: too few rows vary, or a "
            "draw takes a parameter outside its range."
        )
        notices.append(Notice(code="undefined_draws", message=message))
    part = np.arange(entries) // len(texts)
    rows = posterior_rows(
        found.replicated,
        request,
        {"statistic": texts * parts.count, "observed": found.observed, "p_value": found.p_value},
        data={name: column.gather(part) for name, column in parts.columns.items()},
        draws=request.draws,
    )
    return Answer(rows, (*notices, *scale_notices(model)))


def replicates(fitted: Fitted, count: int, source: Source = "posterior", seed: int | None = None) -> Array:
    """At most `count` data sets that the model could have given, as (rows, data sets)."""
    rng = stream(seed_of(fitted, seed), "replicates")
    return replicate(_from(source, thinned(fitted.draws, count), rng), fitted.design, rng)


def overlap(fitted: Fitted, request: OverlapRequest) -> Answer:
    return overlap_rows(fitted.draws, fitted.used, fitted.design.response, request)


def _from(source: Source, draws: Draws, rng: np.random.Generator) -> Draws:
    if source == "posterior" or draws.model.prior_only:
        return draws
    return prior_draws(draws.model, 1, draws.count, int(rng.integers(2**31)))
