"""Jobs of any kind, as their project sees them. `lifecycle` moves them from state to state."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pydantic import BaseModel
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from stanchion.errors import Conflict, QueueFull
from stanchion.logs import log
from stanchion.schemas.jobs import Failure, Job, Status
from stanchion.schemas.results import Page
from stanchion.services import lifecycle
from stanchion.services.context import Context
from stanchion.services.records import Paging, by_id, moment, page, remember, repeated
from stanchion.stan_models.fit import Machine
from stanchion.storage.records import JobRecord, NeedRecord, Now, new_id

# A failure is shown to those who poll for it, and after this long the same request runs afresh.
_FAILURE_SECONDS = 60
_ALL_CORES = 64


@dataclass(frozen=True)
class Work:
    """A job, as seen from inside the process that runs it."""

    context: Context
    machine: Machine
    job_id: str
    attempt: int


@dataclass(frozen=True)
class JobKind[Request: BaseModel, Result: BaseModel]:
    name: str
    request: type[Request]
    result: type[Result]
    run: Callable[[Work, Request], Result]
    revision: int = 0  # raised when a request gets another answer, so that jobs with the old one are not reused


def submit[Request: BaseModel](
    context: Context,
    kind: JobKind[Request, Any],
    request: Request,
    *,
    fits: Collection[str] = (),
    long: bool = False,
) -> Job:
    """Queue a job that reads these fits. If an equal request has a job, that is returned instead."""
    key = _reuse_key(kind, request)
    if context.idempotency is None and (job := find(context, kind, request)):
        return job
    with context.write() as session:
        if record := repeated(context, session, JobRecord) or _reusable(session, key):
            return show_job(record)
        record = add_job(context, session, kind, request, long=long, cores=_ALL_CORES, reuse_key=key)
        for fit in set(fits):
            session.add(NeedRecord(job_id=record.id, fit_id=by_id(session, JobRecord, fit, "fit").id))
        job = show_job(record)
    context.wake()
    return job


def add_job(
    context: Context,
    session: Session,
    kind: JobKind[Any, Any],
    request: BaseModel,
    *,
    long: bool,
    cores: int,
    reuse_key: str | None = None,
) -> JobRecord:
    """Add the row within a wider transaction. The caller wakes the workers after the commit."""
    limit = context.settings.max_queued_jobs
    if session.scalars(select(func.count(JobRecord.id)).where(JobRecord.status == Status.QUEUED)).one() >= limit:
        raise QueueFull(f"The limit of {limit:,} waiting jobs is reached. Try again when some have run.", limit=limit)
    record = JobRecord(
        id=new_id(),
        kind=kind.name,
        status=Status.QUEUED,
        long=long,
        cores=cores,
        reuse_key=reuse_key,
        request_id=context.request_id,
        request=request.model_dump_json(),
    )
    remember(context, record)
    session.add(record)
    session.flush()
    log("job_queued", job_id=record.id, kind=kind.name)
    return record


def find[Request: BaseModel](context: Context, kind: JobKind[Request, Any], request: Request) -> Job | None:
    """The job that `submit` would reuse."""
    with context.read() as session:
        record = _reusable(session, _reuse_key(kind, request))
    return show_job(record) if record else None


def get_job(context: Context, id: str, kind: JobKind[Any, Any] | None = None) -> Job:
    with context.read() as session:
        return show_job(_record(session, id, kind))


def list_jobs(context: Context, paging: Paging, kind: str | None = None, status: Status | None = None) -> Page[Job]:
    wanted = {name: value for name, value in {"kind": kind, "status": status}.items() if value is not None}
    return page(context, select(JobRecord).filter_by(**wanted), JobRecord.id, paging, show_job)


def result_of[Result: BaseModel](context: Context, kind: JobKind[Any, Result], id: str) -> Result:
    with context.read() as session:
        record = _record(session, id, kind)
        require_success(record)
        return kind.result.model_validate_json(record.result or "")


def cancel_job(context: Context, id: str) -> Job:
    """Cancelling again changes nothing. A job that has otherwise ended cannot be cancelled."""
    with context.write() as session:
        record = _record(session, id, None)
        lifecycle.cancel(session, id)
        session.refresh(record)
    context.changed()
    if record.status != Status.CANCELLED:
        raise Conflict(f"The {record.kind} has already {record.status}.", code="already_ended")
    return show_job(record)


def require_success(record: JobRecord) -> None:
    if record.status == Status.SUCCEEDED:
        return
    if not Status(record.status).ended:
        raise Conflict(
            f"The {record.kind} {record.id} is still {record.status}. Read it with `?wait=30` until it ends.",
            code="not_finished",
        )
    how = f"failed: {record.error['detail']}" if record.error else "was cancelled."
    raise Conflict(f"The {record.kind} {record.id} has no result, because it {how}", code="no_result")


def show_job(record: JobRecord) -> Job:
    return Job(
        id=record.id,
        kind=record.kind,
        status=Status(record.status),
        progress=record.progress,
        error=Failure(**record.error) if record.error else None,
        attempt=record.attempt,
        created_at=moment(record.created_at),
        started_at=moment(record.started_at) if record.started_at else None,
        ended_at=moment(record.ended_at) if record.ended_at else None,
    )


def _record(session: Session, id: str, kind: JobKind[Any, Any] | None) -> JobRecord:
    if kind is None:
        return by_id(session, JobRecord, id, "job")
    return by_id(session, JobRecord, id, f"{kind.name} job", JobRecord.kind == kind.name)


def _reuse_key(kind: JobKind[Any, Any], request: BaseModel) -> str:
    name = f"{kind.name}/{kind.revision}" if kind.revision else kind.name
    return sha256(f"{name} {request.model_dump_json()}".encode()).hexdigest()


def _reusable(session: Session, key: str) -> JobRecord | None:
    query = select(JobRecord).where(
        JobRecord.reuse_key == key,
        JobRecord.status != Status.CANCELLED,
        or_(JobRecord.status != Status.FAILED, JobRecord.ended_at > Now() - _FAILURE_SECONDS),
    )
    return session.scalar(query.order_by(JobRecord.id.desc()).limit(1))
