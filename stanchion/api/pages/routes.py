"""The pages. Each calls the same services as the API does."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse

from stanchion.api.access import Caller, Paged
from stanchion.api.pages.forms import ModelForm
from stanchion.api.pages.rendering import PageRoute, render
from stanchion.api.replies import heavy, intake
from stanchion.errors import InvalidInput, StanchionError, TooLarge
from stanchion.model.families import FAMILIES
from stanchion.schemas.comparisons import ComparisonRequest, Criterion
from stanchion.schemas.jobs import Status
from stanchion.schemas.posterior import IntervalQuery
from stanchion.services import comparisons, datasets, estimates, fits, jobs
from stanchion.services.context import Context
from stanchion.services.fitted import open_fit
from stanchion.services.records import Paging

router = APIRouter(include_in_schema=False, route_class=PageRoute)

_RECENT_DATASETS = 8
_MOST_COMPARED = 50


@router.get("/")
def home(context: Caller, paging: Paged) -> Response:
    return _home(context, paging)


@router.get("/datasets/{dataset}")
def dataset_page(context: Caller, dataset: str, like: str | None = None) -> Response:
    return _model_form(context, dataset, ModelForm.of(fits.get_fit(context, like).request) if like else ModelForm())


@router.post("/datasets/{dataset}")
async def submit_model(context: Caller, dataset: str, form: Annotated[ModelForm, Form()]) -> Response:
    try:
        fit = await intake(fits.create_fit, context, form.request(dataset))
    except (InvalidInput, TooLarge) as error:
        return await intake(_model_form, context, dataset, form, error)
    return RedirectResponse(f"/fits/{fit.id}", 303)


@router.get("/fits/{fit}")
def fit_page(context: Caller, fit: str) -> Response:
    found, rows = fits.get_fit(context, fit), []
    if found.status == Status.SUCCEEDED:
        rows = estimates.summary(open_fit(context, found.id), IntervalQuery()).rows.fill_nan(None).to_dicts()
    return render("fit.html", fit=found, formula=ModelForm.of(found.request).formula, rows=rows)


@router.post("/jobs/{job}/cancel")
def cancel(context: Caller, job: str) -> Response:
    cancelled = jobs.cancel_job(context, job)
    return RedirectResponse(f"/fits/{cancelled.id}" if cancelled.kind == fits.FIT.name else "/", 303)


@router.post("/comparisons")
async def submit_comparison(
    context: Caller,
    paging: Paged,
    fit: Annotated[list[str], Form(default_factory=list)],
    criterion: Annotated[Criterion, Form()] = "loo",
) -> Response:
    try:
        if not 2 <= len(fit) <= _MOST_COMPARED:
            raise InvalidInput(f"Tick from 2 to {_MOST_COMPARED} fits to compare.")
        job = await heavy(comparisons.start_comparison, context, ComparisonRequest(fits=fit, criterion=criterion))
    except (InvalidInput, TooLarge) as error:
        return await heavy(_home, context, paging, fit, error)
    return RedirectResponse(f"/comparisons/{job.id}", 303)


@router.get("/comparisons/{id}")
def comparison_page(context: Caller, id: str) -> Response:
    job = jobs.get_job(context, id, comparisons.COMPARISON)
    return render("comparison.html", comparison=comparisons.show_comparison(context, job))


def _home(
    context: Context, paging: Paging, ticked: list[str] | None = None, error: StanchionError | None = None
) -> Response:
    recent = datasets.list_datasets(context, Paging(_RECENT_DATASETS, None)).rows
    return render("home.html", fits=fits.list_fits(context, paging), datasets=recent, ticked=ticked or [], error=error)


def _model_form(context: Context, dataset: str, form: ModelForm, error: StanchionError | None = None) -> Response:
    found = datasets.get_dataset(context, dataset)
    return render("dataset.html", dataset=found, form=form, families=list(FAMILIES), error=error)
