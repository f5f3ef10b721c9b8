"""Cross-validation of a fit, and comparisons of fits."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from stanchion.api.access import Caller, OpenFit
from stanchion.api.replies import CSV, csv_reply, heavy, table_reply, wants_csv
from stanchion.api.waiting import Wait, accepted, created, waited
from stanchion.schemas.comparisons import ComparisonJob, ComparisonRequest, Loo, LooOptions
from stanchion.schemas.jobs import Job, Status
from stanchion.services import comparisons, loo
from stanchion.services.jobs import get_job

router = APIRouter(tags=["comparisons"])


class LooQuery(LooOptions):
    pointwise: Annotated[bool, Query(description="Also give each row's share.")] = False
    wait: Wait = 0


@router.get(
    "/v1/fits/{fit}/loo",
    response_model=Loo,
    responses={**CSV, 202: {"model": Job, "description": "The job that works it out, which has not succeeded yet."}},
)
async def read_loo(request: Request, context: Caller, fitted: OpenFit, query: Annotated[LooQuery, Query()]) -> Response:
    """Leave-one-out cross-validation. Rows for which importance sampling fails are repaired."""
    found = await heavy(loo.start_loo, context, fitted, query)
    if isinstance(found, Job):
        found = await waited(request, found, query.wait)
        if found.status != Status.SUCCEEDED:
            return Response(found.model_dump_json(), 202, {"Location": f"/v1/jobs/{found.id}"}, "application/json")

    def reply() -> Response:
        result = loo.finished_loo(context, found) if isinstance(found, Job) else found
        totals = result.totals.model_dump(exclude={"rows"})
        if query.pointwise:
            return table_reply(request, loo.pointwise_rows(fitted, result), **totals)
        if wants_csv(request):
            return csv_reply([result.totals])
        return Response(result.totals.model_dump_json(exclude={"rows"}), media_type="application/json")

    return await to_thread.run_sync(reply)


@router.post("/v1/comparisons", status_code=202, responses=created(ComparisonJob))
async def create_comparison(
    request: Request, response: Response, context: Caller, body: ComparisonRequest, wait: Wait = 0
) -> ComparisonJob:
    """Rank fits to the same responses. Fits that cannot be compared are a 422, and nothing is queued."""
    job = await waited(request, await heavy(comparisons.start_comparison, context, body), wait)
    accepted(response, job, f"/v1/comparisons/{job.id}")
    return await to_thread.run_sync(comparisons.show_comparison, context, job)


@router.get("/v1/comparisons/{id}", response_model=ComparisonJob, responses=CSV)
async def read_comparison(request: Request, context: Caller, id: str, wait: Wait = 0) -> ComparisonJob | Response:
    job = await waited(request, await to_thread.run_sync(get_job, context, id, comparisons.COMPARISON), wait)
    shown = await to_thread.run_sync(comparisons.show_comparison, context, job)
    return csv_reply(shown.rows) if shown.rows and wants_csv(request) else shown
