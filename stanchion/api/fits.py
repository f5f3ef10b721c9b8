"""Routes for models and fits."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from stanchion.api.access import AcceptedFit, Caller, FitName, OpenFit, Paged
from stanchion.api.jobs import job_events
from stanchion.api.replies import CSV, heavy, intake, page_reply, table_reply
from stanchion.api.waiting import Wait, accepted, created, waited
from stanchion.schemas.fits import (
    DiagnosticsTable,
    Fit,
    FitRequest,
    ModelDescription,
    Name,
    PriorRow,
    RefitRequest,
    StanProgram,
)
from stanchion.schemas.jobs import Status
from stanchion.schemas.results import Page, Rows
from stanchion.services import deletion, fits, jobs, models

router = APIRouter(tags=["fits"])


def _fit(request: Request, context: Caller, fit: FitName) -> Fit:
    found = fits.get_fit(context, fit)
    request.state.fit = found.id
    return found


FoundFit = Annotated[Fit, Depends(_fit)]


@router.post("/v1/models")
async def describe_model(context: Caller, body: FitRequest) -> ModelDescription:
    """Check a fit request and show the model that it describes. Nothing is fitted or stored."""
    return await intake(models.describe_model, context, body)


@router.post("/v1/fits", status_code=202, responses=created(Fit))
async def create_fit(request: Request, response: Response, context: Caller, body: FitRequest, wait: Wait = 0) -> Fit:
    """Fit a model. A mistake in the request or the data is a 422, and nothing is queued."""
    return await _started(request, response, await intake(fits.create_fit, context, body), wait)


@router.post("/v1/fits/{fit}/refit", status_code=202, responses=created(Fit))
async def refit(
    request: Request, response: Response, context: Caller, fit: FitName, body: RefitRequest, wait: Wait = 0
) -> Fit:
    """Fit the same request to other data, with levels and default priors worked out afresh."""
    return await _started(request, response, await intake(fits.refit, context, fit, body), wait)


@router.get("/v1/fits", response_model=Page[Fit], responses=CSV)
def list_fits(
    request: Request,
    context: Caller,
    paging: Paged,
    status: Status | None = None,
    dataset: Annotated[str | None, Query(pattern=r"^\w{1,40}$")] = None,
    name: Name | None = None,
) -> Response:
    return page_reply(request, fits.list_fits(context, paging, status, dataset, name))


@router.get("/v1/fits/{fit}")
async def get_fit(request: Request, found: FoundFit, wait: Wait = 0) -> Fit:
    return await waited(request, found, wait, fits.get_fit)


@router.delete("/v1/fits/{fit}", status_code=204)
def delete_fit(context: Caller, found: FoundFit) -> None:
    """Delete a fit and its files, and stop it if it runs. While an alias or a comparison needs it, this is a 409."""
    deletion.delete_job(context, found.id)


@router.post("/v1/fits/{fit}/cancel")
def cancel_fit(context: Caller, found: FoundFit) -> Fit:
    return fits.get_fit(context, jobs.cancel_job(context, found.id).id)


@router.get("/v1/fits/{fit}/events", response_class=EventSourceResponse, description=job_events.__doc__)
async def fit_events(request: Request, found: FoundFit) -> AsyncIterator[ServerSentEvent]:
    async for event in job_events(request, found):
        yield event


@router.get("/v1/fits/{fit}/priors", response_model=Rows[PriorRow], responses=CSV)
def get_priors(request: Request, accepted: AcceptedFit) -> Response:
    """Each parameter's prior as it is sampled, and whether it was given or is a default."""
    return table_reply(request, models.prior_rows(accepted.model), notices=[])


@router.get("/v1/fits/{fit}/stan")
async def get_stan(accepted: AcceptedFit) -> StanProgram:
    return await heavy(models.stan_program, accepted)


@router.get("/v1/fits/{fit}/diagnostics", response_model=DiagnosticsTable, responses=CSV)
def get_diagnostics(request: Request, fitted: OpenFit) -> Response:
    """Whether the draws can be trusted, with a row for each run of the sampler."""
    return table_reply(request, fitted.diagnostics.attempts, **dict(fitted.diagnostics))


async def _started(request: Request, response: Response, fit: Fit, wait: float) -> Fit:
    fit = await waited(request, fit, wait, fits.get_fit)
    accepted(response, fit, f"/v1/fits/{fit.id}")
    return fit
