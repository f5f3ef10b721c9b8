"""The data beside what a model predicts of them."""

from typing import Annotated, Literal

from pydantic import Field

from stanchion.schemas.posterior import OpenRow, PosteriorRow, ResponseOptions, Seed
from stanchion.schemas.predictions import At, Names


class ChecksRequest(ResponseOptions):
    statistics: list[Annotated[str, Field(max_length=1000)]] | None = Field(
        default=None,
        min_length=1,
        max_length=50,
        description="`mean`, `sd`, `var`, `median`, `min`, `max`, `skewness`, `zeros`, `quantile(0.9)`, "
        "`share(value)` or `cor(column)`. By default the mean, sd, min and max, or each category's share.",
        examples=[["mean", "sd", "max", "cor(Age)"]],
    )
    by: str | Names = Field(default=[], description="Columns within each of whose values the statistics are taken.")
    source: Literal["posterior", "prior"] = Field(
        default="posterior", description="Where the parameters come from. A `prior_only` fit has only its priors."
    )
    draws: int | None = Field(default=None, ge=1, description="Also give the statistic in this many replicates.")
    seed: Seed | None = Field(default=None, description="Of the replicates; by default the fit's seed.")


class CheckRow(OpenRow):
    """The posterior columns are those of the statistic in replicated data."""

    statistic: str
    observed: float | None = Field(description="The statistic in the data, with each row counted by its weight.")
    p_value: float | None = Field(
        description="The share of replicates above the data's value, with ties counting half."
    )
    draws: list[float | None] | None = None


class OverlapRequest(ResponseOptions):
    by: str = Field(description="A column with two values, or with two that `at` picks.", examples=["cong"])
    at: At = Field(default={}, description="The values of other columns, as for marginal means.")
    groups: Literal["none", "marginal"] = Field(
        default="none", description="The distributions in a typical group, or over the population of groups."
    )


class OverlapRow(PosteriorRow):
    statistic: Literal["overlap", "ks"] = Field(description="The overlap index, or the Kolmogorov-Smirnov distance.")
    label: str = Field(description="The two conditions.", examples=["a vs b"])
    observed: float | None = Field(description="Between the two conditions' data.")
