"""Predict from a fit: for its own rows, for new ones, or over a grid."""

import numpy as np

from stanchion.posterior.marginal_means import marginal_mean_rows
from stanchion.posterior.prediction_rows import prediction_rows
from stanchion.posterior.rows import Answer
from stanchion.schemas.predictions import Baseline, MarginalMeansRequest, PredictionRequest
from stanchion.services.context import Context
from stanchion.services.datasets import load_table
from stanchion.services.fitted import Fitted
from stanchion.tables.table import Table


def predict(context: Context, fitted: Fitted, request: PredictionRequest) -> Answer:
    def rows_of(source: PredictionRequest | Baseline) -> Table | None:
        sent = source.data is not None or source.dataset is not None
        return load_table(context, source.dataset, source.data) if sent else None

    new = rows_of(request)
    table, positions = (fitted.used, fitted.rows) if new is None else (new, np.arange(new.rows))
    options = Baseline(data=request.baseline) if isinstance(request.baseline, list) else request.baseline
    baseline = (options, rows_of(options) or table) if options else None
    return prediction_rows(fitted.draws, table, positions, request, seed_of(fitted, request.seed), baseline)


def marginal_means(fitted: Fitted, request: MarginalMeansRequest) -> Answer:
    return marginal_mean_rows(fitted.draws, fitted.used, request)


def seed_of(fitted: Fitted, given: int | None) -> int:
    return (fitted.sampler.seed or 0) if given is None else given
