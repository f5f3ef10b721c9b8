"""Predictions for rows, and marginal means over a grid."""

from typing import Annotated, Literal

from pydantic import Field

from stanchion.schemas.common import Schema
from stanchion.schemas.jobs import Job
from stanchion.schemas.model import Label
from stanchion.schemas.posterior import Cell, OpenRow, ResponseOptions, Seed
from stanchion.schemas.results import Rows

type Kind = Literal["mean", "linear", "response"]
type Groups = Literal["all", "none", "marginal"] | Annotated[list[str], Field(max_length=100)]
type Operation = Literal["difference", "ratio"]
type Records = Annotated[list[dict[str, Cell]], Field(min_length=1)]
type Names = Annotated[list[str], Field(max_length=100)]
type At = dict[str, Label | Annotated[list[Label], Field(min_length=1)]]


class Aggregate(Schema):
    """Rows are combined in each draw, so that the interval is that of the total. Fitted rows count by their weights."""

    by: str | Names = Field(
        default=[], description="Columns whose values part the rows; by default all rows are one total."
    )
    statistic: Literal["sum", "mean"] = "sum"


class Baseline(Schema):
    """One row for all, or one for each predicted row. With neither `data` nor `dataset`, the predicted rows again."""

    data: Records | None = None
    dataset: str | None = None
    at: dict[str, Label] = Field(default={}, description="Values that replace these columns.", examples=[{"Days": 0}])
    operation: Operation = Field(default="difference", description="Whether the baseline is subtracted or divided by.")


class PredictionRequest(ResponseOptions):
    data: Records | None = Field(default=None, description="New rows.", examples=[[{"Days": 3, "Subject": "308"}]])
    dataset: str | None = Field(
        default=None, description="An upload of new rows. With neither, the fitted rows are used."
    )
    kind: Kind = Field(default="mean", description="The expected response, the linear predictor, or a new response.")
    dpar: str | None = Field(
        default=None,
        description="A parameter of the family: its value under `mean`, or its linear predictor under `linear`.",
    )
    groups: Groups = Field(
        default="all",
        description="`all` uses each row's own groups, `none` sets their effects to 0, `marginal` averages over the "
        "population of groups, and a list names the grouping factors to use.",
    )
    new_levels: Literal["refuse", "draw"] = Field(
        default="refuse", description="`draw` gives an unseen group a fresh effect in each draw."
    )
    keep: Names = Field(default=[], description="Columns to copy into the reply.")
    draws: int | None = Field(default=None, ge=1, description="Also give this many draws, the same ones for every row.")
    thin: int = Field(default=1, ge=1, le=100_000, description="Use only every n-th posterior draw, to save time.")
    seed: Seed | None = Field(default=None, description="Of new responses and new groups; by default the fit's seed.")
    aggregate: Aggregate | None = None
    baseline: Baseline | Records | None = Field(
        default=None, description="Rows to subtract or divide by, in each draw."
    )


class PredictionRow(OpenRow):
    row: int | None = Field(default=None, description="The row's number in its table, from 1. A total has none.")
    category: str | None = Field(
        default=None, description="Where each row has a value for each category of the response."
    )
    draws: list[float | None] | None = None


class PredictionJob(Rows[PredictionRow], Job):
    """For very many rows. It has them once it has succeeded."""


class MarginalMeansRequest(ResponseOptions):
    by: str | Names = Field(default=[], description="The columns whose values get a mean each.", examples=[["Type"]])
    at: At = Field(default={}, description="The values of columns in the grid.", examples=[{"Age": [30, 60]}])
    contrast: Literal["pairwise", "reference"] | None = Field(
        default=None, description="In place of the means: each against each later one, or each against the first."
    )
    within: str | Names = Field(default=[], description="Columns within each of whose values the means are contrasted.")
    operation: Operation = Field(
        default="difference",
        description="How a contrast compares two means. A ratio of logarithms is of their quantities.",
    )
    kind: Literal["mean", "linear"] = Field(default="mean", description="The response's scale, or the link's.")
    dpar: str | None = Field(default=None, description="A parameter of the family, in place of the response.")
    groups: Groups | None = Field(
        default=None,
        description="As for predictions. By default `none`, but for grouping factors named in `by` or `at`.",
    )
    draws: int | None = Field(default=None, ge=1, description="Also give this many draws, the same ones for every row.")


class MarginalMeanRow(OpenRow):
    label: str = Field(description="The values of `by`; for a contrast, `A - B`.", examples=["BD I - Control"])
    category: str | None = Field(default=None, description="Where there is a value for each category of the response.")
    draws: list[float | None] | None = None
