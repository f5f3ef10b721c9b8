"""Predict from a fit: for its own rows, for new ones, or over a grid. Very many rows are predicted by a job."""

from base64 import b64decode, b64encode
from io import BytesIO

import numpy as np
import polars as pl
from pydantic import BaseModel

from stanchion.posterior.limits import AT_ONCE_VALUES
from stanchion.posterior.predicting.marginal_means import marginal_mean_rows
from stanchion.posterior.predicting.prediction_rows import PredictionPlan
from stanchion.posterior.summaries.rows import Answer
from stanchion.posterior.weights import row_weights
from stanchion.schemas.common import Notice
from stanchion.schemas.jobs import Job
from stanchion.schemas.predictions import Baseline, MarginalMeansRequest, PredictionRequest
from stanchion.services.context import Context
from stanchion.services.datasets import load_table
from stanchion.services.fitted import Fitted, open_fit
from stanchion.services.jobs import JobKind, Work, result_of, submit
from stanchion.tables.table import Table


class _Task(BaseModel):
    fit: str
    request: PredictionRequest


class _Stored(BaseModel):
    fit: str
    parquet: str  # in base64: a third of the size of the rows as JSON
    notices: list[Notice]


def predict(context: Context, fitted: Fitted, request: PredictionRequest) -> Answer | Job:
    plan = _plan(context, fitted, request)
    if plan.work <= AT_ONCE_VALUES:
        return plan.answer()
    return submit(context, PREDICTIONS, _Task(fit=fitted.id, request=request), fits=[fitted.id], long=True)


def finished_predictions(context: Context, job: Job) -> tuple[str, Answer]:
    """The predictions that a job stored, with the id of their fit."""
    stored = result_of(context, PREDICTIONS, job.id)
    return stored.fit, Answer(pl.read_parquet(b64decode(stored.parquet)), tuple(stored.notices))


def marginal_means(fitted: Fitted, request: MarginalMeansRequest) -> Answer:
    return marginal_mean_rows(fitted.of_response(request.resp).draws, fitted.used, request)


def seed_of(fitted: Fitted, given: int | None) -> int:
    return (fitted.sampler.seed or 0) if given is None else given


def _plan(context: Context, fitted: Fitted, request: PredictionRequest) -> PredictionPlan:
    def rows_of(source: PredictionRequest | Baseline) -> Table | None:
        sent = source.data is not None or source.dataset is not None
        return load_table(context, source.dataset, source.data) if sent else None

    fitted, new = fitted.of_response(request.resp), rows_of(request)
    table, positions = (fitted.used, fitted.rows) if new is None else (new, np.arange(new.rows))
    options = Baseline(data=request.baseline) if isinstance(request.baseline, list) else request.baseline
    baseline = (options, rows_of(options) or table) if options else None
    weights = row_weights(fitted.model, table) if new is None and request.aggregate else None
    return PredictionPlan(fitted.draws, table, positions, request, seed_of(fitted, request.seed), baseline, weights)


def _run(work: Work, task: _Task) -> _Stored:
    fitted, file = open_fit(work.context, task.fit), BytesIO()
    answer = _plan(work.context, fitted, task.request).answer(work.machine.progress)
    answer.rows.write_parquet(file)
    notices = [*fitted.diagnostics.problems, *answer.notices]
    return _Stored(fit=fitted.id, parquet=b64encode(file.getvalue()).decode(), notices=notices)


PREDICTIONS = JobKind("predictions", _Task, _Stored, _run, revision=1)
