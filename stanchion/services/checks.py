"""Hold a fit's predictions against its data."""

from typing import Literal

import numpy as np

from stanchion.arrays import members
from stanchion.errors import require_within
from stanchion.model.censoring import is_inspected
from stanchion.model.draws import Draws
from stanchion.model.replicates import Replicator
from stanchion.model.response import Response
from stanchion.posterior.limits import CHECKED_VALUES, require_returnable
from stanchion.posterior.parts import partition, with_weight
from stanchion.posterior.predicting.checks import check, read_statistic
from stanchion.posterior.predicting.overlap import overlap_rows
from stanchion.posterior.predicting.predictions import scale_notices
from stanchion.posterior.streams import stream
from stanchion.posterior.summaries.rows import Answer, posterior_rows
from stanchion.schemas.checks import ChecksRequest, OverlapRequest
from stanchion.schemas.common import Notice
from stanchion.services.estimates import affordable_draws
from stanchion.services.fitted import Fitted
from stanchion.services.predictions import seed_of
from stanchion.stan_models.prior_draws import prior_draws

type Source = Literal["posterior", "prior"]


def checks(fitted: Fitted, request: ChecksRequest) -> Answer:
    fitted = fitted.of_response(request.resp)
    model, (table, design) = fitted.model, with_weight(fitted.used, fitted.design)
    texts = request.statistics or model.family.response_type.default_statistics()
    statistics = [read_statistic(text, model, table) for text in texts]
    parts = partition(request.by, model, table)
    entries, simulated = parts.count * len(texts), Replicator.of(model.family, design.response).work
    draws, notices = affordable_draws(fitted.draws, max(simulated, entries), least=200)
    require_within(entries * draws.count, CHECKED_VALUES, "values of statistics", "Ask for fewer, or by fewer groups.")
    require_returnable(entries, len(request.probs), min(request.draws or 0, draws.count))
    rng = stream(seed_of(fitted, request.seed), "replicates")
    fill = request.source == "posterior" and not model.prior_only  # the priors would fill the data with wild values
    found = check(draws_from(request.source, draws, rng), design, statistics, members(parts.index), rng, fill=fill)
    if design.response.is_censored:
        notices.append(Notice(code="censored_rows", message=_how_censored(design.response, fill=fill)))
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


def overlap(fitted: Fitted, request: OverlapRequest) -> Answer:
    fitted = fitted.of_response(request.resp)
    table, design = with_weight(fitted.used, fitted.design)
    return overlap_rows(fitted.draws, table, design.response, request)


def draws_from(source: Source, draws: Draws, rng: np.random.Generator) -> Draws:
    if source == "posterior" or draws.model.prior_only:
        return draws
    return prior_draws(draws.model, 1, draws.count, int(rng.integers(2**31)))


def _how_censored(response: Response, *, fill: bool) -> str:
    if not is_inspected(response):
        return "Replicates are censored as the data were, and on both sides a censored response counts at its limit."
    how = (
        "In each draw the model fills in the censored responses within their limits, and `observed` is a mean over "
        "draws. That flatters the model; the `predictive` plot does not."
        if fill
        else "`observed` takes each censored response at its limit, or in the middle of its interval."
    )
    return f"Responses count as no further out than the first and last limits of censoring. {how}"
