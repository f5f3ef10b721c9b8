"""How the service as a whole is doing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlalchemy import func, select

from stanchion.errors import Unavailable
from stanchion.schemas.jobs import Status
from stanchion.services.context import Backend
from stanchion.services.keys import has_keys
from stanchion.storage.records import JobRecord, Now
from stanchion.wording import join


@dataclass(frozen=True)
class QueueFigures:
    jobs: dict[tuple[str, str], int]  # by status and kind
    longest_wait: float


def check_ready(backend: Backend, check_broker: Callable[[], None]) -> None:
    checks: Mapping[str, Callable[[], object]] = {
        "database": lambda: has_keys(backend),
        "broker": check_broker,
        "storage": lambda: backend.files.check(),
    }
    down = []
    for part, check in checks.items():
        try:
            check()
        except Unavailable:
            down.append(part)
    if down:
        raise Unavailable(f"The {join(down)} cannot be used.", code="not_ready", down=down)


def queue_figures(backend: Backend) -> QueueFigures:
    counts = select(JobRecord.status, JobRecord.kind, func.count()).group_by(
        JobRecord.status, JobRecord.project, JobRecord.kind
    )
    oldest = select(Now() - func.min(JobRecord.created_at)).where(JobRecord.status == Status.QUEUED)
    jobs = {(status.value, "fit"): 0 for status in Status}
    with backend.database.read(None) as session:
        for status, kind, count in session.execute(counts):
            jobs[status, kind] = jobs.get((status, kind), 0) + count
        return QueueFigures(jobs, session.scalar(oldest) or 0.0)
