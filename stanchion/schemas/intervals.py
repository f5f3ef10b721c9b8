"""Estimates and intervals by several methods, side by side."""

from typing import Literal

from pydantic import Field

from stanchion.schemas.common import Notice, Schema
from stanchion.schemas.jobs import Job
from stanchion.schemas.posterior import IntervalOptions, Seed

type IntervalMethod = Literal["ml", "bootstrap", "bayes", "no_pooling"]


class IntervalsRequest(IntervalOptions):
    """`interval` applies to the posterior alone."""

    methods: list[IntervalMethod] = Field(
        default=["ml", "bayes"],
        min_length=1,
        max_length=4,
        description="`ml` is maximum likelihood (OLS for a linear model without groups), `bootstrap` repeats it on "
        "resamples, `bayes` is the posterior, and `no_pooling` is a separate fit for each group.",
    )
    resamples: int = Field(default=1000, ge=20, le=100_000, description="The number of bootstrap resamples.")
    cluster: str | None = Field(
        default=None,
        description="The grouping whose levels the bootstrap resamples; by default the one that holds all others.",
    )
    seed: Seed | None = Field(default=None, description="Of the resamples; by default the fit's seed.")
    profile: list[str] = Field(
        default=[],
        max_length=100,
        description="Parameters whose likelihood is profiled.",
        examples=[["sd_id__Intercept"]],
    )


class IntervalRow(Schema):
    """A row with a `level` is that group's coefficient: the population effect plus the group's own."""

    method: IntervalMethod | Literal["profile"]
    parameter: str = Field(examples=["b_Days"])
    group: str | None = None
    level: str | None = None
    term: str | None = None
    dpar: str | None = None
    estimate: float | None = Field(description="The posterior mean for `bayes`. Null where the data give none.")
    se: float | None = Field(description="The standard error, or the sd of the bootstrap's or posterior's draws.")
    prob: float
    lower: float | None = Field(description="Null where the method gives no limit, as on a boundary.")
    upper: float | None


class ProfileRow(Schema):
    parameter: str
    value: float = Field(description="Where the parameter is held.")
    log_likelihood: float = Field(description="The maximum over all other parameters.")
    deviance: float = Field(description="Twice the fall from the overall maximum.")


class Intervals(Schema):
    fit: str | None = Field(default=None, description="The id of the fit, also when an alias was named.")
    rows: list[IntervalRow] = Field(
        default=[], description="By method: the parameters, then each group's coefficients."
    )
    draws: dict[str, list[float | None]] = Field(default={}, description="Each parameter's estimate in each resample.")
    profiles: list[ProfileRow] = Field(default=[], description="The likelihood profiles that were asked for.")
    log_likelihood: float | None = Field(
        default=None, description="At the maximum, on the scale of the response column."
    )
    notices: list[Notice] = Field(default=[])


class IntervalsJob(Intervals, Job):
    """The results are empty until the job has succeeded."""
