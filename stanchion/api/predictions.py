"""What a fit predicts, and how that holds up against its data."""

from fastapi import APIRouter, Request, Response

from stanchion.api.access import Caller, OpenFit
from stanchion.api.answers import heavy_reply
from stanchion.api.replies import CSV
from stanchion.schemas.checks import CheckRow, ChecksRequest, OverlapRequest, OverlapRow
from stanchion.schemas.predictions import MarginalMeanRow, MarginalMeansRequest, PredictionRequest, PredictionRow
from stanchion.schemas.results import Rows
from stanchion.services import checks, predictions

router = APIRouter(prefix="/v1/fits/{fit}", tags=["predictions"], responses=CSV)


@router.post("/predictions", response_model=Rows[PredictionRow])
async def predict(
    request: Request, context: Caller, fitted: OpenFit, body: PredictionRequest | None = None
) -> Response:
    """For the fitted rows or new ones: one by one or as totals, alone or against a baseline."""
    return await heavy_reply(request, fitted, lambda: predictions.predict(context, fitted, body or PredictionRequest()))


@router.post("/marginal-means", response_model=Rows[MarginalMeanRow])
async def marginal_means(request: Request, fitted: OpenFit, body: MarginalMeansRequest) -> Response:
    """Means over a grid, in which other factors weigh equally and other numbers sit at their means; or contrasts."""
    return await heavy_reply(request, fitted, lambda: predictions.marginal_means(fitted, body))


@router.post("/checks", response_model=Rows[CheckRow])
async def check(request: Request, fitted: OpenFit, body: ChecksRequest | None = None) -> Response:
    """Statistics of the data, beside those of data sets simulated from the posterior or the priors."""
    return await heavy_reply(request, fitted, lambda: checks.checks(fitted, body or ChecksRequest()))


@router.post("/overlap", response_model=Rows[OverlapRow])
async def overlap(request: Request, fitted: OpenFit, body: OverlapRequest) -> Response:
    """How far the response's distributions in two conditions overlap, in the data and in the model."""
    return await heavy_reply(request, fitted, lambda: checks.overlap(fitted, body))
