"""What a fit predicts, and how that holds up against its data."""

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from stanchion.api.access import Caller, OpenFit
from stanchion.api.answers import heavy_reply, reply
from stanchion.api.replies import CSV, heavy, json_reply, table_reply
from stanchion.api.waiting import Wait, accepted, created, waited
from stanchion.schemas.checks import CheckRow, ChecksRequest, OverlapRequest, OverlapRow
from stanchion.schemas.jobs import Job, Status
from stanchion.schemas.predictions import (
    MarginalMeanRow,
    MarginalMeansRequest,
    PredictionJob,
    PredictionRequest,
    PredictionRow,
)
from stanchion.schemas.results import Rows
from stanchion.services import checks, predictions
from stanchion.services.context import Context
from stanchion.services.jobs import get_job

router = APIRouter(tags=["predictions"], responses=CSV)

JOB = {status: entry | {"model": PredictionJob} for status, entry in created(PredictionJob).items()}


@router.post("/v1/fits/{fit}/predictions", response_model=Rows[PredictionRow], responses=JOB)
async def predict(
    request: Request, context: Caller, fitted: OpenFit, body: PredictionRequest | None = None, wait: Wait = 0
) -> Response:
    """For the fitted rows or new ones: one by one or as totals, alone or against a baseline.

    Past 500 million rows times draws the reply is a job, which is read again at its `Location`.
    """
    found = await heavy(predictions.predict, context, fitted, body or PredictionRequest())
    if not isinstance(found, Job):
        return await to_thread.run_sync(reply, request, fitted, found)
    job = await waited(request, found, wait)
    response = await heavy(_job_reply, request, context, job)
    accepted(response, job, f"/v1/predictions/{job.id}")
    return response


@router.get("/v1/predictions/{id}", response_model=PredictionJob)
async def read_predictions(request: Request, context: Caller, id: str, wait: Wait = 0) -> Response:
    job = await waited(request, await to_thread.run_sync(get_job, context, id, predictions.PREDICTIONS), wait)
    return await heavy(_job_reply, request, context, job)


@router.post("/v1/fits/{fit}/marginal-means", response_model=Rows[MarginalMeanRow])
async def marginal_means(request: Request, fitted: OpenFit, body: MarginalMeansRequest) -> Response:
    """Means over a grid, in which other factors weigh equally and other numbers sit at their means; or contrasts."""
    return await heavy_reply(request, fitted, lambda: predictions.marginal_means(fitted, body))


@router.post("/v1/fits/{fit}/checks", response_model=Rows[CheckRow])
async def check(request: Request, fitted: OpenFit, body: ChecksRequest | None = None) -> Response:
    """Statistics of the data, beside those of data sets simulated from the posterior or the priors."""
    return await heavy_reply(request, fitted, lambda: checks.checks(fitted, body or ChecksRequest()))


@router.post("/v1/fits/{fit}/overlap", response_model=Rows[OverlapRow])
async def overlap(request: Request, fitted: OpenFit, body: OverlapRequest) -> Response:
    """How far the response's distributions in two conditions overlap, in the data and in the model."""
    return await heavy_reply(request, fitted, lambda: checks.overlap(fitted, body))


def _job_reply(request: Request, context: Context, job: Job) -> Response:
    if job.status != Status.SUCCEEDED:
        return json_reply([], **dict(job))
    fit, answer = predictions.finished_predictions(context, job)
    return table_reply(request, answer.rows, **dict(job), fit=fit, notices=answer.notices)
