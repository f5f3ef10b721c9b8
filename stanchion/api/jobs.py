"""Routes that serve a job of any kind."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from stanchion.api.access import Caller, Paged
from stanchion.api.replies import CSV, page_reply
from stanchion.api.waiting import Wait, follow, waited
from stanchion.schemas.jobs import Job, Progress, Status
from stanchion.schemas.results import Page
from stanchion.services import deletion, jobs

router = APIRouter(tags=["jobs"])


def _job(context: Caller, job: str) -> Job:
    return jobs.get_job(context, job)


FoundJob = Annotated[Job, Depends(_job)]


@router.get("/v1/jobs", response_model=Page[Job], responses=CSV)
def list_jobs(
    request: Request,
    context: Caller,
    paging: Paged,
    kind: Annotated[str | None, Query(pattern=r"^\w{1,40}$")] = None,
    status: Status | None = None,
) -> Response:
    return page_reply(request, jobs.list_jobs(context, paging, kind, status))


@router.get("/v1/jobs/{job}")
async def get_job(request: Request, found: FoundJob, wait: Wait = 0) -> Job:
    return await waited(request, found, wait)


@router.post("/v1/jobs/{job}/cancel")
def cancel_job(context: Caller, job: str) -> Job:
    return jobs.cancel_job(context, job)


@router.delete("/v1/jobs/{job}", status_code=204)
def delete_job(context: Caller, job: str) -> None:
    deletion.delete_job(context, job)


@router.get("/v1/jobs/{job}/events", response_class=EventSourceResponse)
async def job_events(request: Request, found: FoundJob) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events with `id`, `status` and `progress`: one now, and one at each change until the job ends."""
    yield ServerSentEvent(data=Progress(id=found.id, status=found.status, progress=found.progress))
    async with follow(request, found) as changes:
        async for state in changes:
            yield ServerSentEvent(data=state)
