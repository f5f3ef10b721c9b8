import pytest

from stanchion.client import options
from stanchion.schemas import checks, comparisons, datasets, fits, hypotheses, intervals, plots, predictions, sampling
from stanchion.schemas.posterior import EffectsQuery


@pytest.mark.parametrize(
    ("keywords", "schemas", "apart"),
    [
        (options.Reading, [datasets.UploadOptions], ""),
        (options.Fitting, [fits.FitRequest, sampling.Sampler], "formula data dataset sampler read"),
        (options.Effects, [EffectsQuery], ""),
        (options.Predicting, [predictions.PredictionRequest], "data dataset"),
        (options.Testing, [hypotheses.HypothesesRequest], "expressions"),
        (options.Averaging, [predictions.MarginalMeansRequest], "by"),
        (options.Checking, [checks.ChecksRequest], "statistics"),
        (options.Overlapping, [checks.OverlapRequest], "by"),
        (options.Estimating, [intervals.IntervalsRequest], "methods"),
        (options.Comparing, [comparisons.ComparisonRequest], "fits"),
        (options.Plotting, [plots.PlotQuery], "format wait against criterion folds seed max_refits"),
    ],
)
def test_the_keywords_are_the_request_s_fields(keywords, schemas, apart):
    fields = {name for schema in schemas for name in schema.model_fields}
    assert keywords.__optional_keys__ ^ fields == set(apart.split())
