"""Deleting. The row goes first and then its file, and nothing goes that something else still needs."""

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from stanchion.errors import Conflict
from stanchion.schemas.jobs import Status
from stanchion.services.context import Context
from stanchion.services.datasets import remove_table
from stanchion.services.fitted import FITS
from stanchion.services.records import by_id
from stanchion.storage.files import draws_key
from stanchion.storage.records import AliasRecord, DatasetRecord, FitRecord, JobRecord, NeedRecord
from stanchion.wording import listing


def delete_dataset(context: Context, id: str) -> None:
    with context.write() as session:
        dataset = by_id(session, DatasetRecord, id, "data set")
        if fits := list(session.scalars(select(FitRecord.id).where(FitRecord.dataset_id == id).limit(10))):
            raise Conflict(
                f"Fits still use this data set: {listing(fits)}. Delete them first.", code="in_use", fits=fits
            )
        if jobs := _readers(session, id):
            raise _still_needed("data set", jobs)
        session.delete(dataset)
    remove_table(context, id)


def delete_job(context: Context, id: str) -> None:
    """A running job stops. A fit takes with it the jobs that are about it alone, and data that came with it."""
    with context.write() as session:
        job = by_id(session, JobRecord, id, "job")
        dataset = session.scalar(select(FitRecord.dataset_id).where(FitRecord.id == id))
        dependants = _dependants(session, id) if dataset else []
        session.execute(delete(JobRecord).where(JobRecord.id.in_([id, *dependants])))
        unused = dataset and _delete_inline(session, dataset)
    context.changed()
    if dataset:
        FITS.forget(id)
        context.files.remove(draws_key(id, job.attempt))
    if unused:
        remove_table(context, unused)


def _delete_inline(session: Session, id: str) -> str | None:
    """Delete a data set that came with a fit if nothing uses it any more, and then return its id."""
    if _readers(session, id):
        return None
    unused = DatasetRecord.id == id, DatasetRecord.inline, ~exists().where(FitRecord.dataset_id == id)
    return session.scalar(delete(DatasetRecord).where(*unused).returning(DatasetRecord.id))


def _dependants(session: Session, fit: str) -> list[str]:
    """The jobs that go with the fit. A finished comparison stands by itself until the last of its fits goes."""
    if aliases := list(session.scalars(select(AliasRecord.name).where(AliasRecord.fit_id == fit))):
        raise Conflict(
            f"The fit has the alias {listing(aliases)}. Move or delete that first.", code="in_use", aliases=aliases
        )
    readers = select(NeedRecord.job_id).where(NeedRecord.fit_id == fit)
    shared = set(
        session.scalars(select(NeedRecord.job_id).where(NeedRecord.job_id.in_(readers), NeedRecord.fit_id != fit))
    )
    jobs = session.execute(select(JobRecord.id, JobRecord.status).where(JobRecord.id.in_(readers))).all()
    if waiting := [id for id, status in jobs if id in shared and not Status(status).ended]:
        raise _still_needed("fit", waiting)
    return [id for id, _ in jobs if id not in shared]


def _readers(session: Session, dataset: str) -> list[str]:
    """The unfinished jobs, such as predictions, whose request names the data set. A fit has a row that does."""
    unfinished = JobRecord.status.in_([Status.QUEUED, Status.RUNNING])
    query = select(JobRecord.id).where(unfinished, JobRecord.kind != "fit")
    return list(session.scalars(query.where(JobRecord.request.contains(f'"dataset":"{dataset}"')).limit(10)))


def _still_needed(noun: str, jobs: list[str]) -> Conflict:
    detail = f"Unfinished jobs still need this {noun}: {listing(jobs)}. Wait for them, or cancel them."
    return Conflict(detail, code="in_use", jobs=jobs)
