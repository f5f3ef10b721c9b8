"""Rows that summarise a posterior, and the tables that are read straight from a fit."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from stanchion.schemas.common import Schema

type Probability = Annotated[float, Field(gt=0, lt=1)]
type Seed = Annotated[int, Field(ge=0, lt=2**31)]
type Cell = str | bool | int | float | None


class IntervalOptions(Schema):
    prob: Probability | Annotated[list[Probability], Field(min_length=1, max_length=20)] = Field(
        default=0.95,
        description="The posterior probability within the interval. Several give a row each.",
        examples=[0.9],
    )
    interval: Literal["eti", "hdi"] = Field(
        default="eti", description="`eti` leaves equal tails outside, and `hdi` is the shortest interval."
    )

    @property
    def probs(self) -> list[float]:
        return list(dict.fromkeys(self.prob)) if isinstance(self.prob, list) else [self.prob]


class ResponseOptions(IntervalOptions):
    resp: str | None = Field(default=None, description="The response that is meant, in a model of several.")


class IntervalQuery(IntervalOptions):
    """As a query string holds them, where `prob` is repeated."""

    prob: list[Probability] = Field(
        default=[0.95],
        min_length=1,
        max_length=20,
        description="The probability within the interval. Several give a row each.",
    )


class EffectsQuery(IntervalQuery):
    group: str | None = Field(default=None, description="Only this grouping factor.", examples=["Subject"])
    term: str | None = Field(default=None, description="Only this term.", examples=["Intercept"])
    dpar: str | None = Field(
        default=None, description="Only the effects on this parameter of the family.", examples=["mu"]
    )


class PosteriorRow(Schema):
    """A figure that is undefined or infinite is null."""

    mean: float | None
    sd: float | None
    median: float | None
    prob: float = Field(description="The posterior probability between `lower` and `upper`.")
    lower: float | None
    upper: float | None


class OpenRow(PosteriorRow):
    """With columns of the user's data too. One whose name is taken gets the prefix `data.`."""

    model_config = ConfigDict(extra="allow")


class SummaryRow(PosteriorRow):
    parameter: str = Field(examples=["b_Days"])
    rhat: float | None = Field(description="Rank-normalised split R-hat. Null for a constant.")
    ess_bulk: float | None = Field(description="The effective sample size for the centre of the posterior.")
    ess_tail: float | None = Field(description="The effective sample size for its 5% and 95% quantiles.")
    mcse: float | None = Field(description="The Monte Carlo standard error of the mean.")


class EffectRow(PosteriorRow):
    parameter: str = Field(description="The name of the group effect.", examples=["r_Subject[308,Days]"])
    group: str = Field(examples=["Subject"])
    level: str = Field(examples=["308"])
    term: str = Field(examples=["Days"])
    dpar: str = Field(examples=["mu"])


class ResponseRow(PosteriorRow):
    resp: str | None = Field(default=None, description="Only in a model of several responses.")


class R2Row(ResponseRow):
    groups: Literal["all", "none"] = Field(description="With the group effects, or from the population effects alone.")


class IccRow(ResponseRow):
    group: str = Field(description="The grouping factor whose share of the variance this is.", examples=["Subject"])
    dpar: str = Field(description="`mu`, or a category's log odds in a categorical model.")


class SensitivityRow(Schema):
    parameter: str = Field(examples=["b_Days"])
    prior: float | None = Field(description="How far the posterior moves as the priors are raised to a power.")
    likelihood: float | None = Field(description="How far it moves as the likelihood is.")
    diagnosis: Literal["none", "prior_data_conflict", "weak_likelihood"] = Field(
        description="From 0.05 on, `prior` marks a conflict if `likelihood` reaches that too, and else weak data."
    )
