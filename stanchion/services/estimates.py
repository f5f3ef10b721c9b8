"""What is read from a fit's parameters: the summary, the group effects, hypotheses, R2, ICC and sensitivity."""

from collections.abc import Callable
from functools import wraps

import numpy as np
import polars as pl

from stanchion.errors import InvalidInput
from stanchion.model.draws import Draws
from stanchion.posterior.blocks import packed, thinned
from stanchion.posterior.summaries.effects import coefficient_table, effect_rows
from stanchion.posterior.summaries.hypotheses import hypothesis_rows
from stanchion.posterior.summaries.rows import Answer, posterior_rows
from stanchion.posterior.summaries.sensitivity import sensitivity_rows
from stanchion.posterior.summaries.variance import intraclass, r_squared, r_squared_work
from stanchion.schemas.common import Notice, Schema
from stanchion.schemas.hypotheses import HypothesesRequest
from stanchion.schemas.posterior import EffectsQuery, IntervalOptions
from stanchion.services.cache import Cache
from stanchion.services.fitted import Fitted

# A figure of the whole data is worked out in only so many rows times draws, but in no fewer draws than are needed.
WHOLE_DATA_VALUES = 50_000_000

_ANSWERS = Cache[Answer](count=1024, size=2**27, size_of=lambda answer: int(answer.rows.estimated_size()))


def remembered[Query: Schema](read: Callable[[Fitted, Query], Answer]) -> Callable[[Fitted, Query], Answer]:
    @wraps(read)
    def cached(fitted: Fitted, query: Query) -> Answer:
        key = f"{fitted.id} {fitted.resp} {read.__name__} {query.model_dump_json()}"
        return _ANSWERS.get(key, lambda: read(fitted, query))

    return cached


def of_each_response[Query](read: Callable[[Fitted, Query], Answer]) -> Callable[[Fitted, Query], Answer]:
    """Stack the answers for several responses, and tell them apart by a column `resp`."""

    @wraps(read)
    def stacked(fitted: Fitted, query: Query) -> Answer:
        if len(fitted.responses) == 1:
            return read(fitted, query)
        answers = {own.resp: read(own, query) for own in fitted.responses}
        rows = [answer.rows.select(pl.lit(resp).alias("resp"), pl.all()) for resp, answer in answers.items()]
        notices = dict.fromkeys(notice for answer in answers.values() for notice in answer.notices)
        return Answer(pl.concat(rows, how="vertical_relaxed"), tuple(notices))

    return stacked


def affordable_draws(
    draws: Draws, rows: int, *, least: int, values: int = WHOLE_DATA_VALUES
) -> tuple[Draws, list[Notice]]:
    """Thin the draws until rows times draws is within `values`, but keep about `least` of them."""
    if (some := thinned(draws, max(values // rows, least))) is draws:
        return draws, []
    message = f"With so many rows, this is worked out in {some.count:,} of the {draws.count:,} draws, evenly spaced."
    return packed(some), [Notice(code="draws_thinned", message=message)]


def require_posterior(fitted: Fitted, what: str) -> None:
    if fitted.model.prior_only:
        raise InvalidInput(
            f"The fit {fitted.id} has draws of its priors only, and {what} needs a posterior. Fit it without "
            "`prior_only`.",
            code="prior_only",
        )


@remembered
def summary(fitted: Fitted, query: IntervalOptions) -> Answer:
    figures = {name: getattr(fitted.convergence, name) for name in ("rhat", "ess_bulk", "ess_tail", "mcse")}
    rows = posterior_rows(fitted.draws.population, query, {"parameter": fitted.model.parameter_names}, figures)
    return Answer(rows, tuple(fitted.notices))


@remembered
def ranef(fitted: Fitted, query: EffectsQuery) -> Answer:
    return Answer(effect_rows(fitted.draws, query, fitted.effect_summaries))


@remembered
def coef(fitted: Fitted, query: EffectsQuery) -> Answer:
    return coefficient_table(fitted.draws, lambda: fitted.design, query)


def hypotheses(fitted: Fitted, request: HypothesesRequest) -> Answer:
    return hypothesis_rows(fitted.draws, request)


@remembered
@of_each_response
def r2(fitted: Fitted, query: IntervalOptions) -> Answer:
    design = fitted.design
    draws, notices = affordable_draws(fitted.draws, r_squared_work(fitted.model, design), least=400)
    kinds = ["all", "none"] if design.groups else ["all"]
    if design.response.is_censored:
        message = "In each draw the model fills in the censored responses, within their limits."
        notices.append(Notice(code="censored_rows", message=message))
    values = np.array([r_squared(draws, design, groups=kind == "all") for kind in kinds])
    return Answer(posterior_rows(values, query, {"groups": kinds}), tuple(notices))


@remembered
@of_each_response
def icc(fitted: Fitted, query: IntervalOptions) -> Answer:
    draws, notices = fitted.draws, list[Notice]()
    if len(fitted.model.predictors) > 1:
        draws, notices = affordable_draws(draws, fitted.design.rows, least=400)
    shares = intraclass(draws, fitted.design)
    if not shares:
        notices.append(Notice(code="no_groups", message="The response's formula has no group term, and so no ICC."))
    labels = {"group": [group for group, _ in shares], "dpar": [dpar for _, dpar in shares]}
    return Answer(posterior_rows(np.reshape(list(shares.values()), (-1, draws.count)), query, labels), tuple(notices))


def sensitivity(fitted: Fitted) -> Answer:
    def work_out() -> Answer:
        draws, notices = affordable_draws(fitted.draws, fitted.design.rows, least=1000)
        return Answer(sensitivity_rows(draws, fitted.design), tuple(notices))

    require_posterior(fitted, "power scaling")
    return _ANSWERS.get(f"{fitted.id} sensitivity", work_out)
