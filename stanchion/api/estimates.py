"""A fit's parameters, and figures that follow from them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from stanchion.api.access import OpenFit
from stanchion.api.answers import heavy_reply, reply
from stanchion.api.replies import CSV
from stanchion.schemas.hypotheses import HypothesesRequest, HypothesisRow
from stanchion.schemas.posterior import (
    EffectRow,
    EffectsQuery,
    IccRow,
    IntervalQuery,
    R2Row,
    SensitivityRow,
    SummaryRow,
)
from stanchion.schemas.results import Rows
from stanchion.services import estimates

router = APIRouter(prefix="/v1/fits/{fit}", tags=["estimates"], responses=CSV)

Intervals = Annotated[IntervalQuery, Query()]
Effects = Annotated[EffectsQuery, Query()]


@router.get("/summary", response_model=Rows[SummaryRow])
def summary(request: Request, fitted: OpenFit, query: Intervals) -> Response:
    """Every parameter but the group effects, with its convergence figures."""
    return reply(request, fitted, estimates.summary(fitted, query))


@router.get("/ranef", response_model=Rows[EffectRow])
def ranef(request: Request, fitted: OpenFit, query: Effects) -> Response:
    """How far each group lies from the population, term by term."""
    return reply(request, fitted, estimates.ranef(fitted, query))


@router.get("/coef", response_model=Rows[EffectRow])
def coef(request: Request, fitted: OpenFit, query: Effects) -> Response:
    """Each group's coefficients: its effects plus the population's, added in each draw."""
    return reply(request, fitted, estimates.coef(fitted, query))


@router.post("/hypotheses", response_model=Rows[HypothesisRow])
async def hypotheses(request: Request, fitted: OpenFit, body: HypothesesRequest) -> Response:
    """The posterior of expressions over the parameters, and the probability of comparisons."""
    return await heavy_reply(request, fitted, lambda: estimates.hypotheses(fitted, body))


@router.get("/r2", response_model=Rows[R2Row])
async def r2(request: Request, fitted: OpenFit, query: Intervals) -> Response:
    """Bayesian R2, with the group effects and without them."""
    return await heavy_reply(request, fitted, lambda: estimates.r2(fitted, query))


@router.get("/icc", response_model=Rows[IccRow])
async def icc(request: Request, fitted: OpenFit, query: Intervals) -> Response:
    """Each grouping factor's share of the variance that the population effects leave."""
    return await heavy_reply(request, fitted, lambda: estimates.icc(fitted, query))


@router.get("/sensitivity", response_model=Rows[SensitivityRow])
async def sensitivity(request: Request, fitted: OpenFit) -> Response:
    """How much each parameter's posterior depends on the priors, by power scaling."""
    return await heavy_reply(request, fitted, lambda: estimates.sensitivity(fitted))
