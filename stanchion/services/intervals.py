"""Classical intervals beside the posterior's."""

import polars as pl

from stanchion.classical.limits import require_affordable
from stanchion.classical.table import classical_intervals
from stanchion.errors import InvalidInput
from stanchion.model.group_coefficients import group_coefficients
from stanchion.model.names import find_name
from stanchion.model.spec import Model
from stanchion.posterior.summaries.effects import (
    VaryingCoefficient,
    coefficient_rows,
    no_own_coefficient,
    require_known,
)
from stanchion.posterior.summaries.rows import posterior_rows
from stanchion.schemas.common import Schema
from stanchion.schemas.intervals import IntervalRow, Intervals, IntervalsJob, IntervalsRequest
from stanchion.schemas.jobs import Job, Status
from stanchion.services.context import Context
from stanchion.services.fitted import Fitted, open_fit
from stanchion.services.jobs import JobKind, Work, result_of, submit
from stanchion.wording import join, quote

_QUICK_ROWS = 200_000  # fitted in all, over every resample


class IntervalsTask(Schema):
    fit: str
    request: IntervalsRequest


def start_intervals(context: Context, fitted: Fitted, request: IntervalsRequest) -> Job:
    """Queue the job, or return that of an equal request."""
    model = fitted.model
    if model.prior_only and (set(request.methods) != {"bayes"} or request.profile):
        raise InvalidInput(
            "This fit ignores the response (`prior_only`), so only the `bayes` method applies to it.", code="prior_only"
        )
    if set(request.methods) != {"bayes"} or request.profile:
        _require_classical(fitted)
    if request.cluster is not None:
        require_known(request.cluster, (grouping.name for grouping in model.groupings), "grouping factor")
    settled = {
        "methods": list(dict.fromkeys(request.methods)),
        "profile": list(dict.fromkeys(_profiled(model, name) for name in request.profile)),
        "seed": fitted.sampler.seed if request.seed is None else request.seed,
    }
    request = request.model_copy(update=settled)
    require_affordable(model, fitted.design, request)
    fits = 1 + request.resamples * ("bootstrap" in request.methods) + 20 * len(request.profile)
    long = fits * fitted.design.rows * (10 if model.groupings else 1) > _QUICK_ROWS
    return submit(context, INTERVALS, IntervalsTask(fit=fitted.id, request=request), fits=[fitted.id], long=long)


def show_intervals(context: Context, job: Job) -> IntervalsJob:
    result = result_of(context, INTERVALS, job.id) if job.status == Status.SUCCEEDED else Intervals()
    return IntervalsJob.model_construct(**dict(job), **dict(result))


def _require_classical(fitted: Fitted) -> None:
    terms = [term.describe() for predictor in fitted.model.predictors for term in predictor.terms]
    if reasons := ["several responses"] * (bool(fitted.resp) or len(fitted.responses) > 1) + terms:
        detail = f"Only the `bayes` method applies to this fit, since it has {join(reasons)}."
        raise InvalidInput(detail, code="unsupported")


def _profiled(model: Model, name: str) -> str:
    name = find_name(name, model.parameter_names) or name
    require_known(name, model.parameter_names, "parameter")
    if model.priors[name].is_constant:
        raise InvalidInput(
            f"{quote(name)} is a constant in this model, so it has no profile.", code="constant", name=name
        )
    return name


def _run(work: Work, task: IntervalsTask) -> Intervals:
    fitted, request = open_fit(work.context, task.fit), task.request
    result = classical_intervals(fitted.model, fitted.design, request, request.seed or 0, work.machine.progress)
    model = fitted.model
    terms = [(g, c) for g in model.groupings for c in group_coefficients(model, g, lambda: fitted.design) if c.is_own]
    own = {(grouping.name, term.effect) for grouping, term in terms}
    lacking = {
        (g.name, e.dpar, e.label): e for g in model.groupings for k, e in enumerate(g.effects) if (g.name, k) not in own
    }
    rows = [row for row in result.rows if (row.group, row.dpar, row.term) not in lacking]
    notices = [*result.notices, *no_own_coefficient(list(lacking.values()))]
    if "bayes" in request.methods:
        rows, notices = rows + _bayes(fitted, terms, request), fitted.diagnostics.problems + notices
    order = [*request.methods, "profile"]
    rows = sorted(rows, key=lambda row: order.index(row.method))
    return result.model_copy(update={"fit": fitted.id, "rows": rows, "notices": notices})


def _bayes(fitted: Fitted, terms: list[VaryingCoefficient], request: IntervalsRequest) -> list[IntervalRow]:
    frames = [posterior_rows(fitted.draws.population, request, {"parameter": fitted.model.parameter_names})]
    if terms:
        frames.append(coefficient_rows(fitted.draws, terms, request))
    table = pl.concat(frames, how="diagonal").drop("median").rename({"mean": "estimate", "sd": "se"}).fill_nan(None)
    return [IntervalRow(method="bayes", **row) for row in table.iter_rows(named=True)]


INTERVALS = JobKind("intervals", IntervalsTask, Intervals, _run, revision=2)
