"""Every change of a job's state.

    queued -> running -> succeeded | failed | cancelled
       |<--------'  when its process or worker is lost, or stops
       '-> cancelled

Each is one conditional update, so of two that race exactly one takes effect. An attempt's number fences off a worker
that has lost its lease.
"""

from collections.abc import Collection
from dataclasses import dataclass
from logging import WARNING

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.orm import Session

from stanchion.logs import log
from stanchion.schemas.jobs import Failure, Progress, Status
from stanchion.services.aliases import check_ahead, follow_fit
from stanchion.services.context import Backend
from stanchion.services.data_check import DataCheck
from stanchion.storage.files import draws_key
from stanchion.storage.records import JobRecord, Now, WebhookRecord

_CLAIM = (
    JobRecord.id.label("job_id"),
    JobRecord.attempt,
    JobRecord.project,
    JobRecord.kind,
    JobRecord.long,
    JobRecord.cores,
    JobRecord.losses,
    JobRecord.request_id,
)


@dataclass(frozen=True)
class Claim:
    """One attempt at a job."""

    job_id: str
    attempt: int
    project: str
    kind: str
    long: bool
    cores: int
    losses: int
    request_id: str | None

    @property
    def holds(self) -> ColumnElement[bool]:
        return and_(JobRecord.id == self.job_id, JobRecord.status == Status.RUNNING, JobRecord.attempt == self.attempt)


def claim(backend: Backend, *, long: bool) -> Claim | None:
    """Take the oldest waiting job of this length."""
    waiting = select(JobRecord.id).where(JobRecord.status == Status.QUEUED, JobRecord.long == long)
    oldest = waiting.order_by(JobRecord.id).limit(1).with_for_update(skip_locked=True).scalar_subquery()
    take = update(JobRecord).where(JobRecord.id == oldest.correlate(None), JobRecord.status == Status.QUEUED)
    take = take.values(
        status=Status.RUNNING,
        attempt=JobRecord.attempt + 1,
        started_at=Now(),
        lease_until=Now() + backend.settings.lease_seconds,
    )
    # Postgres can lose a commit while workers live on, and would then give the attempt's number out again.
    with backend.database.write(None, durable=not backend.database.is_sqlite) as session:
        row = session.execute(take.returning(*_CLAIM)).one_or_none()
    return Claim(**row._asdict()) if row else None


def heartbeat(backend: Backend, claim: Claim, progress: float) -> bool:
    """Renew the lease. False means that the job was cancelled, deleted or given to another."""
    renew = update(JobRecord).where(claim.holds)
    renew = renew.values(progress=progress, lease_until=Now() + backend.settings.lease_seconds)
    with backend.database.write(None, durable=False) as session:
        return session.scalar(renew.returning(JobRecord.id)) is not None


def succeed(backend: Backend, claim: Claim, result: str) -> None:
    check = check_ahead(backend, claim.project, claim.job_id)
    with backend.database.write(claim.project) as session:
        _end(session, claim.holds, check, status=Status.SUCCEEDED, progress=1.0, result=result)


def fail(backend: Backend, claim: Claim, failure: Failure) -> None:
    with backend.database.write(claim.project) as session:
        _end(session, claim.holds, status=Status.FAILED, error=failure.model_dump(mode="json"))


def cancel(session: Session, job_id: str) -> None:
    unfinished = and_(JobRecord.id == job_id, JobRecord.status.in_([Status.QUEUED, Status.RUNNING]))
    _end(session, unfinished, status=Status.CANCELLED)


def release(backend: Backend, claim: Claim) -> None:
    """Return the job to the queue, without counting the attempt against it."""
    with backend.database.write(claim.project) as session:
        _requeue(session, claim.holds, claim.losses)


def lose(backend: Backend, claim: Claim, reason: str, *conditions: ColumnElement[bool]) -> None:
    """Run the job again, unless it has been lost so often that it may be the cause."""
    losses, holds = claim.losses + 1, and_(claim.holds, *conditions)
    log("job_lost", WARNING, job_id=claim.job_id, attempt=claim.attempt, reason=reason)
    with backend.database.write(claim.project) as session:
        if losses < backend.settings.max_attempts:
            _requeue(session, holds, losses)
        else:
            detail = f"The job was started {losses} times and never finished. The last time, {reason}."
            _end(session, holds, status=Status.FAILED, error={"code": "job_lost", "detail": detail})


def free_expired(backend: Backend, own: Collection[str]) -> None:
    """Free the jobs whose leases have run out, except the caller's `own`, which it knows to be running."""
    expired = JobRecord.lease_until < Now()
    query = select(*_CLAIM).where(JobRecord.status == Status.RUNNING, expired, JobRecord.id.not_in(own))
    with backend.database.read(None) as session:
        claims = [Claim(**row._asdict()) for row in session.execute(query)]
    for lost in claims:
        lose(backend, lost, "its worker stopped answering", expired)
        discard_files(backend, lost)
        backend.wake()


def discard_files(backend: Backend, claim: Claim) -> None:
    """Remove what an attempt wrote, unless it is still running or is the one that succeeded."""
    kept = JobRecord.status.in_([Status.RUNNING, Status.SUCCEEDED])
    with backend.database.read(claim.project) as session:
        attempt = session.scalar(select(JobRecord.attempt).where(JobRecord.id == claim.job_id, kept))
    if attempt != claim.attempt:
        backend.files.remove(draws_key(claim.job_id, claim.attempt))


def progress_of(backend: Backend, ids: Collection[str]) -> dict[str, Progress]:
    query = select(JobRecord.id, JobRecord.status, JobRecord.progress).where(JobRecord.id.in_(ids))
    with backend.database.read(None) as session:
        rows = session.execute(query).all()
    return {id: Progress(id=id, status=Status(status), progress=progress) for id, status, progress in rows}


def _requeue(session: Session, which: ColumnElement[bool], losses: int) -> None:
    again = {"status": Status.QUEUED, "losses": losses, "progress": 0.0, "lease_until": None, "started_at": None}
    session.execute(update(JobRecord).where(which).values(again))


def _end(
    session: Session, which: ColumnElement[bool], check: DataCheck | None = None, *, status: Status, **values: object
) -> None:
    end = update(JobRecord).where(which).values(status=status, ended_at=Now(), lease_until=None, **values)
    if job_id := session.scalar(end.returning(JobRecord.id)):
        session.execute(update(WebhookRecord).where(WebhookRecord.job_id == job_id).values(due_at=Now()))
        follow_fit(session, job_id, check)
        log("job_ended", job_id=job_id, status=status)
