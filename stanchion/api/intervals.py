"""Routes for classical intervals beside the posterior's."""

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from stanchion.api.access import Caller, OpenFit
from stanchion.api.replies import CSV, csv_reply, heavy, wants_csv
from stanchion.api.waiting import Wait, accepted, created, waited
from stanchion.schemas.intervals import IntervalsJob, IntervalsRequest
from stanchion.schemas.jobs import Job, Status
from stanchion.services import intervals
from stanchion.services.context import Context
from stanchion.services.jobs import get_job

router = APIRouter(tags=["intervals"])
_CREATED = created(IntervalsJob)
_CREATED[201] |= CSV[200]


@router.post("/v1/fits/{fit}/intervals", status_code=202, response_model=IntervalsJob, responses=_CREATED)
async def create_intervals(
    request: Request, context: Caller, fitted: OpenFit, body: IntervalsRequest, wait: Wait = 0
) -> Response:
    """Estimates and intervals by maximum likelihood, the bootstrap, the posterior, and a fit for each group."""
    job = await waited(request, await heavy(intervals.start_intervals, context, fitted, body), wait)
    response = await to_thread.run_sync(_reply, request, context, job)
    accepted(response, job, f"/v1/intervals/{job.id}")
    return response


@router.get("/v1/intervals/{id}", response_model=IntervalsJob, responses=CSV)
async def read_intervals(request: Request, context: Caller, id: str, wait: Wait = 0) -> Response:
    job = await waited(request, await to_thread.run_sync(get_job, context, id, intervals.INTERVALS), wait)
    return await to_thread.run_sync(_reply, request, context, job)


def _reply(request: Request, context: Context, job: Job) -> Response:
    shown = intervals.show_intervals(context, job)
    if job.status == Status.SUCCEEDED and wants_csv(request):
        return csv_reply(shown.rows)
    return Response(shown.model_dump_json(), media_type="application/json")
