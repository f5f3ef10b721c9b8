"""Which plot, and how it is drawn. Every option has a default."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from stanchion.schemas.common import Schema
from stanchion.schemas.comparisons import Criterion, Folds, Refits
from stanchion.schemas.intervals import IntervalMethod
from stanchion.schemas.posterior import Probability, Seed

type PlotKind = Literal[
    "trace",
    "rank",
    "autocorrelation",
    "rhat",
    "ess",
    "histogram",
    "density",
    "intervals",
    "profile",
    "caterpillar",
    "ridge",
    "shrinkage",
    "data",
    "effects",
    "means",
    "contrasts",
    "predictive",
    "checks",
    "loo",
    "pareto_k",
]
type Text = Annotated[str, Field(max_length=1000)]


class PlotOutput(Schema):
    """The options that every kind takes."""

    format: Literal["svg", "png", "json"] = Field(default="svg", description="`json` is Vega-Lite, with its data.")
    width: int = Field(default=720, ge=280, le=2400, description="In pixels; a PNG has two for each.")
    title: str | None = Field(default=None, max_length=200, description="In place of ours. Empty for no heading.")
    wait: float = Field(default=600, ge=0, le=3600, description="Seconds to wait for a job that the plot needs.")


class PlotQuery(PlotOutput):
    """An option that the kind does not take is an error."""

    parameter: list[Text] = Field(
        default=[], max_length=60, description="Names, patterns with `*`, or expressions.", examples=[["b_*"]]
    )
    prob: list[Probability] = Field(default=[], max_length=4, description="The probability within each interval.")
    interval: Literal["eti", "hdi"] = Field(default="eti", description="Equal tails, or the shortest interval.")
    method: list[IntervalMethod] = Field(default=[], max_length=4, description="Ways of estimating, side by side.")
    group: Text | None = Field(default=None, description="A grouping factor.", examples=["Subject"])
    level: list[Text] = Field(default=[], max_length=60, description="Only these levels of the grouping factor.")
    term: list[Text] = Field(default=[], max_length=30, description="Terms that vary by group.", examples=[["Days"]])
    resp: Text | None = Field(default=None, description="The response that is meant, in a model of several.")
    dpar: Text | None = Field(default=None, description="A parameter of the family.", examples=["sigma"])
    coef: bool = Field(default=False, description="Add the population effect to each group's.")
    labels: bool = Field(default=False, description="Name every level, however tall that makes the plot.")
    x: Text | None = Field(default=None, description="The column along the horizontal axis.", examples=["Days"])
    by: Annotated[list[Text], AfterValidator(lambda names: list(dict.fromkeys(names)))] = Field(
        default=[], max_length=5, description="Columns whose values are drawn apart."
    )
    at: list[Text] = Field(default=[], max_length=100, description="`column=value`: a value in the grid of predictors.")
    kind: Literal["mean", "linear"] = Field(default="mean", description="The response's scale, or the link's.")
    style: Literal["ribbon", "spaghetti"] = Field(default="ribbon", description="Intervals, or a curve for each draw.")
    panels: bool | None = Field(default=None, description="A panel for each part, or all parts in one.")
    contrast: Literal["pairwise", "reference"] = Field(default="pairwise", description="Which means are compared.")
    statistic: list[Text] = Field(default=[], max_length=12, description="As for checks.", examples=[["sd"]])
    source: Literal["posterior", "prior"] = Field(default="posterior", description="Of the simulated data.")
    against: list[Text] = Field(default=[], max_length=49, description="Other fits to compare this one with.")
    criterion: Criterion = Field(default="loo", description="How the fits are compared.")
    folds: Folds | None = Field(default=None, description="As for a comparison.")
    seed: Seed = Field(default=1, description="As for a comparison.")
    max_refits: Refits | None = Field(default=None, description="As for a comparison.")
