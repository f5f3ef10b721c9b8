"""Cross-validation of one fit, and comparisons of several."""

from typing import Annotated, Literal

from pydantic import Field

from stanchion.schemas.common import Notice, Schema
from stanchion.schemas.jobs import Job
from stanchion.schemas.posterior import Seed

type Criterion = Literal["loo", "kfold", "bayes_factor"]
type Folds = Annotated[int, Field(ge=2, le=1000)]
type Refits = Annotated[int, Field(ge=0, le=1000)]
type ScoreMethod = Literal["sampled", "integrated", "bridged", "unreliable"]


class LooOptions(Schema):
    group: str | None = Field(
        default=None, description="Leave out each level of this column or grouping factor as a whole."
    )
    max_refits: Refits | None = Field(
        default=None,
        description="Refits that repairs may take; by default up to 100, and fewer of a large fit.",
    )


class LooRequest(LooOptions):
    fit: str


class PointwiseRow(Schema):
    row: int | None = Field(default=None, description="The row's number in the data set, from 1.")
    level: str | None = Field(default=None, description="The group that was left out, in place of a row.")
    elpd: float | None
    p_loo: float | None
    pareto_k: float | None = Field(description="Of plain importance sampling, before any repair.")
    method: ScoreMethod = Field(description="`sampled` needed no repair, and `unreliable` could not get one.")


class Loo(Schema):
    """Leave-one-out cross-validation, on the scale of the response column."""

    fit: str
    elpd: float | None = Field(description="The expected log predictive density, summed over cases.")
    se: float | None = Field(description="Its standard error.")
    p_loo: float | None = Field(description="The effective number of parameters.")
    looic: float | None = Field(description="-2 times `elpd`.")
    k_limit: float = Field(description="The Pareto k above which importance sampling cannot be trusted.")
    high_k: int = Field(description="Rows whose Pareto k was over the limit.")
    repaired: int = Field(description="How many of those were worked out in another way.")
    refits: int = Field(description="The refits that this took.")
    reliable: bool = Field(description="Every such row was repaired, and the fit's chains agree.")
    notices: list[Notice]
    rows: list[PointwiseRow] | None = Field(default=None, description="Each row's share, if `pointwise` was asked for.")


class ComparisonRequest(LooOptions):
    fits: list[str] = Field(min_length=1, max_length=50, description="Ids or aliases of fits to the same responses.")
    criterion: Criterion = Field(
        default="loo", description="Leave-one-out or K-fold cross-validation, or Bayes factors."
    )
    group: str | None = Field(
        default=None,
        description="A column or grouping factor whose levels are left out whole. `loo` then scores each group's rows "
        "jointly, and `kfold` one by one.",
    )
    folds: Folds | None = Field(
        default=None,
        description="For `kfold`: 10, or with `group` one a level where there are at most 50.",
    )
    seed: Seed = Field(default=1, description="Of the division into folds.")


class ComparisonRow(Schema):
    """The fields of other criteria are null."""

    fit: str
    name: str
    elpd: float | None = None
    se: float | None = None
    elpd_diff: float | None = Field(default=None, description="From the best fit.")
    se_diff: float | None = Field(default=None, description="The standard error of that difference.")
    p_loo: float | None = None
    looic: float | None = None
    log_marginal_likelihood: float | None = None
    mcse: float | None = Field(default=None, description="The Monte Carlo error of the log marginal likelihood.")
    log_bayes_factor: float | None = Field(default=None, description="Of this fit against the best.")
    log_bayes_factor_mcse: float | None = None
    log_bayes_factor_narrower: float | None = Field(default=None, description="With every prior half as wide.")
    log_bayes_factor_wider: float | None = Field(default=None, description="With every prior twice as wide.")
    log_marginal_likelihood_narrower: float | None = None
    log_marginal_likelihood_wider: float | None = None
    weight: float | None = Field(description="The stacking weight, or the posterior probability from equal odds.")
    reliable: bool


class Verdict(Schema):
    winner: str | None = Field(description="The best fit, if its lead over the next is clear or suggestive.")
    strength: Literal["clear", "suggestive", "unclear", "withheld"]
    message: str = Field(description="The verdict in plain words.")


class Comparison(Schema):
    rows: list[ComparisonRow] = Field(default=[], description="Best first.")
    verdict: Verdict | None = None
    notices: list[Notice] = Field(default=[])


class ComparisonJob(Comparison, Job):
    """It has rows and a verdict once it has succeeded."""
