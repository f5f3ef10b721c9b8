"""Pictures of a fit, and its report."""

from time import monotonic
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import HTMLResponse

from stanchion.api.access import Caller, OpenFit
from stanchion.api.replies import heavy
from stanchion.api.waiting import waited
from stanchion.errors import Conflict
from stanchion.schemas.jobs import Job, Status
from stanchion.schemas.plots import PlotKind, PlotQuery
from stanchion.services.plots import plot
from stanchion.services.plots.subject import Pending
from stanchion.services.report import report

router = APIRouter(prefix="/v1/fits/{fit}", tags=["plots"])

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "json": "application/json"}
# Both hold users' text, and a browser opens both as documents.
INERT = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}


@router.get(
    "/plots/{plot}",
    response_class=Response,
    responses={
        200: {"description": "The plot.", "content": {media_type: {} for media_type in MEDIA_TYPES.values()}},
        202: {"model": Job, "description": "A job that the plot needs is still under way. Ask again."},
    },
)
async def draw(
    request: Request,
    context: Caller,
    fitted: OpenFit,
    name: Annotated[PlotKind, Path(alias="plot", description="The kind of plot.")],
    query: Annotated[PlotQuery, Query()],
) -> Response:
    """A plot as SVG, PNG or Vega-Lite. One that needs a job's result starts the job, and waits for it."""
    deadline = monotonic() + query.wait
    while True:
        try:
            image = await heavy(plot, context, fitted, name, query)
            return Response(image, media_type=MEDIA_TYPES[query.format], headers=INERT)
        except Pending as pending:
            job = await waited(request, pending.job, max(deadline - monotonic(), 0))
        if not job.status.ended:
            return Response(job.model_dump_json(), 202, {"Location": f"/v1/jobs/{job.id}"}, MEDIA_TYPES["json"])
        if job.status != Status.SUCCEEDED:
            how = f"failed: {job.error.detail}" if job.error else "was cancelled."
            raise Conflict(f"The plot needs the {job.kind} job {job.id}, which {how}", code="no_result")


@router.get("/report", response_class=HTMLResponse)
async def show_report(context: Caller, fitted: OpenFit) -> Response:
    """One page that needs no other file: the model, its health, estimates, checks and how to reproduce it."""
    return HTMLResponse(await heavy(report, context, fitted), headers=INERT)
