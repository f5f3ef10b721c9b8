"""Fits: accepting one, running it, and telling how it stands."""

import secrets
from importlib.metadata import version
from time import perf_counter

import numpy as np
from sqlalchemy import Select, select

from stanchion.errors import TooLarge
from stanchion.model.build import Built
from stanchion.posterior.summaries.effects import default_effect_summaries
from stanchion.schemas.aliases import AliasOutcome
from stanchion.schemas.common import Notice
from stanchion.schemas.fits import Fit, FitRequest, FitResult, Refit, RefitRequest
from stanchion.schemas.jobs import Status
from stanchion.schemas.results import Page
from stanchion.services import datasets
from stanchion.services.aliases import fit_job
from stanchion.services.changes import Version, changes
from stanchion.services.context import Context
from stanchion.services.fitted import Accepted, all_notices, open_accepted
from stanchion.services.jobs import JobKind, Work, add_job, show_job
from stanchion.services.models import build, observations
from stanchion.services.records import Paging, by_id, missing, page, repeated
from stanchion.services.webhooks import check_webhook
from stanchion.stan_models.fit import fit_model
from stanchion.stan_models.sampling.schedule import DRAWS
from stanchion.storage.draws import write_draws
from stanchion.storage.files import draws_key
from stanchion.storage.models import StoredModel
from stanchion.storage.records import DatasetRecord, FitRecord, JobRecord, WebhookRecord

_VERSIONS = {name: version(name) for name in ("stanchion", "stanli", "numpy", "scipy")}
_LONG_WORK = 3e8  # cells of the design times iterations: very roughly ten seconds


def create_fit(context: Context, request: FitRequest) -> Fit:
    return _repeated(context) or _accept(context, request, None)


def refit(context: Context, fit: str, request: RefitRequest) -> Fit:
    """The earlier fit's request, seed included, on other data. Its alias, `force` and webhook are not inherited."""
    if again := _repeated(context):
        return again
    earlier = open_accepted(context, fit)
    return _accept(
        context, earlier.request.model_copy(update={**dict(request), "name": request.name or earlier.name}), earlier
    )


def get_fit(context: Context, fit: str) -> Fit:
    with context.read() as session:
        row = session.execute(_FITS.where(JobRecord.id == fit_job(session, fit).id)).one_or_none()
    if row is None:
        raise missing("fit", fit)
    return _show(*row)


def list_fits(
    context: Context, paging: Paging, status: Status | None = None, dataset: str | None = None, name: str | None = None
) -> Page[Fit]:
    filters = ((JobRecord.status, status), (FitRecord.dataset_id, dataset), (FitRecord.name, name))
    query = _FITS.where(
        JobRecord.kind == FIT.name, *(column == value for column, value in filters if value is not None)
    )
    # Ordering by the id of the table that is filtered lets one index serve both.
    return page(context, query, JobRecord.id if dataset is None and name is None else FitRecord.id, paging, _show)


def _run(work: Work, _: FitRequest) -> FitResult:
    began = perf_counter()
    accepted = Accepted.load(work.context, work.job_id)
    design = accepted.design
    loaded = perf_counter()
    fit = fit_model(accepted.model, design, accepted.sampler, work.machine)
    sampled = perf_counter()
    with work.context.files.writing(draws_key(work.job_id, work.attempt)) as path:
        write_draws(path, fit.draws, vars(fit.convergence), default_effect_summaries(fit.draws))
    timing = {"load": loaded - began, **fit.timing, "store": perf_counter() - sampled}
    return FitResult(diagnostics=fit.diagnostics, notices=list(fit.notices), timing=timing)


FIT = JobKind("fit", FitRequest, FitResult, _run)
_FITS: Select[JobRecord, FitRecord, str, str | None] = select(
    JobRecord, FitRecord, JobRecord.request, JobRecord.result
).join(FitRecord)


def _repeated(context: Context) -> Fit | None:
    if context.idempotency is None:
        return None
    with context.read() as session:
        job = repeated(context, session, JobRecord)
    return get_fit(context, job.id) if job else None


def _accept(context: Context, request: FitRequest, earlier: Accepted | None) -> Fit:
    if request.webhook is not None:
        check_webhook(context.settings, request.webhook)
    table = datasets.load_table(context, request.dataset, request.data)
    built = build(context, request, table)
    _check_draws(context, request, built)
    seed = secrets.randbits(31) if request.sampler.seed is None else request.sampler.seed
    sampler = request.sampler.model_copy(update={"seed": seed})
    if request.dataset is not None:
        return _queue(context, request.model_copy(update={"sampler": sampler}), built, table.rows, earlier, None)
    inline = datasets.store_table(context, table, name=None, inline=True)
    try:
        request = request.model_copy(update={"sampler": sampler, "dataset": inline.id, "data": None})
        return _queue(context, request, built, table.rows, earlier, inline)
    finally:
        datasets.discard_unless_added(context, inline)


def _queue(
    context: Context,
    request: FitRequest,
    built: Built,
    rows: int,
    earlier: Accepted | None,
    inline: DatasetRecord | None,
) -> Fit:
    counts = observations(built, rows)
    differences = changes(Version(earlier.model, earlier.observations), Version(built.model, counts)) if earlier else []
    details = {
        "observations": counts.model_dump(),
        "notices": [notice.model_dump() for notice in built.notices],
        "refit": earlier and Refit(of=earlier.id, changes=differences).model_dump(),
        "versions": _VERSIONS,
    }
    model = StoredModel(built.model, np.delete(np.arange(rows), built.rows).tolist()).to_json()
    with context.write() as session:
        if job := repeated(context, session, JobRecord):
            return _show(*session.execute(_FITS.where(JobRecord.id == job.id)).one())
        job = add_job(context, session, FIT, request, long=_is_long(request, built), cores=request.sampler.chains)
        if inline is not None:
            session.add(inline)
        dataset = by_id(session, DatasetRecord, request.dataset or "", "data set")
        fit = FitRecord(
            id=job.id,
            dataset_id=dataset.id,
            name=request.name,
            alias=request.alias,
            alias_outcome=None,
            details=details,
            model=model,
        )
        session.add(fit)
        if request.webhook is not None:
            session.add(WebhookRecord(job_id=job.id, url=request.webhook))
    context.wake()
    return _show(job, fit, job.request, None)


def _check_draws(context: Context, request: FitRequest, built: Built) -> None:
    model, limit = built.model, context.settings.max_draw_values
    # The sampler keeps several figures of its own with each draw.
    groupings = (each.grouping for each in model.normal_effects)
    parameters = len(model.parameter_names) + sum(len(g.effects) * len(g.levels) for g in groupings)
    draws = request.sampler.chains * (request.sampler.draws or DRAWS)
    if draws * (parameters + 8) > limit:
        raise TooLarge(
            f"{draws:,} draws of {parameters:,} parameters are past the limit of {limit:,} stored values. "
            "Ask for fewer `draws` or `chains`.",
            limit=limit,
        )


def _is_long(request: FitRequest, built: Built) -> bool:
    sampler, design = request.sampler, built.design
    cells = sum(X.size for X in design.X.values()) + sum(group.Z.size for group in design.groups.values())
    iterations = sampler.chains * ((sampler.draws or DRAWS) * (sampler.thin or 1) + (sampler.warmup or 0))
    return sampler.engine == "cmdstan" or (cells + 1000) * iterations > _LONG_WORK


def _show(job: JobRecord, fit: FitRecord, request: str, result: str | None) -> Fit:
    outcome = FitResult.model_validate_json(result) if result else None
    timing = {"queued": job.started_at - job.created_at} if job.started_at else {}
    timing |= outcome.timing if outcome else {}
    timing |= {"total": job.ended_at - job.created_at} if job.ended_at else {}
    pending = fit.alias and AliasOutcome(name=fit.alias, moved=None, reason="The fit has not ended.")
    return Fit.model_validate(
        {
            **dict(show_job(job)),
            **fit.details,
            "name": fit.name,
            "dataset": fit.dataset_id,
            "request": FitRequest.model_validate_json(request),
            "notices": all_notices([Notice(**notice) for notice in fit.details["notices"]], outcome),
            "diagnostics": outcome and outcome.diagnostics,
            "timing": {stage: round(seconds, 4) for stage, seconds in timing.items()},
            "alias": fit.alias_outcome or pending,
        }
    )
