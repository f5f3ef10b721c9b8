"""Remove what has outlived the retention period, and files that no row names."""

from collections.abc import Callable
from contextlib import suppress
from itertools import batched

from sqlalchemy import Select, exists, select

from stanchion.errors import Conflict, NotFound
from stanchion.logs import log
from stanchion.schemas.jobs import Status
from stanchion.services.context import Backend, Context
from stanchion.services.deletion import delete_dataset, delete_job
from stanchion.storage.files import dataset_key, draws_key
from stanchion.storage.records import AliasRecord, DatasetRecord, FitRecord, JobRecord, NeedRecord, Now, age_of, is_id

# A data set's file is written before its row.
_UPLOAD_SECONDS = 3600


def expire(backend: Backend) -> None:
    """Spare whatever has an alias, and whatever an unfinished job still needs."""
    if backend.settings.retention_days is None:
        return
    before = Now() - backend.settings.retention_days * 86400
    unfinished = select(JobRecord.id).where(JobRecord.status.in_([Status.QUEUED, Status.RUNNING])).correlate(None)
    jobs = select(JobRecord.project, JobRecord.id).where(
        JobRecord.ended_at < before,
        ~exists().where(AliasRecord.fit_id == JobRecord.id),
        ~exists().where(NeedRecord.fit_id == JobRecord.id, NeedRecord.job_id.in_(unfinished)),
    )
    datasets = select(DatasetRecord.project, DatasetRecord.id).where(
        DatasetRecord.created_at < before, ~exists().where(FitRecord.dataset_id == DatasetRecord.id)
    )
    _delete_each(backend, jobs, delete_job)
    _delete_each(backend, datasets, delete_dataset)


def remove_orphans(backend: Backend) -> None:
    """Files are listed before rows are read, and an attempt has its row before its file."""
    kept = JobRecord.status.in_([Status.RUNNING, Status.SUCCEEDED])
    for names in batched(backend.files.names("draws"), 500):
        ids = {f"draws/{name}": name.partition(".")[0] for name in names}
        with backend.database.read(None) as session:
            rows = session.execute(select(JobRecord.id, JobRecord.attempt).where(JobRecord.id.in_(ids.values()), kept))
            named = {draws_key(id, attempt) for id, attempt in rows}
        _remove(backend, {key for key, id in ids.items() if is_id(id)} - named)
    for names in batched(backend.files.names("datasets"), 500):
        old = {id for name in names if is_id(id := name.partition(".")[0]) and age_of(id) > _UPLOAD_SECONDS}
        with backend.database.read(None) as session:
            named = set(session.scalars(select(DatasetRecord.id).where(DatasetRecord.id.in_(old))))
        _remove(backend, {dataset_key(id) for id in old - named})


def _delete_each(backend: Backend, query: Select[str, str], delete: Callable[[Context, str], None]) -> None:
    with backend.database.read(None) as session:
        rows = session.execute(query).all()
    for project, id in rows:
        with suppress(Conflict, NotFound):  # it has just been needed, or deleted
            delete(Context(backend, project), id)
            log("expired", id=id, project=project)


def _remove(backend: Backend, keys: set[str]) -> None:
    for key in keys:
        backend.files.remove(key)
        log("orphan_removed", file=key)
